"""A camera's pictures as seen from straight above the plane, where a millimetre is the same everywhere."""

import cv2
import numpy as np

from ..arrays import Bytes, Floats
from .camera import CameraModel

GRID = 33
# The view ends where the photo is this many times coarser than at its finest, as it is towards a horizon.
MOST_COARSENING = 4
MOST_GROWTH = 4  # Of the number of pixels.
LONGEST_SIDE_PX = 32_000  # OpenCV's remap takes no more.


class TopView:
    """It is upright as the photo is, and has `scale` pixels to the millimetre.

    `to_world` is the 2x3 matrix from its pixels to millimetres.
    """

    def __init__(self, camera: CameraModel) -> None:
        self._camera, pixels = camera, camera.frame_grid(GRID)
        places = camera.to_world(pixels)
        across, down = (camera.to_world(pixels + step) - places for step in ((1, 0), (0, 1)))
        density = np.nan_to_num(np.abs(across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]) ** -0.5)
        is_shown = density >= density.max() / MOST_COARSENING
        # The turn that is nearest to the photo's own map from pixels to the plane.
        steps = np.stack([across, down], 2)[is_shown] * density[is_shown, None, None]
        left, _, right = np.linalg.svd(steps.mean(0))
        turn = left @ right
        upright = places[is_shown] @ turn
        corner, extent = upright.min(0), np.ptp(upright, axis=0)
        largest = np.sqrt(MOST_GROWTH * np.prod(camera.image_size) / extent.prod())
        self.scale = float(min(np.percentile(density[is_shown], 75), largest, LONGEST_SIDE_PX / extent.max()))
        width, height = np.ceil(extent * self.scale).astype(int).tolist()
        self.size = width, height
        self.to_world: Floats = np.column_stack([turn / self.scale, turn @ corner])
        # OpenCV counts pixels from their centres, and wants the map from rays to the view.
        centred = np.vstack([self.to_world, (0, 0, 1)]) @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
        self._map = cv2.initUndistortRectifyMap(
            camera.matrix,
            camera.distortion,
            np.linalg.inv(camera.rays @ centred),
            np.eye(3),
            self.size,
            cv2.CV_32FC2,
        )[0]

    def of(self, photo: Bytes) -> Bytes:
        """Past the photo's frame its last pixels go on, so that the frame is no edge."""
        view = cv2.remap(photo, self._map, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(view, np.uint8)

    def to_photo(self, points: Floats) -> Floats:
        return self._camera.to_image(points @ self.to_world[:, :2].T + self.to_world[:, 2])
