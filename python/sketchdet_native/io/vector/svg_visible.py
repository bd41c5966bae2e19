"""Finds which pieces of the outlines are visible in resvg's picture. Points are x + iy, in its pixels."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from .. import limits
from .svg_shapes import Shape

Points: TypeAlias = NDArray[np.complexfloating]
Picture: TypeAlias = NDArray[np.uint8]
Pieces: TypeAlias = Iterator[tuple[int, Points | None]]  # A line's index, and a piece, or None for all of it.

MIN_CONTRAST_LEVELS = 3  # A smaller difference, of 255 levels, counts as invisible.
EDGE_SIDE_PX = 1.5  # Colours are read this far to each side of an edge, clear of its antialiasing.
GAP_PX = 4  # A hidden stretch up to this long does not cut a line, and a piece this short is dropped.
MAX_CLAIMED_WIDTH_PX = 100  # See `claimed` in `visible`.
MAX_CLAIMED_SHARE = 0.9  # A short piece is dropped if this share of it lies in the ink of other lines.
MAX_COVERED_SHARE = 0.9  # A fill's edge is dropped if strokes cover this share of it.


class Samples:
    """Sample points along the lines, at most a pixel apart, wherever the lines are inside the picture."""

    def __init__(self, lines: list[Points], size: tuple[int, ...]) -> None:
        self._starts = np.concatenate([line[:-1] for line in lines])
        self._steps = np.concatenate([np.diff(line) for line in lines])
        self._line_of = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
        low, high = np.zeros(len(self._steps)), np.ones(len(self._steps))
        for axis, side in ((np.imag, size[0]), (np.real, size[1])):
            enters, leaves = np.sort(([[0], [side]] - axis(self._starts)) / axis(self._steps), axis=0)
            low, high = np.fmax(low, enters).clip(0, 1), np.fmin(high, leaves).clip(0, 1)
        counts = (abs(self._steps) * (high - low).clip(0)).astype(np.intp) + 1
        self._segment = segment = np.repeat(np.arange(len(counts)), counts)
        share = (np.arange(len(segment)) - (np.cumsum(counts) - counts)[segment] + 0.5) / counts[segment]
        share = low[segment] + share * (high - low)[segment]
        self.places = self._starts[segment] + share * self._steps[segment]
        self.normals, self.line = np.exp(1j * np.angle(1j * self._steps))[segment], self._line_of[segment]
        self.is_end = np.diff(self.line, prepend=-1) + np.diff(self.line, append=len(lines)) > 0
        self._passing = np.full(size, -1, np.int32)  # A segment that passes through each pixel.
        self._passing[_pixels(self._passing, self.places)] = segment

    def piece(self, first: int, last: int) -> Points:
        """The polyline from one sample to another, through the line's original vertices."""
        a, b = self._segment[[first, last]]
        a, start = (a, self._starts[a]) if self.is_end[first] else self._exact(first)
        b, end = (b, self._starts[b] + self._steps[b]) if self.is_end[last] else self._exact(last)
        points = np.r_[start, self._starts[a + 1 : b + 1], end]
        return np.asarray(points[np.r_[True, abs(np.diff(points)) > 1e-9]])

    def _exact(self, sample: int) -> tuple[int, complex]:
        """The exact place at which to cut a line near a sample, and the index of its segment.

        That is a crossing with an outline if one is near, else a vertex, and else the sample itself.
        """
        place, near = self.places[sample], self._segment[max(sample - GAP_PX, 0) : sample + GAP_PX + 1]
        segments = near[self._line_of[near] == self.line[sample], None]
        y, x = (
            slice(max(centre - GAP_PX, 0), centre + GAP_PX + 1) for centre in _pixels(self._passing, place)
        )
        others = (np.unique(self._passing[y, x])[:, None] + (-1, 0, 1)).ravel().clip(0, len(self._starts) - 1)
        start, step, other = self._starts[segments], self._steps[segments], self._steps[others]
        apart, turn = (self._starts[others] - start).conj(), (step.conj() * other).imag
        t, u = (apart * other).imag / turn, (apart * step).imag / turn  # How far along each they cross.
        reach = np.where(self._line_of[others] == self.line[sample], 0.5 - 1e-9, 0.5 + 1e-9)
        crossings = np.where((abs(t - 0.5) < reach) & (abs(u - 0.5) < reach), start + t * step, np.inf)
        for found in (crossings, np.c_[start, start + step]):
            if (distance := abs(found - place)).min() <= GAP_PX:
                return segments[distance.argmin() // found.shape[1], 0], found.flat[distance.argmin()]
        return self._segment[sample], place


def visible(lines: list[Points], shapes: list[Shape], scale: float, full: Picture, fills: Picture) -> Pieces:
    """The visible pieces of `lines`.

    `shapes` has each line's shape, and `scale` is the pixels in a user unit. `full` is the painted picture,
    and `fills` is the same without strokes.
    """
    samples = Samples(lines, full.shape[:2])
    line, widths = samples.line, scale * np.array([shape.width for shape in shapes])
    shows = _edge_shows(samples, shapes, full, fills)
    is_stroked, is_stencil = np.array(
        [(bool(shape.stroke), bool(shape.context.stencil)) for shape in shapes]
    ).T
    # A mask's strokes leave no ink, so they get a width of 0. Ink at their rims belongs to other lines.
    if full is not fills:
        shows |= is_stroked[line] & _stroke_shows(samples, (widths * ~is_stencil)[line], full, fills)
    # Runs of samples that show, with small gaps closed, also those at a line's ends.
    along = np.cumsum(abs(np.diff(samples.places, prepend=0)))
    seen = np.flatnonzero(shows | samples.is_end & (np.bincount(line, shows) > 0)[line])
    is_break = (np.diff(along[seen]) > GAP_PX) | (np.diff(line[seen]) > 0)
    firsts, lasts = seen[np.r_[True, is_break][: len(seen)]], seen[np.r_[is_break, True][: len(seen)]]
    limits.STROKES.check(len(firsts) / 3, "the drawing")
    # A hidden line seems visible where it passes under the ink of another. So the runs mark their ink in
    # `claimed`, longest first, and a short run that lies in ink already claimed is dropped.
    claimed, counts = np.zeros(full.shape[:2], np.uint8), np.bincount(line)
    # How far one line runs under another that it crosses at 15 degrees.
    longest_crossing = 4 * (widths.max() + GAP_PX)
    for first, last in np.c_[firsts, lasts][np.lexsort((firsts - lasts, is_stencil[line[firsts]]))]:
        index, (y, x) = line[first], _pixels(claimed, samples.places[first : last + 1])
        is_whole, length = len(x) == counts[index], along[last] - along[first]
        is_sure = (is_whole or length > longest_crossing) and not is_stencil[index]
        if is_sure or (length > GAP_PX and claimed[y, x].mean() < MAX_CLAIMED_SHARE):
            course = np.c_[x, y][np.r_[: len(x) : GAP_PX, -1]].astype(np.int32)
            cv2.polylines(
                claimed, [course], False, (1,), int(min(widths[index], MAX_CLAIMED_WIDTH_PX)) + GAP_PX + 1
            )
            yield index, None if is_whole else samples.piece(first, last)


def _pixels(picture: NDArray[Any], places: Points) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    height, width = picture.shape[:2]
    return places.imag.clip(0, height - 1).astype(np.intp), places.real.clip(0, width - 1).astype(np.intp)


def _differ(one: NDArray[Any], other: NDArray[Any]) -> NDArray[np.int16]:
    """The largest difference among the three colours, for each pixel."""
    red, green, blue = np.moveaxis(abs(one.astype(np.int16) - other), -1, 0)
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def _stroke_shows(samples: Samples, widths: NDArray[Any], full: Picture, fills: Picture) -> NDArray[np.bool_]:
    """Where the strokes change the picture: at a stroke's centre, or along both of its rims."""
    ink = cv2.dilate(_differ(full, fills), np.ones((3, 3), np.uint8)) >= MIN_CONTRAST_LEVELS
    ink[[0, -1]] = ink[:, [0, -1]] = False
    rims = samples.normals * (widths / 2 - 1).clip(0)
    left, centre, right = (ink[_pixels(ink, samples.places + k * rims)] for k in (-1, 0, 1))
    return np.asarray(centre | left & right)


def _edge_shows(samples: Samples, shapes: list[Shape], full: Picture, fills: Picture) -> NDArray[np.bool_]:
    """Where the colour jumps across the outline of a fill."""
    shows = np.array([bool(shape.fill) for shape in shapes])[samples.line]
    places, across, line = samples.places[shows], EDGE_SIDE_PX * samples.normals[shows], samples.line[shows]
    fill_colour = np.array(
        [list(bytes.fromhex((shape.fill or "#000000")[1:])) for shape in shapes], np.uint8
    )[line]

    def has_edge(picture: Picture) -> NDArray[np.bool_]:
        before, left, on, right, after = picture[_pixels(full, places + np.c_[[-3, -1, 0, 1, 3]] * across)]
        slope = np.minimum(_differ(before, left), _differ(after, right))
        # A very thin fill has the same colour on both sides, but pulls the middle towards its own colour. A
        # seam between two like fills pulls it away, and is no edge.
        is_thin = _differ(on, fill_colour) + MIN_CONTRAST_LEVELS <= np.minimum(
            _differ(left, fill_colour), _differ(right, fill_colour)
        )
        return is_thin | (_differ(left, right) >= MIN_CONTRAST_LEVELS + slope)

    # An edge continues under a stroke that crosses it. It ends under a stroke in the paper's colour (an
    # eraser), and is dropped under a stroke that follows it.
    in_both = (in_fills := has_edge(fills)) & has_edge(full)
    is_seen = np.bincount(line, in_both) > (1 - MAX_COVERED_SHARE) * np.bincount(line, in_fills)
    is_inked = _differ(full[_pixels(full, places)], full[0, 0]) >= MIN_CONTRAST_LEVELS
    shows[shows.copy()] = in_both | in_fills & is_seen[line] & is_inked
    return shows
