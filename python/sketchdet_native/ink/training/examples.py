"""Prepares labelled drawings for training, and makes varied copies of them (data augmentation)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ...errors import InputError, OptionError
from ...io.files import locate
from ...io.limits import Limit
from ...io.pen_drawing import Drawing
from ..groups import Groups
from ..pictorial.corners import corners
from ..scans.retracing import retrace, scan_size
from ..strokes import Floats, Indices, Singles, Strokes, canonical

MIN_DRAWINGS = 3
PARTS = Limit(100, "part names in a category")
MAX_JOIN_GAP_SHARE = 0.06  # Ends this close, as a share of the drawing's side, could be one stroke.
REDRAWN_SHARE = 0.25  # This share of the copies comes from a redrawn version: see `with_redrawn`.
DRAWINGS_PER_SCAN = 5  # One redrawn drawing in this many is rendered as a picture and traced.
MAX_SCANS = 130
MAX_JOIN_CANDIDATES = 40  # Only this many strokes of a drawing are tried for joining.


class Examples(NamedTuple):
    """Drawings as groups of strokes. `parts[i, p]` is the share of stroke i that draws part p."""

    strokes: Strokes
    drawings: Groups
    parts: Singles

    @classmethod
    def join(cls, first: Self, second: Self) -> Self:
        drawings = Groups.consecutive(np.append(first.drawings.counts, second.drawings.counts))
        return cls(
            Strokes.join([first.strokes, second.strokes]),
            drawings,
            np.concatenate([first.parts, second.parts]),
        )


class TrainingSet(NamedTuple):
    """The user's drawings, which are the first `originals` of `examples`, followed by redrawn ones."""

    examples: Examples
    originals: int
    may_mirror: bool

    def copies(self, count: int, distortion: float, rng: np.random.Generator) -> Examples:
        """Randomly distorted copies, each about the origin and about 1 across."""
        chosen = np.resize(rng.permutation(self.originals), count)
        chosen += self.originals * (rng.random(count) < REDRAWN_SHARE)
        return distorted(self.examples, chosen, self.may_mirror, distortion, rng)


def check_labels(drawing: Drawing) -> tuple[str, ...]:
    """The part names of a drawing that has one for every stroke."""
    if not drawing.strokes:
        raise InputError("has no strokes")
    if drawing.parts is None:
        raise InputError('has no part names, though others have; give "parts" for all drawings or for none')
    for stroke, name in enumerate(drawing.parts):
        if not name.strip():
            raise InputError(f"stroke {stroke} has no part name")
    return drawing.parts


def single_objects(drawings: Sequence[Drawing], category: str | None) -> tuple[list[Drawing], list[Drawing]]:
    """The drawings of the category, with labelled pages split into their objects; and the other objects."""
    categories = {drawn.category for drawing in drawings for drawn in drawing.objects}
    if category not in categories and all(drawing.parts or not drawing.objects for drawing in drawings):
        return list(drawings), []
    if category is None and len(categories) == 1:
        (category,) = categories
    if category not in categories:
        raise InputError(
            f"drawings: are pages with objects of the categories {', '.join(sorted(categories)):.200}; "
            "name one as the `category`, or train an InkRecognizer on all"
        )
    of_category = [drawing for drawing in drawings if not drawing.objects]
    others: list[Drawing] = []
    for drawing in drawings:
        for name, strokes in (drawn for drawn in drawing.objects if drawn.strokes):
            parts = drawing.parts and [drawing.parts[index] for index in strokes]
            (of_category if name == category else others).append(
                Drawing([drawing.strokes[index] for index in strokes], parts=parts, category=name)
            )
    return of_category, others


def check_training(drawings: Sequence[Drawing], category: str | None) -> tuple[str, list[Drawing], list[str]]:
    """The category, the drawings and their sorted part names.

    Drawings without part names get one part, which is named after the category.
    """
    if len(drawings) < MIN_DRAWINGS:
        raise InputError(f"drawings: training needs at least {MIN_DRAWINGS}, and there are {len(drawings)}")
    if category is None:
        categories = sorted({drawing.category for drawing in drawings if drawing.category})
        if len(categories) > 1:
            raise InputError(
                f"drawings: are of several categories ({categories[0]!r:.40}, {categories[1]!r:.40}); "
                "train a model for each, or name one `category` for them all"
            )
        category = categories[0] if categories else "object"
    if not isinstance(category, str) or not category.strip():
        raise OptionError(f"category: must be a name, not {category!r}")
    if not any(drawing.parts for drawing in drawings):
        drawings = [Drawing(drawing.strokes, parts=[category] * len(drawing.strokes)) for drawing in drawings]
    names: set[str] = set()
    for index, drawing in enumerate(drawings):
        with locate(f"drawing {index}"):
            names.update(check_labels(drawing))
    PARTS.check(len(names), "drawings")
    return category, list(drawings), sorted(names)


def gather(drawings: Sequence[Drawing], names: Sequence[str]) -> Examples:
    """The drawings in canonical form. Those without labels get no parts."""
    forms = [canonical(drawing.strokes) for drawing in drawings]
    labels = [
        drawing.parts[index] if drawing.parts else None
        for drawing, form in zip(drawings, forms, strict=True)
        for index in form.order
    ]
    parts = (np.array(labels, object)[:, None] == np.array(names, object)).astype(np.float32)
    groups = Groups.consecutive(np.array([len(form.order) for form in forms]))
    return Examples(Strokes.join([form.strokes for form in forms]), groups, parts)


def prepare(examples: Examples, rng: np.random.Generator) -> TrainingSet:
    count = len(examples.drawings.counts)
    may_mirror = not _has_sides(np.asarray(examples.strokes.measure().x), examples.parts)
    return TrainingSet(with_redrawn(examples, np.arange(count), rng), count, may_mirror)


def with_redrawn(examples: Examples, chosen: Indices, rng: np.random.Generator) -> Examples:
    """The examples, followed by a version of each chosen one with strokes joined, cut or scanned."""
    lengths = np.asarray(examples.strokes.measure().length) + 1e-9
    redrawn = []
    for number, index in enumerate(chosen):
        members = examples.drawings.group(index)
        pen = [(examples.strokes.stroke(i), examples.parts[i] * lengths[i]) for i in members]
        if number % DRAWINGS_PER_SCAN == 1 and number < DRAWINGS_PER_SCAN * MAX_SCANS:
            traced, followed = retrace([stroke for stroke, _ in pen], *scan_size(len(pen), rng))
            if traced:
                points = np.concatenate(traced)
                middle, side = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() or 1
                redrawn.append(
                    [((path - middle) / side, pen[i][1]) for path, i in zip(traced, followed, strict=True)]
                )
                continue
        joined = _joined(pen, rng) if number % 2 else pen
        redrawn.append(joined if len(joined) < len(pen) else _cut(pen, lengths[members], rng))
    by_part = np.array([part_lengths for pen in redrawn for _, part_lengths in pen])
    others = Examples(
        Strokes.pack([stroke for pen in redrawn for stroke, _ in pen]),
        Groups.consecutive(np.array([len(pen) for pen in redrawn])),
        (by_part / by_part.sum(1, keepdims=True)).astype(np.float32),
    )
    return Examples.join(examples, others)


def distorted(
    examples: Examples, chosen: Indices, may_mirror: bool, distortion: float, rng: np.random.Generator
) -> Examples:
    """Copies of the chosen drawings. Each whole and each stroke is stretched, sheared and turned at random.

    `distortion` is the standard deviation of the entries of a stroke's matrix.
    """
    drawings = examples.drawings.take(chosen)
    whole = np.eye(2) + distortion * rng.normal(0, [[2, 1.2], [1.2, 2]], (len(chosen), 2, 2)).clip(-5, 5)
    if may_mirror:
        whole[rng.random(len(chosen)) < 0.4, 0] *= -1
    strokes, members = examples.strokes, drawings.members
    # A stroke is distorted about one of its points, so that it stays in place.
    pivots = strokes.points[rng.integers(strokes.starts[members], strokes.ends[members])][:, :, None]
    per_stroke = rng.normal(0, distortion, (len(members), 2, 2))
    shifts = rng.normal(0, distortion / 8, pivots.shape) - per_stroke @ pivots
    matrices = whole[drawings.owners] @ np.concatenate([np.eye(2) + per_stroke, shifts], axis=2)
    return Examples(
        strokes.moved(members, matrices), Groups.consecutive(drawings.counts), examples.parts[members]
    )


def _has_sides(x: Floats, parts: Singles) -> bool:
    """Whether one part keeps to the left and another to the right. Mirroring would then mislabel them."""
    leftward = (x < 0) @ parts / parts.sum(0)
    return bool(leftward.max() > 0.75 and leftward.min() < 0.25)


def _joined(pen: list[tuple[Floats, Floats]], rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
    """Join some strokes end to end. `pen` pairs each stroke with the length that it gives to each part."""
    pen = list(pen)
    while len(pen) > 1:
        tips = np.array([complex(*stroke[end]) for stroke, _ in pen[:MAX_JOIN_CANDIDATES] for end in (0, -1)])
        first, second = np.nonzero(np.abs(tips[:, None] - tips) < MAX_JOIN_GAP_SHARE)
        pairs = np.flatnonzero(first // 2 < second // 2)
        if not len(pairs):
            break
        pair = pairs[rng.integers(len(pairs))]
        (i, at_end), (j, other_at_end) = divmod(first[pair], 2), divmod(second[pair], 2)
        (stroke, part_lengths), (other, other_lengths) = pen[i], pen.pop(j)
        path = np.concatenate([stroke if at_end else stroke[::-1], other[::-1] if other_at_end else other])
        pen[i] = (path[::-1] if path[0, 0] > path[-1, 0] else path, part_lengths + other_lengths)
        if rng.random() < 0.5:
            break
    return pen


def _cut(
    pen: list[tuple[Floats, Floats]], lengths: Floats, rng: np.random.Generator
) -> list[tuple[Floats, Floats]]:
    """Cut one stroke, more likely a long one, at a random 70% of its corners."""
    index = int((lengths * rng.random(len(pen))).argmax())
    stroke, part_lengths = pen[index]
    cuts = [0, *(corner for corner in corners(stroke) if rng.random() < 0.7), len(stroke) - 1]
    return (
        pen[:index]
        + pen[index + 1 :]
        + [(stroke[start : end + 1], part_lengths) for start, end in pairwise(cuts)]
    )
