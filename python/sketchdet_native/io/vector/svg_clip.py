"""Cut an SVG file's shapes down to what a clip path or mask lets through."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..pen_drawing import Stroke
from .chains import join_ends
from .svg_paint import Shape, bounds, contains, is_rectangle, overlaps, stretches

RIM = 1e-3  # A line this near the edge of a stencil, as a share of its size, is on that edge.
PAIRS_AT_ONCE = 1 << 18
PAIRS_PER_STEP, STEPS_PER_CALL = 12, 100  # The cost of comparing edges, in painting steps.


class Area(NamedTuple):
    """A filled shape of a stencil. It opens the stencil, or closes what earlier ones opened."""

    shape: Shape
    opens: bool


def mask_area(shape: Shape, *, by_alpha: bool) -> Area:
    """Only what is nearly black closes a mask. Grey leaves lines faint, but they show."""
    colour = shape.fill or ""
    is_black = colour.startswith("#") and max(colour[1:3], colour[3:5], colour[5:7]) < "20"
    return Area(shape, by_alpha or not is_black)


class Clipper:
    """Counts its work over all the stencils of a file."""

    def __init__(self) -> None:
        self._steps = 0.0

    def clip(self, shapes: list[Shape], stencil: list[Area]) -> Iterator[Shape]:
        if not stencil:
            return
        extent = bounds(*(area.shape for area in stencil))
        is_frame = len(stencil) == 1 and stencil[0].opens and is_rectangle(stencil[0].shape)
        rim = RIM * float(np.ptp(extent, axis=0).max())
        for shape in shapes:
            own = bounds(shape)
            if is_frame and contains(extent, own, RIM):
                yield shape
            elif overlaps(extent, own) and (cut := self._cut(shape, stencil, rim)).strokes:
                yield cut

    def _cut(self, shape: Shape, stencil: list[Area], rim: float) -> Shape:
        pieces, is_whole = [], True
        for stroke in shape.strokes:
            positions, sides = self._spans(stroke, stencil, rim)
            shows = np.logical_or(*self._inside(sides, stencil))
            pieces += stretches(stroke, positions, shows)
            is_whole = is_whole and bool(shows.all())
        # Where a fill is cut, the stencil's edge becomes its edge.
        filled, edges = [Area(shape, True)], []
        for ring in (ring for area in stencil for ring in area.shape.strokes) if shape.is_solid else ():
            positions, sides = self._spans(ring, filled + stencil, rim)
            left, right = self._inside(sides, stencil)
            edges += stretches(ring, positions, self._inside(sides, filled).all(0) & (left != right))
        if is_whole and not edges:
            return shape
        strokes = join_ends(pieces + edges) if edges else pieces
        is_closed = all((stroke[0] == stroke[-1]).all() for stroke in strokes)
        return shape._replace(
            strokes=strokes,
            is_solid=shape.is_solid and is_closed,
            is_opaque=shape.is_opaque and is_closed,
            is_even_odd=True,
        )

    def _spans(self, stroke: Stroke, areas: list[Area], rim: float) -> tuple[NDArray[np.float64], Stroke]:
        """Fractional indices that part a stroke at all crossings, and a point either side of each span."""
        points = stroke @ (1, 1j) if len(stroke) > 1 else np.repeat(stroke @ (1, 1j), 2)
        steps, found = np.diff(points), [np.arange(len(points), dtype=float)]
        for area in areas:
            start, edge = _edges(area.shape)
            for rows in self._batches(len(steps), len(edge)):
                offset, step = start - points[:-1][rows, None], steps[rows, None]
                with np.errstate(all="ignore"):
                    turn = _cross(step, edge)
                    along, across = _cross(offset, edge) / turn, _cross(offset, step) / turn
                row, column = np.nonzero((along > 0) & (along < 1) & (np.abs(across - 0.5) <= 0.5 + 1e-9))
                found.append(rows.start + row + along[row, column])
        positions = np.unique(np.concatenate(found).round(9))
        limits.POINTS.check(len(positions), "a clipped shape")
        index, share = np.divmod((positions[:-1] + positions[1:]) / 2, 1)
        step = steps[index.astype(np.intp)]
        middles, aside = points[index.astype(np.intp)] + share * step, rim * 1j * np.exp(1j * np.angle(step))
        return positions, np.stack([middles + aside, middles - aside])

    def _inside(self, places: Stroke, areas: list[Area]) -> NDArray[np.bool_]:
        points, is_open = places.ravel(), np.zeros(places.size, np.bool_)
        for shape, opens in areas:
            start, edge = _edges(shape)
            for rows in self._batches(len(points), len(edge)):
                offset = points[rows, None] - start
                rise = (offset.imag >= 0).astype(np.int8) - (offset.imag >= edge.imag)
                winding = (rise * (rise * _cross(edge, offset) > 0)).sum(1)
                is_open[rows][(winding % 2 if shape.is_even_odd else winding) != 0] = opens
        return is_open.reshape(places.shape)

    def _batches(self, count: int, edges: int) -> Iterator[slice]:
        self._steps += STEPS_PER_CALL + count * edges / PAIRS_PER_STEP
        limits.PAINTING_STEPS.check(self._steps, "the drawing")
        size = max(PAIRS_AT_ONCE // edges, 1)
        return (slice(first, first + size) for first in range(0, count, size))


def _edges(shape: Shape) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """The start and the step of each side of the shape's rings, as x + iy."""
    rings = [ring @ (1, 1j) for ring in shape.strokes]
    return np.concatenate(rings), np.concatenate([np.roll(ring, -1) - ring for ring in rings])


def _cross(first: NDArray[np.complex128], second: NDArray[np.complex128]) -> NDArray[np.float64]:
    return first.real * second.imag - first.imag * second.real
