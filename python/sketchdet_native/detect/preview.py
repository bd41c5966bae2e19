"""The picture that a notebook shows of detections."""

import io
import sys

import cv2
import numpy as np

from ..arrays import Bytes
from .results import Detections

SIDE_PX = 512
BACKGROUND_GREY = 96


class Preview:
    """Draws detections as a PNG, on a thumbnail of the photo.

    The thumbnail is made only in a notebook, to save time elsewhere. Without it the background is grey.
    """

    def __init__(self, photo: Bytes) -> None:
        shrink = min(SIDE_PX / max(photo.shape[:2]), 1)
        self._size = max(round(photo.shape[1] * shrink), 1), max(round(photo.shape[0] * shrink), 1)
        is_notebook = "ipykernel" in sys.modules
        self._thumbnail = cv2.resize(photo, self._size, interpolation=cv2.INTER_AREA) if is_notebook else None

    def __call__(self, found: Detections) -> bytes:
        from PIL import Image

        from .draw import draw

        ground = (
            np.full(self._size[::-1], BACKGROUND_GREY, np.uint8)
            if self._thumbnail is None
            else self._thumbnail
        )
        picture = draw(ground, found.resized(self._size), differences=True)
        Image.fromarray(picture).save(coded := io.BytesIO(), "PNG")
        return coded.getvalue()
