"""The frames of a video file. Needs the `video` extra."""

from collections import deque
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from ..arrays import Bytes
from ..errors import InputError, install_advice
from . import limits
from .files import blame, open_input
from .orientation import AS_STORED, STEPS, shown
from .photo import read_photo
from .video_framing import stops_inside_a_record

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer
    from av.video.reformatter import VideoReformatter

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv", ".flv"}
    | {".mpg", ".mpeg", ".mts", ".m2ts"}
)
# FFmpeg knows more, but some of those, such as playlists, open other files and addresses.
DEMUXERS = "mov,avi,matroska,asf,flv,mpeg,mpegts,mpegvideo,m4v,h264,hevc,mjpeg,gif"
DEEPEST_DISPLAY_BITS = 10  # Video of up to so many bits is made for a screen, and uses all its range.
UNKNOWN_AVI_LENGTH = 2**30  # What FFmpeg writes as the count of frames when it cannot go back to the header.
REORDERED_FRAMES = 4  # The last frame in the file may be shown this many before the end.


class Frame(NamedTuple):
    """Its number from 0, its time in seconds since the first frame, and its RGB pixels as they are shown."""

    number: int
    time: float
    pixels: Bytes
    orientation: int = AS_STORED


def check_video_extra(name: object) -> None:
    if find_spec("av") is None:
        raise InputError(f"{name}: video needs an extra: {install_advice('video')}")


def frames(path: str, every: int = 1) -> Iterator[Frame]:
    """Every `every`th frame, as a player shows it. Raises at the end if any is lost."""
    check_video_extra(path)
    import av
    from av.video.reformatter import VideoReformatter

    options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}
    with (
        open_input(path) as file,
        blame(path, "not a video in a known format, or cut off"),
        av.open(file, "r", container_options=options) as container,
    ):
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise InputError(f"{path}: holds no video track")
        limits.PIXELS.check(stream.codec_context.width * stream.codec_context.height, path)
        stream.codec_context.thread_type = "AUTO"
        converter, first_time, orientation = VideoReformatter(), 0.0, AS_STORED
        for number, (frame, seconds) in enumerate(_decoded(file, container, stream, path)):
            if number == 0:
                first_time, orientation = seconds, _orientation(frame)
            if number % every == 0:
                # Pixels that are not square are made so, by changing the width.
                width = max(round(frame.width * (stream.sample_aspect_ratio or 1)), 1)
                limits.PIXELS.check(max(width, frame.width) * frame.height, path)
                pixels = _rgb(frame, width, converter, path)
                yield Frame(
                    number,
                    seconds - first_time,
                    np.ascontiguousarray(shown(pixels, orientation)),
                    orientation,
                )


def _rgb(frame: "VideoFrame", width: int, converter: "VideoReformatter", path: str) -> Bytes:
    """Deep values are stretched as a picture's are, since a 10-bit sensor fills little of 16 bits."""
    resizing: dict[str, Any] = {} if width == frame.width else {"width": width, "interpolation": "BICUBIC"}
    if frame.format.components[0].bits <= DEEPEST_DISPLAY_BITS:
        return np.asarray(converter.reformat(frame, format="rgb24", **resizing).to_ndarray(), np.uint8)
    # All such values may lie below the black of the television range, which would clip them.
    deep = converter.reformat(frame, format="rgb48le", src_color_range="JPEG", **resizing)
    return read_photo(deep.to_ndarray(), name=path)


def _decoded(
    file: BinaryIO, container: "InputContainer", video: "VideoStream", path: str
) -> Iterator[tuple["VideoFrame", float]]:
    """Frames with their times. All tracks are read, as a file's stated length is that of its longest."""
    from av import FFmpegError

    # AVI times its packets only, in the order of decoding. The kth frame is shown at the kth of those times.
    slots: deque[float] | None = deque() if container.format.name == "avi" else None
    period = 1 / float(video.guessed_rate or 25)
    decoded, seconds, is_damaged, ends_in_half_a_packet = 0, -period, False, False
    reached, last_slot, last_frame_s = 0.0, 0.0, period
    patched: deque[bool] = deque(maxlen=REORDERED_FRAMES)  # Whether the decoder made up a part of each.
    for packet in container.demux():
        if packet.size:
            ends_in_half_a_packet = packet.is_corrupt
        stamp = packet.dts if slots is not None or packet.pts is None else packet.pts
        start = None if stamp is None else float(stamp * packet.time_base)
        if start is not None:
            length = float((packet.duration or 0) * packet.time_base)
            reached = max(reached, start + length)
            if packet.stream is video and slots is not None:
                last_frame_s, last_slot = max(period, start - last_slot), start
                slots.append(start)
        if packet.stream is not video:
            continue
        try:
            pictures = video.decode(packet)
        except FFmpegError:
            is_damaged |= decoded > 0  # A recording may well start between two key frames.
            continue
        for picture in pictures:
            own = slots.popleft() if slots else picture.time
            seconds = seconds + period if own is None else own
            decoded += 1
            patched.append(picture.is_corrupt)
            yield picture, seconds
    if decoded == 0:
        raise InputError(f"{path}: has no frame that can be decoded")
    # A container need not say how long its last frame is shown, so that much may be missing.
    if (
        ends_in_half_a_packet
        or any(patched)
        or _lacks_its_end(container, video, reached + 1.5 * last_frame_s)
        or stops_inside_a_record(file, container.format.name)
    ):
        raise InputError(f"{path}: seems cut off, as it ends after {decoded} frames, at {seconds:.2f} s")
    if is_damaged:
        raise InputError(f"{path}: is damaged, and only {decoded} of its frames can be decoded")


def _lacks_its_end(container: "InputContainer", video: "VideoStream", reached_s: float) -> bool:
    """Whether the file's header promises more than it holds. A length that FFmpeg estimates is no promise."""
    from av import time_base

    size = container.size
    if size and any(entry.pos + entry.size > size for entry in video.index_entries[-1:]):
        return True
    if container.format.name == "avi":
        return video.frames < UNKNOWN_AVI_LENGTH and video.frames * float(video.time_base or 0) > reached_s
    # FFmpeg gives each track a length when it estimates, or when it has an index, which was checked above.
    is_stated = video.duration is None
    return is_stated and (container.duration or 0) / time_base > reached_s


def _orientation(frame: "VideoFrame") -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return AS_STORED
    # Row 0 is where the stored x axis points on the screen, and row 1 where the y axis does.
    axes = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
    swaps = abs(axes[0, 1]) > abs(axes[0, 0])
    flips = np.diag(axes[::-1] if swaps else axes) < 0
    return next(orientation for orientation, steps in STEPS.items() if steps == (swaps, *flips))
