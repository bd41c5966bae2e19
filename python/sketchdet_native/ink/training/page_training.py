"""Teach the page network new categories from labelled pages, starting from the pretrained one."""

from collections.abc import Sequence

import numpy as np

from ...errors import InputError
from ...io.files import locate
from ...io.limits import Limit
from ...io.pen_drawing import Drawing, DrawnObject
from ..dense import sigmoid, softmax
from ..loops.layers import adam
from ..page.features import Graph
from ..page.network import LINK_WEIGHTS, Logits, PageNetwork, pretrained
from ..results import TEXT
from ..scans.retracing import scan_size
from ..strokes import Flags, Singles, Strokes, offsets
from .background import generated_pages, lookalikes
from .pages import CATEGORY, OBJECT, UNKNOWN, Page, Sample, fitted, to_sample
from .progress import counted

CATEGORIES = Limit(200, "categories in a recogniser")
PAGE_STROKES = Limit(5_000, "strokes on a page to train on")
STEP_STROKES = 100  # Each step takes the user's pages until it has so many strokes.
RATE, NEW_RATE, WARM_UP_STEPS = 3e-4, 5e-3, 20  # The layer of categories has the most to learn.
DISTORTION = 0.06
GENERATED_SHARE, SCANNED_SHARE, CROWDED_SHARE = 0.5, 0.1, 0.25  # Of the steps, or pages.
MOST_COMPARED = 30  # Pages that are read to see what the categories look like.


def labelled_objects(drawing: Drawing) -> list[DrawnObject]:
    """A page's objects. A drawing that has only a category is one object."""
    if drawing.objects or not drawing.category:
        objects = list(drawing.objects)
    else:
        objects = [DrawnObject(drawing.category, tuple(range(len(drawing.strokes))))]
    return [each for each in objects if each.strokes and each.category.strip()]


def fine_tune(
    drawings: Sequence[Drawing], steps: int, seed: int, progress: bool | None
) -> tuple[PageNetwork, list[str]]:
    """The network, and the categories that it should report."""
    names = sorted({each.category for drawing in drawings for each in labelled_objects(drawing)})
    if not names:
        raise InputError('pages: none has labels; training needs "objects", InkML traceGroups or a category')
    CATEGORIES.check(len(names), "pages")
    rng, start = np.random.default_rng(seed), pretrained()
    known = [*start.categories, *(name for name in names if name not in start.categories)]
    pages = []
    for index, drawing in enumerate(drawings):
        with locate(f"page {index}"):
            PAGE_STROKES.check(len(drawing.strokes), "strokes")
        pages += [_page(drawing, known)] if drawing.strokes else []
    generated = generated_pages()
    diagrams = [page for page in generated if page.labels[:, OBJECT].any()]
    head, allowed = _new_categories(start, known, names, [pages[n] for n in rng.permutation(len(pages))])

    layers = start.layers | {"categories": head}
    edges = offsets([matrix.size for matrix in layers.values()])
    weights = np.concatenate([matrix.ravel() for matrix in layers.values()])
    slope = np.zeros_like(weights)
    views, slopes = (
        {key: flat[edges[n] : edges[n + 1]].reshape(layers[key].shape) for n, key in enumerate(layers)}
        for flat in (weights, slope)
    )
    network = PageNetwork(known, views)
    parts = [(slice(0, edges[-2]), RATE), (slice(edges[-2], None), NEW_RATE)]
    moments = [np.zeros((2, len(weights[part])), np.float32) for part, _ in parts]

    def pick(source: Sequence[Page]) -> Page:
        return source[int(rng.integers(len(source)))]

    for step in counted(steps, "training", progress):
        chosen = (
            [pick(diagrams if rng.random() < 0.5 else generated)] if rng.random() < GENERATED_SHARE else []
        )
        own_strokes = 0
        while own_strokes < STEP_STROKES:
            page = pick(pages)
            own_strokes += len(page.labels)
            if rng.random() < SCANNED_SHARE:
                page = page.scanned(*scan_size(len(page.labels), rng))
            elif rng.random() < CROWDED_SHARE and len(page.labels) < STEP_STROKES / 2:
                page = _side_by_side([page, pick(pages), pick(generated)], rng)
            chosen.append(page)
        sample = _joined([to_sample(page.distorted(DISTORTION * rng.random(), rng)) for page in chosen])
        tape: list[Singles] = []
        logits = network(sample.graph, tape)
        network.gradient(sample.graph, tape, _loss_slopes(logits, sample, allowed), slopes)
        slope /= max(float(np.linalg.norm(slope)), 1)
        share = min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
        for (part, rate), own in zip(parts, moments, strict=True):
            adam(weights[part], slope[part], own, rate * share, 1)
    return network.rounded(), list(dict.fromkeys([*names, TEXT]))


def _page(drawing: Drawing, known: list[str]) -> Page:
    """Strokes in no object get the label after the last category. Arrows' ends are not given."""
    labels = np.full((len(drawing.strokes), 4), UNKNOWN)
    labels[:, CATEGORY] = len(known)
    for category, strokes in labelled_objects(drawing):
        labels[list(strokes), : OBJECT + 1] = known.index(category), strokes[0]
    packed = Strokes.pack(drawing.strokes)
    return Page(packed._replace(points=fitted(packed.points)), labels)


def _new_categories(
    start: PageNetwork, known: list[str], names: list[str], pages: list[Page]
) -> tuple[Singles, Flags]:
    """The layer of categories, with each new one begun from those it resembles; and what each label allows.

    A generated shape may be taken for a user's category that looks like it, and an unlabelled stroke for
    anything but the user's categories.
    """
    old, votes = len(start.categories), np.zeros((len(known) + 1, len(start.categories)), np.float32)
    for number, page in enumerate(pages):
        if number < MOST_COMPARED or not votes[page.labels[:, CATEGORY]].any(1).all():
            sample = to_sample(page)
            np.add.at(votes, sample.categories, softmax(start(sample.graph).categories))
    shares = votes[old:-1] / (votes[old:-1].sum(1, keepdims=True) + 1e-9)
    allowed = np.eye(len(known) + 1, len(known), dtype=np.bool_)
    allowed[-1] = [name not in names for name in known]
    for new, own in enumerate(shares.tolist(), old):
        for name in lookalikes(dict(zip(start.categories, own, strict=True))) - {TEXT, *names}:
            allowed[known.index(name), new] = True
    head = start.layers["categories"]
    return np.hstack([head, head @ shares.T]), allowed


def _side_by_side(pages: list[Page], rng: np.random.Generator) -> Page:
    places = np.array([[0, 0], [1, 0], [0, 1]]) * rng.choice([-1, 1], 2) * rng.uniform(0.7, 1.3, (3, 1))
    points = (
        page.strokes.points * rng.uniform(0.5, 1) + place for page, place in zip(pages, places, strict=True)
    )
    return Page.join(
        [
            Page(page.strokes._replace(points=own), page.labels)
            for page, own in zip(pages, points, strict=True)
        ]
    )


def _joined(samples: list[Sample]) -> Sample:
    """One graph, with no links between the pages."""
    starts = offsets([len(each.categories) for each in samples])
    graphs = [
        each.graph._replace(neighbours=each.graph.neighbours + start)
        for each, start in zip(samples, starts, strict=False)
    ]
    _, *labels = zip(*samples, strict=True)
    return Sample(Graph(*map(np.concatenate, zip(*graphs, strict=True))), *map(np.concatenate, labels))


def _loss_slopes(logits: Logits, sample: Sample, allowed: Flags) -> Logits:
    """Of the cross-entropy per stroke, where a category is right if the stroke's label allows it."""
    count, chances = len(sample.categories), softmax(logits.categories)
    right = chances * allowed[sample.categories]
    links = np.zeros_like(logits.links)
    errors = (sigmoid(logits.links[:, : len(LINK_WEIGHTS)]) - sample.links) * sample.known
    links[:, : len(LINK_WEIGHTS)] = errors * np.array(LINK_WEIGHTS)[:, None] / count
    links[np.abs(links) < 1e-9] = 0  # Products of these would be subnormal, and slow.
    return Logits((chances - right / right.sum(1, keepdims=True)) / count, links)
