"""Resamples a camera's pictures as if seen from straight above the plane, at one scale throughout."""

from collections.abc import Callable

import cv2
import numpy as np

from ..arrays import Bytes, Flags, Floats
from ..errors import InputError
from .camera import CameraModel

GRID_POINTS_PER_SIDE = 33  # The frame is sampled on this grid to choose the view's extent and scale.
# The view ends where the photo is this many times coarser than at its finest, as it is towards a horizon.
MAX_COARSENING = 4
SCALE_PERCENTILE = 75  # The view's pixels per millimetre are this percentile of the photo's.
MAX_PIXEL_COUNT_RATIO = 4  # The view has at most this many times the photo's pixels.
MAX_SIDE_PX = 32_000  # OpenCV's remap takes no more.
STRIP_PIXELS = 1 << 18


class TopView:
    """The plane as seen from straight above, without perspective or lens distortion.

    It is the same way up as the photo. `scale` is its pixels per millimetre, and `size` its (width, height).
    """

    def __init__(self, camera: CameraModel) -> None:
        self.camera, pixels = camera, camera.frame_grid(GRID_POINTS_PER_SIDE)
        places = camera.to_world(pixels)
        across, down = (camera.to_world(pixels + step) - places for step in ((1, 0), (0, 1)))
        density = np.nan_to_num(np.abs(across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]) ** -0.5)
        is_shown = density >= density.max() / MAX_COARSENING
        # Keep the photo's way up: take the rotation nearest to its mean map from pixels to the plane.
        steps = np.stack([across, down], 2)[is_shown] * density[is_shown, None, None]
        left, _, right = np.linalg.svd(steps.mean(0))
        turn = left @ right
        upright = places[is_shown] @ turn
        corner, extent = upright.min(0), np.ptp(upright, axis=0)
        largest = np.sqrt(MAX_PIXEL_COUNT_RATIO * np.prod(camera.image_size) / extent.prod())
        self.scale = float(
            min(np.percentile(density[is_shown], SCALE_PERCENTILE), largest, MAX_SIDE_PX / extent.max())
        )
        width, height = np.ceil(extent * self.scale).astype(int).tolist()
        self.size = width, height
        self._to_world: Floats = np.column_stack([turn / self.scale, turn @ corner])
        self._maps: dict[int, Floats] = {}  # Cached results of `_map`, by the first row of their strip.

    def of(self, photo: Bytes, checkpoint: Callable[[], None] = lambda: None) -> Bytes:
        """The top view of a photo. Outside the photo its border is repeated, so that no false edge appears.

        `checkpoint` is called before each strip of the work, and may raise to cancel it.
        """
        if photo.shape[1::-1] != self.camera.image_size:
            sizes = (*photo.shape[1::-1], *self.camera.image_size)
            raise InputError("plane: the image is {}x{} pixels, but was calibrated at {}x{}".format(*sizes))
        (width, height), photo = self.size, np.ascontiguousarray(photo)
        view, step = np.empty((height, width, *photo.shape[2:]), np.uint8), max(STRIP_PIXELS // width, 1)
        for top in range(0, height, step):
            checkpoint()
            strip = view[top : top + step]
            if top not in self._maps:
                self._maps[top] = self._map(top, len(strip))
            cv2.remap(photo, self._maps[top], None, cv2.INTER_LINEAR, strip, cv2.BORDER_REPLICATE)
        return view

    def of_mask(self, mask: Flags, checkpoint: Callable[[], None] = lambda: None) -> Flags:
        """The top view of a boolean mask of the photo."""
        return self.of(mask * np.uint8(255), checkpoint) > 127

    def to_world(self, points: Floats) -> Floats:
        """Convert (n, 2) pixels of the top view to millimetres."""
        return np.asarray(points @ self._to_world[:, :2].T + self._to_world[:, 2])

    def to_photo(self, points: Floats) -> Floats:
        """Convert (n, 2) pixels of the top view to pixels of the photo."""
        return self.camera.to_image(self.to_world(points))

    def from_photo(self, pixels: Floats) -> Floats:
        """Convert (n, 2) pixels of the photo to pixels of the top view."""
        return np.asarray(
            (self.camera.to_world(pixels) - self._to_world[:, 2]) @ self._to_world[:, :2] * self.scale**2
        )

    def _map(self, top: int, rows: int) -> Floats:
        """Where in the photo each pixel of a strip lies."""
        # OpenCV counts pixels from their centres, and wants the map from rays to the view.
        camera = self.camera
        centred = np.vstack([self._to_world, (0, 0, 1)]) @ [[1, 0, 0.5], [0, 1, top + 0.5], [0, 0, 1]]
        from_rays = np.linalg.inv(camera.rays @ centred)
        return cv2.initUndistortRectifyMap(
            camera.matrix, camera.distortion, from_rays, np.eye(3), (self.size[0], rows), cv2.CV_32FC2
        )[0]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.camera,)
