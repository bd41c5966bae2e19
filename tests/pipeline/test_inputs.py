import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.detect.batch.inputs import listed_paths
from sketchdet_native.io.folders import walk
from tests.pipeline.planted import (
    BEST,
    COMMAND,
    HEIGHT,
    WIDTH,
    detect,
    is_at,
    photo,
    records,
    save,
    write_video,
)


def test_a_folder_is_walked_in_order_without_hidden_files_other_types_or_loops(here):
    for name in ("b/2.JPG", "b/1.png", "a.jpg", "c.jpg", "._a.jpg", ".cache/x.jpg", "notes.txt"):
        (here / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (here / "tree" / name).touch()
    Path("tree/b/up").symlink_to("..")
    Path("tree/d.jpg").symlink_to("d.jpg")
    found = [Path(entry.path).as_posix() for entry in walk("tree")]
    assert found == ["tree/a.jpg", "tree/b/1.png", "tree/b/2.JPG", "tree/c.jpg", "tree/d.jpg"]


@pytest.mark.parametrize(
    "text",
    [
        "a b.jpg\né.jpg\n",
        "a b.jpg\né.jpg",
        "\ufeffa b.jpg\r\né.jpg\r\n",
        "a b.jpg\ré.jpg\r",
        '"a b.jpg"\n\n  é.jpg \t\n\n',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text):
    assert list(listed_paths(io.BytesIO(text.encode()), "list")) == ["a b.jpg", "é.jpg"]


def test_a_listed_name_keeps_the_spaces_that_its_file_has():
    Path(" a.jpg").touch()
    assert list(listed_paths(io.BytesIO(b" a.jpg\n"), "list")) == [" a.jpg"]


@pytest.mark.parametrize("data", ["a.jpg\n".encode("utf-16"), b"a.jpg\0b.jpg\0", b"a" * 100_000])
def test_what_is_not_a_list_of_lines_is_named(data):
    with pytest.raises(sd.InputError, match=r"list: .*one path to a line"):
        list(listed_paths(io.BytesIO(data), "list"))


def test_each_listed_path_is_answered_before_the_next_is_sent():
    command = [*COMMAND, "animal.png", "-", "--json", "--threads", "2", *BEST]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for number in (3, 1):
            print(f"photos/{number}.jpg", file=process.stdin, flush=True)
            assert is_at(json.loads(process.stdout.readline())["detections"][0]["box"], number)
    assert process.returncode == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_detect_many_gives_what_detect_gives_in_order(threads):
    detector = sd.Detector("animal.png", threads=threads)
    results = list(detector.detect_many("photos", min_score=0.2))
    assert [Path(result.image).name for result in results] == [f"{k}.jpg" for k in range(6)]
    for number, result in enumerate(results):
        alone = detector.detect(result.image, min_score=0.2)
        assert is_at(result.detections[0].box, number)
        assert result.to_dict()["detections"] == [detection.to_dict() for detection in alone]


def test_any_kind_of_image_may_be_mixed_and_a_bad_one_stops_nothing(detector):
    Path("empty").mkdir()
    Path("phone").mkdir()
    Path("phone/a.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    good = [Path("photos/0.jpg"), photo(1), Image.fromarray(photo(2)), sd.Scene(photo(3))]
    results = list(detector.detect_many(["missing.jpg", None, "empty", "phone", "", *good]))
    causes = ["missing.jpg: No such", "image 1: must be", "empty: holds no", "a.HEIC: not an image", ": "]
    for result, cause in zip(results[:5], causes, strict=True):
        assert cause in str(result.error)
        assert len(result.detections) == 0
    assert [is_at(result.detections[0].box, k) for k, result in enumerate(results[5:])] == [True] * 4


def test_a_camera_may_refill_one_buffer(detector):
    photos = [photo(number) for number in range(6)]

    def camera():
        buffer = np.empty_like(photos[0])
        for buffer[...] in photos:
            yield buffer

    results = detector.detect_many(camera())
    assert [is_at(result.detections[0].box, k) for k, result in enumerate(results)] == [True] * 6


def test_an_array_is_one_image_unless_it_can_only_be_a_stack(detector):
    stack = np.stack([photo(0), photo(1)])
    counts = [len(list(detector.detect_many(images))) for images in (stack[0], stack, stack[..., 0])]
    assert counts == [1, 2, 2]


@pytest.mark.parametrize("option", [{"min_score": 2}, {"every": 0}, {"max_detections": -1}])
def test_a_wrong_option_is_raised_by_the_call_itself(detector, option):
    with pytest.raises(sd.OptionError, match=next(iter(option))):
        detector.detect_many("photos", **option)


@pytest.mark.parametrize(("name", "codec"), [("clip.avi", "MJPG"), ("rtp:clip.MP4", "mp4v")])
def test_a_video_gives_a_line_and_a_picture_for_each_frame_taken(name, codec):
    write_video(str(Path(name).absolute()), 5, codec)
    result = detect("animal.png", name, "--every", 2, "--json", "--draw", "out")
    lines = records(result.stdout)
    assert [(line["image"], line["frame"], line["time"]) for line in lines] == [
        (name, 0, 0),
        (name, 2, 0.2),
        (name, 4, 0.4),
    ]
    assert all(is_at(line["detections"][0]["box"], line["frame"]) for line in lines)
    drawn = np.array(Image.open(f"out/{Path(name).stem}_000004.jpg"))
    assert np.allclose(drawn[-1, -1], photo(4)[-1, -1], atol=8)


def test_a_cut_off_video_gives_its_frames_and_then_an_error(detector):
    write_video("clip.avi", 12)
    whole = Path("clip.avi").read_bytes()
    Path("clip.avi").write_bytes(whole[: len(whole) // 2])
    Path("text.mp4").write_text("not a video")
    *frames, cut, text = detector.detect_many(["clip.avi", "text.mp4"])
    assert [frame.frame for frame in frames] == list(range(len(frames))) != []
    assert "clip.avi: seems cut off" in str(cut.error)
    assert "text.mp4: not a video" in str(text.error)


def test_a_mask_applies_to_every_image_and_a_misfit_names_the_image(detector):
    left = np.zeros((HEIGHT, WIDTH), bool)
    left[:, :130] = True
    save(Path("small.png"), photo(0)[:200])
    inside, outside, small = detector.detect_many(["photos/0.jpg", "photos/3.jpg", "small.png"], mask=left)
    assert is_at(inside.detections[0].box, 0)
    assert not any(is_at(box, 3) for box in outside.detections.boxes)
    assert str(small.error).startswith("small.png: mask: is 320x240")
