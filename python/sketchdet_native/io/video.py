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
# The container formats that are read. FFmpeg knows more, but some of those, such as playlists, open other
# files and network addresses.
DEMUXERS = "mov,avi,matroska,asf,flv,mpeg,mpegts,mpegvideo,m4v,h264,hevc,mjpeg,gif"
MAX_DISPLAY_BITS = 10  # Video of up to this bit depth is made for a screen, so it is not stretched.
UNKNOWN_AVI_LENGTH = 2**30  # What FFmpeg writes as the count of frames when it cannot go back to the header.
MAX_REORDERED_FRAMES = 4  # The last frame that is stored may be shown this many frames before the end.


class Frame(NamedTuple):
    """One frame of a video or camera.

    `number` counts from 0, `time` is in seconds since the first frame, and `pixels` are RGB, as a player
    shows them. `orientation` is the turn that was applied to them, by EXIF's numbers.
    """

    number: int
    time: float
    pixels: Bytes
    orientation: int = AS_STORED


def check_video_extra(name: object) -> None:
    if find_spec("av") is None:
        raise InputError(f"{name}: video needs an extra: {install_advice('video')}")


def frames(path: str, every: int = 1) -> Iterator[Frame]:
    """Every `every`th frame, as a player shows it.

    A file that is cut off or damaged gives the frames that it has, and then raises `InputError`.
    """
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
    """The frame as 8-bit RGB. Deeper values are stretched, since a 10-bit sensor fills little of 16 bits."""
    resizing: dict[str, Any] = {} if width == frame.width else {"width": width, "interpolation": "BICUBIC"}
    if frame.format.components[0].bits <= MAX_DISPLAY_BITS:
        return np.asarray(converter.reformat(frame, format="rgb24", **resizing).to_ndarray(), np.uint8)
    # Read as full range: all values may lie below the black level of the television range, and be clipped.
    deep = converter.reformat(frame, format="rgb48le", src_color_range="JPEG", **resizing)
    return read_photo(deep.to_ndarray(), name=path)


def _decoded(
    file: BinaryIO, container: "InputContainer", video: "VideoStream", path: str
) -> Iterator[tuple["VideoFrame", float]]:
    """Decoded frames with their times in seconds. Raises `InputError` at the end if frames were lost.

    The packets of all tracks are read, because the length that a file states is that of its longest track.
    """
    from av import FFmpegError

    # AVI has times only for packets, in decoding order. The kth frame shown gets the kth of those times.
    slots: deque[float] | None = deque() if container.format.name == "avi" else None
    period = 1 / float(video.guessed_rate or 25)
    decoded, seconds, is_damaged, ends_in_half_a_packet = 0, -period, False, False
    reached, last_slot, last_frame_s = 0.0, 0.0, period
    # For each of the last frames, whether the decoder had to fill in a missing part.
    patched: deque[bool] = deque(maxlen=MAX_REORDERED_FRAMES)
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
            # Errors at the start are normal: a recording may begin between key frames.
            is_damaged |= decoded > 0
            continue
        for picture in pictures:
            stated_s = slots.popleft() if slots else picture.time
            seconds = seconds + period if stated_s is None else stated_s
            decoded += 1
            patched.append(picture.is_corrupt)
            yield picture, seconds
    if decoded == 0:
        raise InputError(f"{path}: has no frame that can be decoded")
    # A container need not state how long its last frame lasts, so allow for that before calling it cut off.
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
    # If the track has a duration, FFmpeg either estimated it or took it from the index, which was checked
    # above. Otherwise the container's duration comes from the header.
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
