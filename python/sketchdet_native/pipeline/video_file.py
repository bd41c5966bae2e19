"""The drawn images of a run as one H.264 video, in sRGB. Needs the `video` extra."""

from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from PIL import Image, ImageOps

from ..arrays import Bytes
from ..io.output import MARK, OWN_PICTURE, write_atomically, writing
from .outputs import VIDEO_FORMATS

STILL_S = 1 / 25  # How long an image is shown if it has no time of its own.
TICK_S = Fraction(1, 90_000)
ENCODER_OPTIONS = {"crf": "20", "preset": "veryfast", "bf": "0"}
BT601_MATRIX = 6  # Its number in ITU-T H.273. Readers that ignore the tags mostly assume this one.


class VideoFile:
    """Writes a video of the first image's size. Frames keep their times. The file appears at `finish`."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self._path, self._draft = path, cleanup.enter_context(ExitStack())
        self._first: Bytes | None = None
        self._stream: av.VideoStream | None = None
        self._last_time: float | None = None
        self._clock, self._step, self._last_tick = 0.0, STILL_S, -1

    def add(self, picture: Bytes, time: float | None) -> None:
        """`time` is in seconds within the picture's own video."""
        last, self._last_time = self._last_time, time
        if self._first is None:
            self._first = picture  # It is held back until the second picture gives the frame rate.
            return
        if time is not None and last is not None and time > last:
            self._step = time - last
        stream = self._stream or self._start(self._first)
        self._clock += self._step
        self._encode(stream, picture)

    def finish(self) -> None:
        if self._first is not None:
            stream = self._stream or self._start(self._first)
            with writing(self._path):
                self._container.mux(stream.encode(None))
                self._container.close()
            self._draft.close()

    def _start(self, first: Bytes) -> av.VideoStream:
        file = self._draft.enter_context(write_atomically(self._path, OWN_PICTURE))
        file_format = VIDEO_FORMATS[self._path.suffix.lower()]
        self._container = av.open(file, "w", format=file_format)
        self._draft.callback(self._abandon)
        self._container.metadata["comment"] = MARK
        rate = Fraction(min(max(1 / self._step, 0.01), 1000)).limit_denominator(1001)
        stream = self._stream = self._container.add_stream("h264", rate, ENCODER_OPTIONS)
        # Colour is stored at half the resolution, so both sides must be even.
        codec = stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in first.shape[:2])
        codec.pix_fmt = "yuv420p"
        # Without these tags, a player guesses the colours from the size.
        codec.colorspace, codec.color_range = BT601_MATRIX, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.IEC61966_2_1
        # AVI stores an entry for every tick, so there a tick is one frame.
        self._tick = 1 / rate if file_format == "avi" else TICK_S
        codec.time_base = self._tick
        self._encode(stream, first)
        return stream

    def _abandon(self) -> None:
        with suppress(OSError, av.FFmpegError):
            self._container.close()

    def _encode(self, stream: av.VideoStream, picture: Bytes) -> None:
        height, width = stream.codec_context.height, stream.codec_context.width
        if picture.shape[:2] != (height, width):
            spare = np.subtract((height, width), picture.shape[:2])
            if spare.min() >= 0 and spare.max() <= 1:
                picture = np.pad(picture, ((0, spare[0]), (0, spare[1]), (0, 0)), "edge")
            else:
                picture = np.asarray(ImageOps.pad(Image.fromarray(picture), (width, height)))
        frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(
            format="yuv420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG
        )
        self._last_tick = max(round(self._clock / self._tick), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, self._tick
        with writing(self._path):
            self._container.mux(stream.encode(frame))
