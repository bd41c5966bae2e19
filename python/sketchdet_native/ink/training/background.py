"""The built-in doodles, diagrams and writing that every training uses as negative examples."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...io import storage
from ..groups import Groups
from ..page.analysis import PageAnalysis
from ..page.network import OTHER, pretrained
from ..strokes import Floats, Strokes, canonical, offsets
from .examples import Examples
from .pages import CATEGORY, OBJECT, Page, fitted

KIND, VERSION = "ink background", 1
PAGES = Path(__file__).parents[1] / "builtin" / "background.zip"
MAX_THING_STROKES = 50  # A larger object is cut short, and a larger page is not used whole.
MAX_RESEMBLANCE_DRAWINGS = 40  # The training drawings on which `resemblance` is measured.
# A built-in category gives no negative examples if the pretrained network gives it this mean probability on
# the user's drawings, since it may be the same thing under another name.
MIN_LOOKALIKE_SHARE = 0.3


@cache
def generated_pages() -> list[Page]:
    """The built-in background pages. Their labels number the categories as the pretrained network does."""
    _, _, arrays = storage.load(PAGES, KIND, VERSION)
    points, point_edges = arrays["steps"].cumsum(0, dtype=np.float64), offsets(arrays["points_per_stroke"])
    edges, labels = offsets(arrays["strokes_per_page"]), arrays["labels"].astype(np.intp)
    pages = []
    for first, last in pairwise(edges):
        on_page = point_edges[first : last + 1] - point_edges[first]
        strokes = Strokes(fitted(points[point_edges[first] : point_edges[last]]), on_page[:-1], on_page[1:])
        pages.append(Page(strokes, labels[first:last]))
    return pages


@cache
def generated_things() -> tuple[Examples, list[set[str]]]:
    """The background as single drawings, and the categories in each: every object, and every small page.

    A page with one doodle is thus listed twice. That keeps the diagrams' many objects from outnumbering
    doodles.
    """
    names, things, categories = pretrained().categories, [], []
    for strokes, labels in generated_pages():
        objects = [np.flatnonzero(labels[:, OBJECT] == number) for number in np.unique(labels[:, OBJECT])]
        for members in [*objects, *([np.arange(len(labels))] if len(labels) <= MAX_THING_STROKES else [])]:
            things.append(canonical([strokes.stroke(index) for index in members[:MAX_THING_STROKES]]).strokes)
            categories.append({names[number] for number in labels[members, CATEGORY]})
    groups = Groups.consecutive(np.array([len(thing.starts) for thing in things]))
    return Examples(Strokes.join(things), groups, np.zeros((len(groups.members), 0), np.float32)), categories


def resemblance(drawings: Sequence[tuple[Floats, ...]]) -> dict[str, float]:
    """What the pretrained network takes the drawings for: its categories' mean probabilities."""
    network, step = pretrained(), -(-len(drawings) // MAX_RESEMBLANCE_DRAWINGS)
    shares = np.mean(
        [PageAnalysis(strokes, network).categories.mean(0) for strokes in drawings[::step]], axis=0
    )
    return {name: round(share, 3) for name, share in zip(network.categories, shares.tolist(), strict=True)}


def lookalikes(shares: Mapping[str, float]) -> set[str]:
    """The categories that resemble the user's too much to serve as negative examples. See `resemblance`."""
    return {name for name, share in shares.items() if share >= MIN_LOOKALIKE_SHARE and name != OTHER}
