"""Cameras, and videos as output. No test opens a real camera."""

import json
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.io import camera
from sketchdet_native.pipeline import Camera
from tests.pipeline.planted import HEIGHT, WIDTH, detect, is_at, is_refusal, photo, records, save, write_video


class FakeCamera:
    """Only number 1 exists. Its user presses Ctrl+C during the fifth frame."""

    opened = 0

    def __init__(self, number):
        self.number, self.count = number, 0
        FakeCamera.opened += 1

    def isOpened(self):
        return self.number == 1

    def read(self):
        self.count += 1
        if self.count == 5:
            signal.raise_signal(signal.SIGINT)
        return True, photo(self.count - 1)[..., ::-1].copy()

    def release(self):
        FakeCamera.opened -= 1


class AdjustableCamera:
    """It has two sizes, and takes the nearer to what is asked. The reads in `failing` give nothing."""

    failing = ()

    def __init__(self, number):
        self.settings, self.count = {}, 0
        self.set, self.isOpened, self.release = self.settings.__setitem__, lambda: True, lambda: None

    def read(self):
        self.count += 1
        asked = [self.settings.get(side, 0) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)]
        size = (800, 600) if min(asked) > 500 else (WIDTH, HEIGHT)
        return (False, None) if self.count in self.failing else (True, cv2.resize(photo(0), size))


def played(path):
    """By OpenCV, which did not write it."""
    video, frames = cv2.VideoCapture(path), []
    while (frame := video.read())[0]:
        frames.append(frame[1][..., ::-1])
    return frames, video.get(cv2.CAP_PROP_FPS)


def test_a_camera_runs_until_ctrl_c_and_then_every_output_is_whole(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cv2, "VideoCapture", FakeCamera)
        result = detect("animal.png", 1, "--json", "--coco", "a.json", "--draw", "a.mp4", "--threads", 1)
        assert is_refusal(detect("animal.png", 0), 1, "camera 0: cannot be opened")
    lines = records(result.stdout)
    assert (result.exit_code, FakeCamera.opened) == (0, 0)
    assert [(line["image"], line["frame"]) for line in lines] == [("camera 1", k) for k in range(4)]
    assert all(is_at(line["detections"][0]["box"], line["frame"]) for line in lines)
    assert len(json.loads(Path("a.json").read_text())["images"]) == len(played("a.mp4")[0]) == 4


def test_a_folder_whose_name_is_a_number_is_no_camera(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", FakeCamera)
    Path("photos").rename("0")
    assert len(records(detect("animal.png", 0, "--json").stdout)) == 6


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.avi"])
def test_a_drawn_video_keeps_the_frames_and_their_rate(name):
    Path("clips").mkdir()
    write_video("clips/clip.avi", 6)
    for _ in range(2):  # The second run replaces it, and does not search it.
        assert detect("animal.png", "clips", "--every", 2, "--draw", f"clips/{name}").exit_code == 0
    frames, rate = played(f"clips/{name}")
    assert (len(frames), rate) == (3, pytest.approx(5))
    for number, frame in enumerate(frames):
        changed = np.abs(frame.astype(int) - photo(2 * number)).max(axis=2) > 60
        assert 0.005 < changed.mean() < 0.1


def test_photos_of_any_size_make_one_video():
    save(Path("odd.png"), photo(0)[:-1, :-1])
    save(Path("tall.png"), photo(1)[:, :100])
    detect("animal.png", "odd.png", "missing.jpg", "tall.png", "photos/2.jpg", "--draw", "out.mp4")
    assert [frame.shape for frame in played("out.mp4")[0]] == [(HEIGHT, WIDTH, 3)] * 3


def test_a_video_from_elsewhere_is_kept():
    write_video("clip.avi", 2)
    before = Path("clip.avi").read_bytes()
    assert is_refusal(detect("animal.png", "photos", "--draw", "clip.avi"), 2, "clip.avi", "is kept")
    assert is_refusal(detect("animal.png", "clip.avi", "--draw", "clip.avi"), 2, "one of the inputs")
    assert Path("clip.avi").read_bytes() == before


@pytest.fixture
def adjustable(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", AdjustableCamera)
    monkeypatch.setattr(camera, "PAUSE_AFTER_FAILURE_S", 0)
    monkeypatch.setattr(AdjustableCamera, "failing", range(3, 99))


def test_a_camera_gets_the_size_that_is_asked_or_else_its_planes(adjustable):
    plane = Path(__file__).parents[1] / "world/table.v1.plane"
    for options, width in (([], WIDTH), (["--camera-size", 800, 600], 800), (["--plane", plane], 800)):
        assert records(detect("animal.png", 0, "--json", *options).stdout)[0]["width"] == width
    assert next(sd.Detector("animal.png", plane=plane).detect_many(Camera(0))).error is None
    assert is_refusal(
        detect("animal.png", 0, "--camera-size", 900, 700), 1, "800x600 pixels when asked for 900x700"
    )
    assert is_refusal(detect("animal.png", 0, "--camera-size", 0, 700), 2, "width and height")


def test_a_camera_outlasts_failed_reads_until_it_is_gone(adjustable, monkeypatch, detector):
    monkeypatch.setattr(AdjustableCamera, "failing", [1, 3, 4, 5, *range(8, 99)])
    *frames, end = islice(detector.detect_many(Camera(0)), 9)
    assert [(frame.frame, frame.error) for frame in frames] == [(0, None), (1, None), (2, None)]
    assert "gives no picture after 3 frames" in str(end.error)


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.avi"])
def test_a_drawn_video_states_the_colours_that_it_has(name):
    save(Path("red.png"), np.full((720, 1280, 3), (200, 30, 40), np.uint8))
    detect("animal.png", "red.png", "--draw", name)
    with av.open(name) as file:
        frame = next(file.decode(video=0))
    # By ITU-T H.273: the matrix of BT.601, the television range, and sRGB's primaries and curve.
    assert (frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc) == (6, 1, 1, 13)
    luma = 16 + 219 / 255 * (0.299 * 200 + 0.587 * 30 + 0.114 * 40)
    assert frame.to_ndarray()[360, 640] == pytest.approx(luma, abs=1.5)


def test_without_the_extra_only_videos_fail_and_they_say_how_to_get_it():
    write_video("photos/clip.avi", 2)
    program = "import sys; sys.modules['av'] = None; from sketchdet_native.cli import main; main()"
    for options, searched in ((["--json"], 6), (["--json", "--draw", "out.mp4"], 0)):
        command = [sys.executable, "-c", program, "detect", "animal.png", "photos", *options]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode, result.stdout.count('"detections"')) == (1, searched)
        assert [('pip install ".[video]"' in line) for line in result.stderr.splitlines()] == [True]
