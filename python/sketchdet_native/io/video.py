"""The frames of a video file, decoded by OpenCV's FFmpeg."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..arrays import Bytes
from ..errors import InputError
from . import limits
from .files import open_input

if TYPE_CHECKING:
    import cv2

VIDEO_SUFFIXES = frozenset(
    {
        ".mp4",
        ".m4v",
        ".mov",
        ".avi",
        ".mkv",
        ".webm",
        ".mpg",
        ".mpeg",
        ".mts",
        ".m2ts",
        ".wmv",
        ".flv",
        ".3gp",
    }
)
# Many containers give only an estimate of their length, so a video this close to it counts as whole.
WHOLE_SHARE = 0.9
# These count their frames. The others give the length of their longest track, which may be the sound.
COUNTING_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".3gp", ".avi"})
SOUND_OVERHANG_S = 2.0


def frames(path: str, every: int = 1) -> Iterator[tuple[int, float, Bytes]]:
    """Each frame's number from 0, time in seconds and upright RGB pixels. Raises if it is cut off."""
    import cv2

    open_input(path).close()
    absolute = str(Path(path).absolute())  # FFmpeg would read a name such as "rtp:1.mp4" as an address.
    if not absolute.isprintable():
        raise InputError(f"{path}: a video's path must be printable Unicode; rename it")
    video = cv2.VideoCapture(absolute, cv2.CAP_FFMPEG)
    try:
        if not video.isOpened():
            raise InputError(f"{path}: not a video in a known format, or cut off")
        limits.PIXELS.check(video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT), path)
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        count, time = 0, 0.0
        while video.grab():
            time = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if count % every == 0:
                is_read, pixels = video.retrieve()
                if not is_read:
                    raise InputError(f"{path}: frame {count} cannot be decoded")
                yield count, time, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)  # type: ignore[misc]
            count += 1
        _check_whole(video, count, time, path)
    finally:
        video.release()


def _check_whole(video: "cv2.VideoCapture", count: int, last_time: float, path: str) -> None:
    import cv2

    if count == 0:
        raise InputError(f"{path}: has no frame that can be decoded")
    declared, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
    reached = max(count, last_time * rate + 1)  # At a variable frame rate, the time says more than the count.
    slack = 1 if Path(path).suffix.lower() in COUNTING_SUFFIXES else SOUND_OVERHANG_S * rate
    if reached + slack < WHOLE_SHARE * declared:
        raise InputError(f"{path}: seems cut off, as it ends after {count} of about {declared:.0f} frames")
