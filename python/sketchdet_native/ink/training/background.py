"""The doodles, diagrams and writing that all training learns against."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...io import storage
from ..groups import Groups
from ..page.network import OTHER, pretrained
from ..page.reading import Reading
from ..strokes import Floats, Strokes, canonical, offsets
from .examples import Examples
from .pages import CATEGORY, OBJECT, Page, fitted

KIND, VERSION = "ink background", 1
PAGES = Path(__file__).parents[1] / "builtin" / "background.zip"
MOST_THING_STROKES = 50
MOST_COMPARED = 40  # Drawings that are read to see what a category looks like.
LOOKALIKE_SHARE = 0.3  # From here on, a known category may be the user's own under another name.


@cache
def generated_pages() -> list[Page]:
    """Their categories are numbered as the pretrained network's."""
    _, _, arrays = storage.load(PAGES, KIND, VERSION)
    points, point_edges = arrays["steps"].cumsum(0, dtype=np.float64), offsets(arrays["points_per_stroke"])
    edges, labels = offsets(arrays["strokes_per_page"]), arrays["labels"].astype(np.intp)
    pages = []
    for first, last in pairwise(edges):
        own = point_edges[first : last + 1] - point_edges[first]
        strokes = Strokes(fitted(points[point_edges[first] : point_edges[last]]), own[:-1], own[1:])
        pages.append(Page(strokes, labels[first:last]))
    return pages


@cache
def generated_things() -> tuple[Examples, list[set[str]]]:
    """The pages' objects one by one, and the small diagrams whole; and the categories in each.

    A doodle is listed twice, or the diagrams' many small things would outnumber the doodles.
    """
    names, things, categories = pretrained().categories, [], []
    for strokes, labels in generated_pages():
        objects = [np.flatnonzero(labels[:, OBJECT] == number) for number in np.unique(labels[:, OBJECT])]
        for members in [*objects, *([np.arange(len(labels))] if len(labels) <= MOST_THING_STROKES else [])]:
            things.append(
                canonical([strokes.stroke(index) for index in members[:MOST_THING_STROKES]]).strokes
            )
            categories.append({names[number] for number in labels[members, CATEGORY]})
    groups = Groups.consecutive(np.array([len(each.starts) for each in things]))
    return Examples(Strokes.join(things), groups, np.zeros((len(groups.members), 0), np.float32)), categories


def resemblance(drawings: Sequence[tuple[Floats, ...]]) -> dict[str, float]:
    """What the pretrained network takes the drawings for: its categories' mean probabilities."""
    network, step = pretrained(), -(-len(drawings) // MOST_COMPARED)
    shares = np.mean([Reading(each, network).categories.mean(0) for each in drawings[::step]], axis=0)
    return {name: round(share, 3) for name, share in zip(network.categories, shares.tolist(), strict=True)}


def lookalikes(shares: Mapping[str, float]) -> set[str]:
    """The known categories that must not be taught as background to one with this resemblance."""
    return {name for name, share in shares.items() if share >= LOOKALIKE_SHARE and name != OTHER}
