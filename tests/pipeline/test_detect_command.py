import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.cli import detect_report
from tests.pipeline.planted import COMMAND, detect, is_at, is_refusal, records
from tests.sketch.figures import ANIMAL, BRACKET


def test_the_table_has_a_row_for_each_object_and_for_an_image_without_any():
    result = detect("animal.png", "photos/2.jpg", "blank.png")
    headings, found, nothing, summary = (line.split() for line in result.stdout.splitlines())
    assert headings == ["label", "score", "x0", "y0", "x1", "y1", "angle", "image"]
    assert (found[0], found[-1]) == ("animal", "photos/2.jpg")
    assert is_at(list(map(float, found[2:6])), 2)
    assert nothing == ["-"] * 7 + ["blank.png"]
    assert " ".join(summary) == "1 object in 1 of 2 images"
    assert (result.exit_code, result.stderr) == (0, "")


def test_json_has_one_line_for_each_input_and_a_bad_file_gives_status_1():
    Path("cut.jpg").write_bytes(Path("photos/0.jpg").read_bytes()[:900])
    names = ["photos/4.jpg", "cut.jpg", "blank.png", "photos/4.jpg"]
    result = detect("animal.png", *names, "--json", "--parts")
    good, bad, nothing, again = lines = records(result.stdout)
    assert [line["image"] for line in lines] == names
    assert is_refusal(result, 1, "cut.jpg")
    assert (set(bad), nothing["detections"], again) == ({"image", "error"}, [], good)
    (animal,) = good["detections"]
    posed = np.c_[ANIMAL, np.ones(len(ANIMAL))] @ np.transpose(animal["pose"]["matrix"])
    assert is_at([*posed.min(axis=0), *posed.max(axis=0)], 4)
    assert animal["parts"][0]["parent"] == -1


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["blank.png", "photos"], 1, ["blank.png", "blank"]),
        (["missing.png", "photos"], 1, ["missing.png", "No such file"]),
        (["animal.png"], 2, ["IMAGE"]),
        (["animal.png", "photos", "--size", "90,40"], 2, ["size", "reversed"]),
        (["animal.png", "photos", "--min-score", "nan"], 2, ["min_score"]),
        (["animal.png", "photos", "--resume"], 2, ["--out"]),
        (["animal.png", "photos", "--edges", "blank.png"], 2, ["--edges"]),
        (["animal.png", "photos", "--mask", "missing.png"], 1, ["missing.png"]),
        (["animal.png", "photos", "--out", "a", "--csv", "a"], 2, ["csv", "already"]),
        (["animal.png", "photos", "--csv", "blank.png/a.csv"], 1, ["blank.png", "cannot be written"]),
    ],
)
def test_a_wrong_call_gets_one_line(arguments, status, words):
    assert is_refusal(detect(*arguments), status, *words)


def best_labels(*sketches):
    lines = records(detect(*sketches, "photos/1.jpg", "corner.png", "--json").stdout)
    animal, bracket = (line["detections"][0] for line in lines)
    assert is_at(animal["box"], 1)
    assert is_at(bracket["box"], 1, BRACKET)
    return animal["label"], bracket["label"]


def test_sketches_are_labelled_by_name_by_prefix_or_by_folder():
    points = " ".join(f"{x},{y}" for x, y in BRACKET)
    Path("l.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{points}"/></svg>')
    assert best_labels("animal.png", "--also", "steel part=l.svg") == ("animal", "steel part")
    Path("all/dog").mkdir(parents=True)
    Path("animal.png").rename("all/dog/a=b.png")
    Path("l.svg").rename("all/l.svg")
    assert best_labels("all") == ("dog", "l")
    assert best_labels("all/dog/a=b.png", "--also", "bracket.png") == ("a=b", "bracket")


def test_a_saved_detector_keeps_its_options_unless_they_are_typed():
    sd.Detector({"dog": "animal.png"}, size=(20, 40)).save("dog.model")
    sd.Detector("bracket.png", effort="fast").save("l.sketchdet")
    (line,) = records(detect("dog.model", "photos/1.jpg", "--json").stdout)
    assert not any(is_at(detection["box"], 1) for detection in line["detections"])
    both = ["dog.model", "--also", "l=l.sketchdet"]
    assert is_refusal(detect(*both, "photos"), 2, "l.sketchdet", "--effort")
    assert best_labels(*both, "--size", "100-300", "--effort", "balanced") == ("dog", "l")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_text_reaches_every_output_and_no_terminal_code_does():
    name = os.fsdecode(b"caf\xe9\x1b[31m\n.jpg")
    Path("photos/0.jpg").rename(name)
    assert detect("animal.png", name).stdout.splitlines()[1].endswith(r"caf\udce9\x1b[31m\n.jpg")
    result = detect(
        "animal.png", name, "-o", "r.jsonl", "--csv", "r.csv", "--coco", "r.json", "--draw", "out"
    )
    (line,) = records(Path("r.jsonl").read_text())
    assert (result.exit_code, line["image"], line["files"]) == (0, name, {"draw": f"out/{name}"})


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress(monkeypatch):
    import pty

    from sketchdet_native.cli import main

    ours, theirs = pty.openpty()
    monkeypatch.setattr(detect_report, "PROGRESS_DELAY_S", -1)
    with (
        os.fdopen(ours, "rb", buffering=0) as screen,
        os.fdopen(theirs, "w") as terminal,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stderr", terminal)
        with pytest.raises(SystemExit):
            main(["detect", "animal.png", "photos", "--json"])
        shown = b""
        while b"\n" not in shown:
            shown += screen.read(4096)
    assert b"3/6" in shown
    assert b"6/6" in shown


def test_a_reader_that_leaves_ends_the_run_quietly_while_the_list_is_still_open():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "animal.png", "-", "--json", "--threads", "2"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"photos/0.jpg\n")
        process.stdin.flush()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
