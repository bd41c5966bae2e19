"""Which of an SVG file's outlines show in the painted picture: not the background, nor what is covered."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..pen_drawing import Stroke

WHITE = "#ffffff"
PAGE_SLACK = 0.01  # How much of the page a background may leave bare along a side.
CANVAS_PX = 1024  # The side of the canvas on which covering is worked out.
RIM_PX = 2  # A line this near the edge of a fill is not under it.
FILLED_PIXELS_PER_STEP = 30


class Shape(NamedTuple):
    strokes: list[Stroke]
    fill: str | None
    stroke: str | None
    is_solid: bool  # Its fill is meant as an area, and is no leftover on a stroked path.
    is_opaque: bool
    is_even_odd: bool
    label: str | None


def visible(shapes: list[Shape], page: Stroke | None) -> list[Shape]:
    """The shapes, given in painting order, cut down to what shows on the page with these corners."""
    shapes = _without_background(shapes, page) if shapes else []
    if page is not None:  # Scraps beside the page do not show, but a drawing made wholly there is meant.
        shapes = [shape for shape in shapes if overlaps(bounds(shape), page)] or shapes
    return _uncovered(shapes) if any(shape.is_opaque for shape in shapes) else shapes


def bounds(*shapes: Shape) -> Stroke:
    points = np.concatenate([stroke for shape in shapes for stroke in shape.strokes])
    return np.array([points.min(axis=0), points.max(axis=0)])


def overlaps(box: Stroke, other: Stroke) -> bool:
    return not ((box[0] > other[1]).any() or (box[1] < other[0]).any())


def contains(box: Stroke, other: Stroke, slack: float = 0) -> bool:
    margin = slack * (other[1] - other[0])
    return bool((box[0] <= other[0] + margin).all() and (box[1] >= other[1] - margin).all())


def _is_plain_rectangle(shape: Shape) -> bool:
    return bool(shape.fill) and shape.stroke in (None, shape.fill) and is_rectangle(shape)


def is_rectangle(shape: Shape) -> bool:
    if len(shape.strokes) > 1:
        return False
    x, y = (shape.strokes[0] - shape.strokes[0][0]).T
    area = abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
    return bool(area > 0.995 * np.ptp(x) * np.ptp(y))


def _without_background(shapes: list[Shape], page: Stroke | None) -> list[Shape]:
    """Drop the bottom rectangles that fill the page, or that lie unseen, white on white, under the rest."""
    whole, top = bounds(*shapes), bounds(shapes[-1])
    for index, shape in enumerate(shapes):
        is_paper, is_last = shape.fill == WHITE, index == len(shapes) - 1
        fills_page = contains(bounds(shape), whole if page is None else page, PAGE_SLACK)
        lies_unseen = is_paper and not is_last and contains(bounds(shape), top)
        if not (_is_plain_rectangle(shape) and (lies_unseen or (fills_page and (is_paper or not is_last)))):
            return shapes[index:]
    return []


def _uncovered(shapes: list[Shape]) -> list[Shape]:
    """Remove lines under a later fill, and the seams between unstroked fills of one colour."""
    import cv2

    corner, far_corner = bounds(*shapes)
    scale = (CANVAS_PX - 1) / max((far_corner - corner).max(), 1e-300)
    margin = RIM_PX + 1
    placed = [[(stroke - corner) * scale + margin for stroke in shape.strokes] for shape in shapes]
    area = sum(np.ptp(bounds(shape) * scale, axis=0).prod() for shape in shapes if shape.is_opaque)
    length = sum(np.abs(np.diff(stroke, axis=0)).sum() for strokes in placed for stroke in strokes)
    limits.PAINTING_STEPS.check(length + area / FILLED_PIXELS_PER_STEP, "the drawing")

    order = np.zeros((CANVAS_PX + 2 * margin,) * 2, np.float32)  # The top fill at each pixel, from 1.
    for number, (shape, strokes) in enumerate(zip(shapes, placed, strict=True), 1):
        if shape.is_opaque:
            _fill(order, strokes, number, is_even_odd=shape.is_even_odd)
            cv2.polylines(order, [np.rint(stroke).astype(np.int32) for stroke in strokes], True, (number,))
    palette = np.array([-1] + [int(str(s.fill)[1:], 16) if s.is_opaque else -1 for s in shapes], np.float32)
    colour = palette[order.astype(np.int32)]
    rim = np.ones((2 * RIM_PX + 1,) * 2, np.uint8)
    lowest = cv2.erode(order, rim)
    is_plain = (cv2.erode(colour, rim) == cv2.dilate(colour, rim)) & (order > 0)

    shown = []
    for number, (shape, strokes) in enumerate(zip(shapes, placed, strict=True), 1):
        pieces = []
        for stroke, on_canvas in zip(shape.strokes, strokes, strict=True):
            positions = _positions(on_canvas)
            x, y = np.rint(_points_at(on_canvas, positions)).astype(np.intp).T
            is_hidden = (lowest[y, x] > number) | (is_plain[y, x] & (shape.is_opaque and not shape.stroke))
            pieces += _cut(stroke, positions, is_hidden) if is_hidden.any() else [stroke]
        if pieces:
            shown.append(shape._replace(strokes=pieces))
    return shown


def _fill(canvas: NDArray[np.float32], rings: list[Stroke], value: int, *, is_even_odd: bool) -> None:
    """Paint the inside of the rings by its winding number. OpenCV knows only the even-odd rule."""
    start, end = np.concatenate(rings), np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    left, top = start.min(axis=0).astype(int)
    right, bottom = start.max(axis=0).astype(int) + 3
    first_row = np.ceil(np.minimum(start[:, 1], end[:, 1])).astype(np.intp)
    rows = np.ceil(np.maximum(start[:, 1], end[:, 1])).astype(np.intp) - first_row
    edge = np.repeat(np.arange(len(start)), rows)
    y = (first_row + rows - np.cumsum(rows))[edge] + np.arange(len(edge))
    step = (end - start)[edge]
    x = np.ceil(start[edge, 0] + (y - start[edge, 1]) / step[:, 1] * step[:, 0]).astype(np.intp)
    crossings = np.zeros((bottom - top, right - left), np.int32)
    np.add.at(crossings, (y - top, x - left), np.sign(step[:, 1]).astype(np.int32))
    winding = np.cumsum(crossings, axis=1, dtype=np.int32)
    canvas[top:bottom, left:right][(winding % 2 if is_even_odd else winding) != 0] = value


def _positions(stroke: Stroke) -> NDArray[np.float64]:
    """Fractional indices into a stroke's points, at most a pixel apart."""
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(stroke, axis=0).T))]
    return np.interp(np.linspace(0, along[-1], int(along[-1]) + 2), along, np.arange(len(stroke)))


def _points_at(stroke: Stroke, positions: NDArray[np.float64]) -> Stroke:
    before = positions.astype(np.intp)
    after = np.minimum(before + 1, len(stroke) - 1)
    return np.asarray(stroke[before] + (positions - before)[:, None] * (stroke[after] - stroke[before]))


def stretches(stroke: Stroke, positions: NDArray[np.float64], shows: NDArray[np.bool_]) -> list[Stroke]:
    """The runs of a stroke that show, with its own points. `shows` is for each span between `positions`."""
    if shows.all():
        return [stroke]
    runs = np.flatnonzero(np.diff(np.r_[False, shows, False])).reshape(-1, 2)
    limits.STROKES.check(len(runs), "the drawing")
    pieces = [
        _points_at(stroke, np.r_[start, np.arange(int(start) + 1, end), end])
        for start, end in positions[runs]
    ]
    if shows[0] and shows[-1] and (stroke[0] == stroke[-1]).all():
        pieces[0] = np.vstack((pieces.pop(), pieces[0][1:]))
    return pieces


def _cut(stroke: Stroke, positions: NDArray[np.float64], is_hidden: NDArray[np.bool_]) -> list[Stroke]:
    pieces = stretches(stroke, positions, ~(is_hidden[:-1] | is_hidden[1:]))
    # What is left of a line that only grazes the edge of its cover is a crumb.
    shortest = 4 * RIM_PX * np.hypot(*np.diff(stroke, axis=0).T).sum() / len(positions)
    return [piece for piece in pieces if np.hypot(*np.diff(piece, axis=0).T).sum() > shortest]
