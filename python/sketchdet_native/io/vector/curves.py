"""Chains of Bézier curves to polylines, and the count of what a file has expanded to so far."""

from collections.abc import Sequence
from math import comb
from typing import TypeAlias

import numpy as np

from .. import limits
from ..pen_drawing import Stroke, check_coordinates

TOLERANCE = 1e-4  # How far a polyline may stray from its curve, as a share of the curve's longer side.

# The control points as x + iy: two for a line, three or four for a curve.
Bezier: TypeAlias = Sequence[complex]


def flatten(chain: Sequence[Bezier]) -> Stroke:
    """The polyline through curves that follow one another. Every curve's end is one of its points."""
    controls = np.array([point for curve in chain for point in curve], np.complex128)
    check_coordinates(controls, "a path")
    # Control points overshoot the curve, by at most this factor of 4 for a cubic.
    ends = np.array([chain[0][0], *(curve[-1] for curve in chain)], np.complex128)
    size = max(np.ptp(ends.real), np.ptp(ends.imag), np.ptp(controls.real) / 4, np.ptp(controls.imag) / 4)
    points = [chain[0][0]]
    for curve in chain:
        if len(curve) > 2 and size > 0:
            points += _inner_points(curve, TOLERANCE * float(size))
        points.append(curve[-1])
        limits.POINTS.check(len(points), "a path")
    line = np.array(points, np.complex128)
    line = line[np.r_[True, line[1:] != line[:-1]]]
    return np.column_stack((line.real, line.imag))


def _inner_points(curve: Bezier, tolerance: float) -> list[complex]:
    """Evenly spaced points, as many as Wang's bound on the second differences asks for."""
    degree = len(curve) - 1
    bend = max(abs(a - 2 * b + c) for a, b, c in zip(curve, curve[1:], curve[2:], strict=False))
    steps = int((degree * (degree - 1) * bend / (8 * tolerance)) ** 0.5) + 1 if tolerance else 1
    weighted = [(k, comb(degree, k) * point) for k, point in enumerate(curve)]
    times = (step / steps for step in range(1, steps))
    return [sum(t**k * (1 - t) ** (degree - k) * point for k, point in weighted) for t in times]


class Expansion:
    """Counts elements and points as they are placed, since reuse lets a small file describe very many."""

    def __init__(self) -> None:
        self._elements = self._strokes = self._points = 0

    def add_elements(self, count: int, depth: int) -> None:
        self._elements += count
        limits.ELEMENTS.check(self._elements, "the drawing")
        limits.NESTING.check(depth, "the drawing nests too deeply or contains itself")

    def add_stroke(self, stroke: Stroke) -> Stroke:
        self._strokes += 1
        self._points += len(stroke)
        limits.STROKES.check(self._strokes, "the drawing")
        limits.POINTS.check(self._points, "the drawing")
        return stroke
