"""The eight ways to turn and mirror a file's stored pixels for display, by EXIF's numbers."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats

# The order of a picture's colours. "rgb": it was read from a file. "array": it came as an array, so only the
# user knows whether it is RGB or BGR. "unknown": it is an example from a detector file of format 2.
Channels: TypeAlias = Literal["rgb", "array", "unknown"]
AS_STORED = 1  # The orientation that changes nothing.
# For each orientation: whether x and y swap, whether the picture is then flipped left to right, and whether
# it is flipped top to bottom.
STEPS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
INVERSE = {6: 8, 8: 6}  # Every other orientation is its own inverse.


def shown(stored: NDArray[Any], orientation: int) -> NDArray[Any]:
    """A view of the stored pixels, turned and mirrored as a viewer shows them under this orientation."""
    swaps, flips_x, flips_y = STEPS[orientation]
    pixels = stored.swapaxes(0, 1) if swaps else stored
    return pixels[:: -1 if flips_y else 1, :: -1 if flips_x else 1]


class Oriented(NamedTuple):
    """Pixels as a viewer shows them, and the EXIF orientation that was applied: None for an array."""

    pixels: NDArray[Any]
    orientation: int | None
    channels: Channels = "rgb"

    def under(self, orientation: int | None) -> NDArray[Any]:
        """The pixels as they would be shown if the file had this orientation. None changes nothing."""
        pixels = self.pixels
        for turn in self._turns(orientation):
            pixels = shown(pixels, turn)
        return pixels

    def points_under(self, orientation: int | None, points: Floats) -> Floats:
        """Where (n, 2) places in `pixels` lie in `under(orientation)`."""
        size = np.array(self.pixels.shape[1::-1])
        for turn in self._turns(orientation):
            swaps, *flips = STEPS[turn]
            points, size = (points[:, ::-1], size[::-1]) if swaps else (points, size)
            points = np.where(flips, size - points, points)
        return points

    def _turns(self, wanted: int | None) -> tuple[int, ...]:
        """The orientations to apply in turn: one that undoes the file's, and then the wanted one."""
        if wanted is None or self.orientation is None or wanted == self.orientation:
            return ()
        return INVERSE.get(self.orientation, self.orientation), wanted
