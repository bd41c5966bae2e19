"""Judges the objects that one sketch finds. Whatever cannot be compared is a difference too."""

import math
import threading
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats
from ..exact.looks import PEN_PX
from ..results import Difference, HeatMap, Inspection, through
from .departure import Departure, UncheckedError, differences_of, moved
from .drawing import compare_lines, compare_solid, place
from .examples import Examples
from .pixels import BLOCK_PX
from .pose import cut_off, size_doubts

if TYPE_CHECKING:
    from ..exact.match import ExactFit
    from ..exact.teach import Taught

MIN_HEAT_UNIT = 1e-6  # A heat map is in tolerances. A smaller one would overflow its 32-bit floats.


def _unchecked(box: Floats, reason: str, strength: float = math.inf) -> Difference:
    x0, y0, x1, y1 = box.tolist()
    return Difference((x0, y0, x1, y1), "unchecked", strength, (x1 - x0) * (y1 - y0), reason)


class Inspector:
    """The variation is learned when the first part is judged, so a detector that only locates skips it."""

    def __init__(self, taught: "Taught") -> None:
        self._taught, self._lock = taught, threading.Lock()
        self._examples: Examples | None = None

    @property
    def examples(self) -> Examples:
        with self._lock:
            if self._examples is None:
                assert self._taught.sketch.example is not None
                self._examples = Examples(self._taught, self._taught.sketch.example)
            return self._examples

    def inspect(self, fit: "ExactFit") -> Inspection:
        """Boxes are in the pixels of the fit's cut-out, which is the piece of the photo around the part."""
        taught, homography = self._taught, fit.in_cut_out
        hull = through(homography, fit.model.hull * fit.model.unit + fit.model.centre)
        box = np.r_[hull.min(axis=0), hull.max(axis=0)]
        found, heat, anomaly = [], [], 0.0
        try:
            for departure in self._departures(fit):
                differences, strengths = differences_of(departure, taught.tolerance)
                found += differences
                anomaly = max(anomaly, float(strengths.max()))
                to_sketch = np.linalg.inv(homography) @ departure.to_photo @ moved(0, 0, BLOCK_PX)
                heat.append(HeatMap(strengths / np.float32(max(taught.tolerance, MIN_HEAT_UNIT)), to_sketch))
        except UncheckedError as error:
            found.append(_unchecked(box, str(error)))
        needed = through(homography, self.examples.needed) if fit.model.kind == "shown" else hull
        if (beyond := cut_off(needed, fit.cut_out.pixels.shape)) is not None:
            found.append(_unchecked(beyond, "the frame cuts the part"))
        for strength, reason in size_doubts(
            fit._replace(zoom=1).matrix, taught.poses, taught.sketch.diagonal
        ):
            anomaly = max(anomaly, strength)
            found += [_unchecked(box, reason, strength)] if strength > taught.tolerance else []
        anomaly = max([anomaly, *(difference.strength for difference in found)])
        return Inspection(anomaly, sorted(found, key=lambda difference: -difference.area), heat)

    def _departures(self, fit: "ExactFit") -> list[Departure]:
        photo, homography, residual_px = fit.cut_out.pixels, fit.in_cut_out, fit.residual / fit.zoom
        if math.isnan(fit.clutter):
            raise UncheckedError("only the edge map shows the part, and the photo does not")
        if fit.model.kind == "shown":
            return self.examples.compare(photo, homography, residual_px, fit.colour_order)
        placed = place(self._taught.sketch.contours, homography, photo, residual_px)
        if fit.model.kind == "solid":
            return [compare_solid(placed, self._taught.kernels)]
        return [compare_lines(placed, max(PEN_PX * fit.pixel_px + 2 * fit.spread, 1), self._taught.kernels)]
