"""The contours that a rigid detection reports."""

from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints, product
from ...sketch import Sketch
from ...sketch.example.chains import edge_contours
from ...sketch.example.edges import finest_edges
from ...sketch.polyline import arc_lengths, points_at
from ..shape_fit import Span

CONTOUR_STEP = 0.01  # Of the diagonal: the longest step between the points of a reported contour.
BLOCK = 2048  # Of points, when each seeks its nearest sample.


class Outline:
    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self._nearest: dict[bytes, Ints] = {}

    @cached_property
    def contours(self) -> tuple[Floats, list[Span]]:
        """The points of all contours in the sketch's coordinates, and where each contour starts and ends."""
        contours, example = self.sketch.contours, self.sketch.example
        shift = np.zeros(2)
        if example and example.kind == "object" and example.mask is None:
            contours, shift = (
                tuple(edge_contours(finest_edges(example))),
                np.array(example.corner),
            )
        paths, spans, first, step = [], [], 0, CONTOUR_STEP * self.sketch.diagonal
        for contour in contours:
            along = arc_lengths(contour.path)
            path = contour.path
            if np.diff(along).max() > step:
                path = points_at(path, along, np.union1d(along, np.arange(0, along[-1], step)))
            paths.append(path[:-1] if contour.closed else path)
            spans.append((first, first + len(paths[-1]), contour.closed))
            first += len(paths[-1])
        return np.concatenate(paths) + shift, spans

    def nearest(self, samples: Floats) -> Ints:
        """For each point of the outline, the nearest of the points at which a fit was judged."""
        key = samples[:4].tobytes()
        if key not in self._nearest:
            points, middle = self.contours[0], samples.mean(axis=0)
            centred = samples - middle
            offsets = (centred**2).sum(axis=1) / 2
            self._nearest[key] = np.concatenate(
                [
                    (offsets - product(points[k : k + BLOCK] - middle, centred.T)).argmin(axis=1)
                    for k in range(0, len(points), BLOCK)
                ]
            )
        return self._nearest[key]
