"""One model in one photo: what every step of its search needs."""

import numpy as np

from ...arrays import Floats, Ints
from ...backends.structs import EdgeFits
from .model import ExactModel
from .pose_grid import Reach
from .pyramids import Pyramids
from .settings import FitOptions


class Fitter:
    """`ink` is what `line_art.ink_of` says of the photo; `weak` asks also for fits that cannot be sure."""

    def __init__(self, model: ExactModel, reach: Reach, photo: Pyramids, ink: int, weak: bool) -> None:
        self.model, self.reach, self.photo, self.weak = model, reach, photo, weak
        self.kernels, self.threads = photo.kernels, photo.threads
        inverted = model.kind == "lines" and ink < 0
        self.pyramid, self.ink = photo.pyramid(model.colour, inverted), -ink if inverted else ink

    def fit(self, starts: Floats, options: FitOptions | None = None) -> EdgeFits:
        """Refines the starts down the pyramid."""
        fits: EdgeFits = self.kernels.fit_edges(
            self.model.edges,
            self.pyramid,
            starts,
            self.reach.freedom,
            options or self.reach.fit_options,
            self.threads,
        )
        return fits

    def nearest_levels(self, whole_numbers: Floats) -> Ints:
        """Of those that the pyramid has."""
        levels: Ints = np.minimum(np.maximum(whole_numbers, 0), self.photo.coarsest).astype(int)
        return levels
