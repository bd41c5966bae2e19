"""Cameras, and videos as output. No test opens a real camera."""

import json
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest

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
