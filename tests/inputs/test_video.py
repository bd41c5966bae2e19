import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from sketchdet_native import InputError
from sketchdet_native.io.photo import read_photo
from sketchdet_native.io.video import frames

COUNT, RATE = 50, 25
CODECS = {"avi": "h264", "mp4": "h264", "mkv": "h264", "flv": "h264", "mts": "h264", "mpg": "mpeg2video"}
CODECS |= {"m2ts": "mpeg2video", "mpeg": "mpeg1video", "wmv": "wmv2"}


def picture(number):
    """Noise, so that each frame takes its share of the file, with a bright corner at the top left."""
    pixels = np.random.default_rng(number).integers(0, 120, (48, 64, 3), np.uint8)
    pixels[:16, :16] = 255
    return pixels


def write(path, *, first=0, sound_s=0, ticks=range(COUNT)):
    """With B-frames. An MP4 has its index at the start, so that it still opens when it is cut."""
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    b_frames = {} if path.suffix == ".wmv" else {"bf": "2", "b_strategy": "0"}
    with av.open(str(path), "w", options=options) as file:
        video = file.add_stream(CODECS[path.suffix[1:]], RATE, b_frames)
        video.codec_context.width, video.codec_context.height = 64, 48
        sound = file.add_stream("mp3", 44100, layout="mono") if sound_s else None
        for number, tick in enumerate(ticks):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = first + tick, Fraction(1, RATE)
            file.mux(video.encode(frame))
        file.mux(video.encode(None))
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 44100 * sound_s), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 44100, 0
            file.mux(sound.encode(silence) + sound.encode(None))
    return str(path)


def times(path):
    return [frame.time for frame in frames(path)]


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("variant", [{}, {"first": 500}, {"sound_s": 9}], ids=str)
def test_a_whole_file_gives_every_frame_at_its_time(tmp_path, suffix, variant):
    if suffix == "avi" and "first" in variant:
        variant = {"first": 1}  # AVI has no starting time.
    found = times(write(tmp_path / f"a.{suffix}", **variant))
    assert len(found) == COUNT
    assert np.diff(found)[1:] == pytest.approx(1 / RATE, abs=0.002)
    assert found[0] == 0


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_variable_frame_rate_is_followed(tmp_path, suffix):
    ticks = [0, 1, 2, 30, 31, 90]
    assert times(write(tmp_path / f"a.{suffix}", ticks=ticks)) == pytest.approx(np.divide(ticks, RATE))


def test_a_file_that_was_trimmed_without_encoding_is_whole(tmp_path):
    """Its first frames lie before time 0, and only serve to decode the others."""
    assert times(write(tmp_path / "a.mp4", first=-30)) == pytest.approx(np.arange(20) / RATE)


@pytest.mark.parametrize("suffix", ["avi", "mp4", "mkv", "flv"])
@pytest.mark.parametrize("lost", [1, 4, 25])
@pytest.mark.parametrize("into_packet", [0, 20])
def test_lost_frames_are_reported_after_the_others(tmp_path, suffix, lost, into_packet):
    path = Path(write(tmp_path / f"a.{suffix}"))
    with av.open(str(path)) as file:
        starts = [packet.pos for packet in file.demux() if packet.size]
    if suffix != "mp4" and lost == 1:
        lost = 3  # These state a length in time, and the last packets are B-frames from before its end.
    path.write_bytes(path.read_bytes()[: starts[-lost] + into_packet])
    found = []
    with pytest.raises(InputError, match=rf"a\.{suffix}: seems cut off"):
        found.extend(frames(str(path)))
    assert COUNT - lost - 3 <= len(found) <= COUNT - lost + 1


@pytest.mark.parametrize("suffix", ["mpg", "mpeg", "mts", "m2ts", "wmv"])
@pytest.mark.parametrize("sound_s", [0, 2])
def test_a_cut_anywhere_is_reported_though_no_length_is_stated(tmp_path, suffix, sound_s):
    path = Path(write(tmp_path / f"a.{suffix}", sound_s=sound_s))
    whole = path.read_bytes()
    for share in np.linspace(0.3, 0.97, 12):
        path.write_bytes(whole[: int(share * len(whole)) | 1])
        with pytest.raises(InputError, match="seems cut off"):
            times(str(path))


def test_a_file_cut_between_two_packs_is_detected_by_its_incomplete_frame(tmp_path):
    path = Path(write(tmp_path / "a.mpg"))
    path.write_bytes(path.read_bytes()[: 5 * 2048])
    with pytest.raises(InputError, match="seems cut off"):
        times(str(path))


def test_tags_that_are_not_unicode_do_no_harm(tmp_path):
    path = Path(write(tmp_path / "a.avi"))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xff\xfe\xe9"))
    assert len(times(str(path))) == COUNT


@pytest.mark.parametrize(
    "axes",
    [(x, 0, 0, y) for x in (1, -1) for y in (1, -1)] + [(0, x, y, 0) for x in (1, -1) for y in (1, -1)],
)
def test_frames_are_turned_and_mirrored_as_the_header_says(tmp_path, axes):
    """In ISO 14496-12, the stored point (p, q) is shown at (a p + c q, b p + d q)."""
    a, b, c, d = axes
    data = bytearray(Path(write(tmp_path / "a.mp4", ticks=range(3))).read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a << 16, b << 16, 0, c << 16, d << 16)
    (tmp_path / "a.mp4").write_bytes(data)
    *_, last = frames(str(tmp_path / "a.mp4"))
    rows, columns = np.nonzero(last.pixels.min(axis=2) > 200)
    p, q = 7.5 - 31.5, 7.5 - 23.5
    from_centre = np.array([columns.mean(), rows.mean()]) - (np.array(last.pixels.shape[1::-1]) - 1) / 2
    assert from_centre == pytest.approx((a * p + c * q, b * p + d * q), abs=1)


def test_a_playlist_under_a_videos_name_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.mp4")
    Path("a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match=r"a\.mp4: not a video"):
        times("a.mp4")


def write_frame(path, codec, layout, frame, aspect=None, **tags):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, RATE, width=frame.width, height=frame.height, pix_fmt=layout, **tags)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        file.mux(stream.encode(frame) + stream.encode())
    return str(path)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mts"])
@pytest.mark.parametrize(("aspect", "width", "corner"), [(Fraction(3, 2), 96, 24), (Fraction(3, 4), 48, 12)])
def test_pixels_that_are_not_square_are_made_so(tmp_path, suffix, aspect, width, corner):
    frame = av.VideoFrame.from_ndarray(picture(0), "rgb24")
    (read,) = frames(write_frame(tmp_path / f"a.{suffix}", "h264", "yuv420p", frame, aspect))
    assert read.pixels.shape == (48, width, 3)
    assert (read.pixels[:14].mean(axis=(0, 2)) > 160).sum() == corner


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("layout", ["gray16le", "gbrp16le", "yuv444p16le"])
def test_deep_values_read_as_they_do_in_a_picture(tmp_path, bits, layout):
    values = picture(0)[..., 0].astype(np.uint16) << (bits - 8)
    chroma = np.full_like(values, 2**15)
    planes = {"gray16le": values, "gbrp16le": [values] * 3, "yuv444p16le": [values, chroma, chroma]}[layout]
    frame = av.VideoFrame.from_ndarray(planes if layout == "gray16le" else np.dstack(planes), layout)
    (read,) = frames(write_frame(tmp_path / "a.mkv", "ffv1", layout, frame))
    assert np.abs(read.pixels - read_photo(values)[..., None].astype(int)).max() <= 2
