"""Teach the page network new categories from labelled pages, starting from the pretrained one."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Flags
from ...errors import InputError
from ...io.files import locate
from ...io.limits import Limit
from ...io.pen_drawing import Drawing, DrawnObject
from ..dense import layer_views, sigmoid, softmax
from ..loops.layers import adam
from ..page.features import Graph
from ..page.network import LINK_WEIGHTS, Logits, PageNetwork, pretrained
from ..results import TEXT
from ..scans.retracing import scan_size
from ..strokes import Singles, Strokes, offsets
from .background import generated_pages, lookalikes
from .pages import CATEGORY, OBJECT, UNKNOWN, Page, Sample, fitted, to_sample
from .progress import counted

CATEGORIES = Limit(200, "categories in a recogniser")
PAGE_STROKES = Limit(5_000, "strokes on a page to train on")
MIN_STROKES_PER_STEP = 100  # Each step takes the user's pages until it has this many strokes.
LEARNING_RATE = 3e-4
CATEGORY_LAYER_LEARNING_RATE = 5e-3  # The last layer has the most to learn.
WARM_UP_STEPS = 20
MAX_DISTORTION = 0.06
BACKGROUND_STEP_SHARE = 0.5  # This share of the steps includes a built-in page.
SCANNED_PAGE_SHARE = 0.1  # This share of the user's pages is rendered as a picture and traced.
CROWDED_PAGE_SHARE = 0.25  # This share of their other small pages is put beside two more.
RESEMBLANCE_PAGES = 30  # The pages on which the new categories are compared with the known ones.


def labelled_objects(drawing: Drawing) -> list[DrawnObject]:
    """A page's objects. A drawing that has only a category is one object."""
    if drawing.objects or not drawing.category:
        objects = list(drawing.objects)
    else:
        objects = [DrawnObject(drawing.category, tuple(range(len(drawing.strokes))))]
    return [drawn for drawn in objects if drawn.strokes and drawn.category.strip()]


def fine_tune(
    drawings: Sequence[Drawing], steps: int, seed: int, progress: bool | None
) -> tuple[PageNetwork, list[str]]:
    """The network, and the categories that it should report."""
    names = sorted({drawn.category for drawing in drawings for drawn in labelled_objects(drawing)})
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
    weights = np.concatenate([matrix.ravel() for matrix in layers.values()])
    grad = np.zeros_like(weights)
    shapes = {key: matrix.shape for key, matrix in layers.items()}
    network, grads = PageNetwork(known, layer_views(weights, shapes)), layer_views(grad, shapes)
    # The category layer is the last of `layers`, and so the end of `weights`.
    parts = [(slice(0, -head.size), LEARNING_RATE), (slice(-head.size, None), CATEGORY_LAYER_LEARNING_RATE)]
    moments = [np.zeros((2, len(weights[part])), np.float32) for part, _ in parts]

    def pick(source: Sequence[Page]) -> Page:
        return source[int(rng.integers(len(source)))]

    for step in counted(steps, "training", progress):
        chosen = (
            [pick(diagrams if rng.random() < 0.5 else generated)]
            if rng.random() < BACKGROUND_STEP_SHARE
            else []
        )
        user_strokes = 0
        while user_strokes < MIN_STROKES_PER_STEP:
            page = pick(pages)
            user_strokes += len(page.labels)
            if rng.random() < SCANNED_PAGE_SHARE:
                page = page.scanned(*scan_size(len(page.labels), rng))
            elif rng.random() < CROWDED_PAGE_SHARE and len(page.labels) < MIN_STROKES_PER_STEP / 2:
                page = _side_by_side([page, pick(pages), pick(generated)], rng)
            chosen.append(page)
        sample = _joined([to_sample(page.distorted(MAX_DISTORTION * rng.random(), rng)) for page in chosen])
        tape: list[Singles] = []
        logits = network(sample.graph, tape)
        network.gradient(sample.graph, tape, _loss_grads(logits, sample, allowed), grads)
        grad /= max(float(np.linalg.norm(grad)), 1)
        share = min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
        for (part, rate), part_moments in zip(parts, moments, strict=True):
            adam(weights[part], grad[part], part_moments, rate * share, 1)
    return network.rounded(), list(dict.fromkeys([*names, TEXT]))


def _page(drawing: Drawing, known: list[str]) -> Page:
    """A drawing as a `Page`. Strokes in no object get the label `len(known)`. Arrows' ends are unknown."""
    labels = np.full((len(drawing.strokes), 4), UNKNOWN)
    labels[:, CATEGORY] = len(known)
    for category, strokes in labelled_objects(drawing):
        labels[list(strokes), : OBJECT + 1] = known.index(category), strokes[0]
    packed = Strokes.pack(drawing.strokes)
    return Page(packed._replace(points=fitted(packed.points)), labels)


def _new_categories(
    start: PageNetwork, known: list[str], names: list[str], pages: list[Page]
) -> tuple[Singles, Flags]:
    """The category layer with a column for each new category, and the outputs that each label accepts.

    A new column starts as a mix of the known categories that it resembles. A built-in shape may be called by
    a user's category that looks like it. An unlabelled stroke may be called anything but the user's
    categories.
    """
    old, votes = len(start.categories), np.zeros((len(known) + 1, len(start.categories)), np.float32)
    for number, page in enumerate(pages):
        if number < RESEMBLANCE_PAGES or not votes[page.labels[:, CATEGORY]].any(1).all():
            sample = to_sample(page)
            np.add.at(votes, sample.categories, softmax(start(sample.graph).categories))
    shares = votes[old:-1] / (votes[old:-1].sum(1, keepdims=True) + 1e-9)
    allowed = np.eye(len(known) + 1, len(known), dtype=np.bool_)
    allowed[-1] = [name not in names for name in known]
    for new, resemblance in enumerate(shares.tolist(), old):
        for name in lookalikes(dict(zip(start.categories, resemblance, strict=True))) - {TEXT, *names}:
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
            Page(page.strokes._replace(points=moved), page.labels)
            for page, moved in zip(pages, points, strict=True)
        ]
    )


def _joined(samples: list[Sample]) -> Sample:
    """One graph, with no links between the pages."""
    starts = offsets([len(sample.categories) for sample in samples])
    graphs = [
        sample.graph._replace(neighbours=sample.graph.neighbours + start)
        for sample, start in zip(samples, starts, strict=False)
    ]
    _, *labels = zip(*samples, strict=True)
    return Sample(Graph(*map(np.concatenate, zip(*graphs, strict=True))), *map(np.concatenate, labels))


def _loss_grads(logits: Logits, sample: Sample, allowed: Flags) -> Logits:
    """The gradient of the cross-entropy by the logits. Any category that a label accepts is right."""
    count, probabilities = len(sample.categories), softmax(logits.categories)
    right = probabilities * allowed[sample.categories]
    links = np.zeros_like(logits.links)
    errors = (sigmoid(logits.links[:, : len(LINK_WEIGHTS)]) - sample.links) * sample.known
    links[:, : len(LINK_WEIGHTS)] = errors * np.array(LINK_WEIGHTS)[:, None] / count
    links[np.abs(links) < 1e-9] = 0  # Products of these would be subnormal, and slow.
    return Logits((probabilities - right / right.sum(1, keepdims=True)) / count, links)
