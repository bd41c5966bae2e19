"""The frames of a live camera."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from ..errors import InputError, OptionError
from .video import Frame

# A camera drops frames as it starts, and on a busy bus. It counts as lost after this many failures in a row.
MAX_FAILED_READS = 10
PAUSE_AFTER_FAILURE_S = 0.1
MAX_SIDE_PX = 65_535


@dataclass(frozen=True)
class Camera:
    """A live camera, as an input for `Detector.detect_many` or `pipeline.run`.

    It gives frames until the run is stopped.

    number: OpenCV's number for the camera, from 0.
    size: the (width, height) in pixels to ask for. The default is the size at which the detector's plane was
        calibrated, or without a plane the camera's default.
    """

    number: int
    size: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        size = self.size
        if size is not None and not (
            np.shape(size) == (2,) and all(side in range(1, MAX_SIDE_PX + 1) for side in size)
        ):
            raise OptionError(f"size: expected a camera's width and height in pixels, got {size!r}")

    def __str__(self) -> str:
        return f"camera {self.number}"

    def frames(self, every: int = 1) -> Iterator[Frame]:
        """Every `every`th frame, without end. Raises `InputError` if the camera is absent or is lost."""
        import cv2

        capture = cv2.VideoCapture(self.number)
        try:
            if not capture.isOpened():
                raise InputError(f"{self}: cannot be opened; it may be absent, in use or not permitted")
            if self.size is not None:
                capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.size[0])
                capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.size[1])
            start = None
            for number in count():
                pixels, now = self._read(capture, number), time.monotonic()
                # A driver silently takes the nearest size that it supports.
                if self.size is not None and pixels.shape[1::-1] != tuple(self.size):
                    sizes = *pixels.shape[1::-1], *self.size
                    raise InputError("{}: gives {}x{} pixels when asked for {}x{}".format(self, *sizes))
                start = now if start is None else start
                if number % every == 0:
                    yield Frame(number, now - start, np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)))
        finally:
            capture.release()

    def _read(self, capture: Any, number: int) -> Any:
        for _ in range(MAX_FAILED_READS):
            is_read, pixels = capture.read()
            if is_read:
                return pixels
            time.sleep(PAUSE_AFTER_FAILURE_S)
        raise InputError(f"{self}: gives no picture after {number} frames")
