import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sketchdet_native.io.output import OWN_PICTURE, write_atomically
from sketchdet_native.pipeline import Outputs, run
from tests.pipeline.planted import BEST, COMMAND, detect, is_at, is_refusal, photo, records, save, write_video

EVERYTHING = ["-o", "r/r.jsonl", "--csv", "r/r.csv", "--coco", "r/r.json"]
EVERYTHING += ["--draw", "r/out", "--masks", "r/masks", "--yolo", "r/labels"]


def take_outputs():
    files = {path: path.read_bytes() for path in Path("r").rglob("[!.]*") if path.is_file()}
    shutil.rmtree("r")
    return files


def images_in(path):
    return [line["image"] for line in records(Path(path).read_text())]


def test_a_run_that_is_killed_twice_ends_with_the_files_of_one_that_was_not():
    write_video("clip.avi", 5)
    save(Path("other/0.jpg"), photo(7))
    inputs = ["photos", "missing.jpg", "clip.avi", "other/0.jpg", "photos/1.jpg"]
    assert detect("animal.png", *inputs, *EVERYTHING).exit_code == 1
    expected = take_outputs()

    command = [*COMMAND, "animal.png", "-", *EVERYTHING, *BEST, "--resume", "--json", "--threads", "2"]
    for sent, awaited in ((1, 3), (3, 6)):  # The list stays open, so the run cannot end before its kill.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            print(*inputs[:sent], sep="\n", file=process.stdin, flush=True)
            assert all(process.stdout.readline() for _ in range(awaited))
            process.kill()
    assert is_refusal(detect("animal.png", *inputs, *EVERYTHING), 2, "unfinished", "--resume")
    result = detect("animal.png", *inputs, *EVERYTHING, "--resume")
    assert result.exit_code == 1
    assert "14 images; 1 failed" in result.stdout
    assert take_outputs() == expected


def test_the_file_may_be_cut_anywhere(detector):
    images, outputs = ["photos/0.jpg", "blank.png", "photos/0.jpg"], Outputs(out="r.jsonl")
    run(detector, images, outputs)
    whole = Path("r.jsonl").read_bytes()
    end = whole.index(b"\n")
    for cut in (0, 1, 12, end - 1, end, end + 1, end + 2, len(whole) - 1, len(whole)):
        Path("r.jsonl").write_bytes(whole[:cut])
        tally = run(detector, images, outputs, resume=True)
        assert (tally.images, tally.resumed) == (3, whole[:cut].count(b"\n"))
        assert Path("r.jsonl").read_bytes() == whole


def test_only_new_files_are_searched_however_the_folder_is_spelt():
    detect("animal.png", "photos", "-o", "r.jsonl")
    save(Path("photos/00.jpg"), photo(9))
    result = detect("animal.png", Path("photos").absolute(), "-o", "r.jsonl", "--resume", "--json")
    assert [Path(line["image"]).name for line in records(result.stdout)] == ["00.jpg"]
    assert len(images_in("r.jsonl")) == 7


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["animal=bracket.png"], "sketches"),
        (["animal.png", "--mirror"], "mirror"),
        (["animal.png", "--min-score", 0.9], "min_score"),
        (["animal.png", "--draw", "out"], "draw"),
    ],
)
def test_results_of_other_settings_are_not_mixed_in(change, named):
    detect("animal.png", "blank.png", "-o", "r.jsonl")
    assert is_refusal(detect(*change, "photos", "-o", "r.jsonl", "--resume"), 2, "r.jsonl", named)
    assert images_in("r.jsonl") == ["blank.png"]


@pytest.mark.parametrize("option", [["--scale", 1], ["--tilt", 20], ["--check"]])
def test_an_option_may_be_neither_added_nor_dropped(option):
    for name, first, second in (("added.jsonl", [], option), ("dropped.jsonl", option, [])):
        call = ["bracket.png", "blank.png", "--rigid", "-o", name, "--resume"]
        detect(*call, *first)
        assert is_refusal(detect(*call, *second), 2, name, "other settings")


def test_yolo_outlines_are_not_mixed_with_the_boxes_of_a_run_from_the_first_release():
    call = ["animal.png", "blank.png", "-o", "r.jsonl", "--yolo", "labels", "--resume"]
    detect(*call, "--yolo-boxes")
    note = json.loads(Path(".r.jsonl.run").read_text())
    listed = ["the list of sketches", "size", "rotation", "mirror", "rigid", "effort", "min_score"]
    listed += ["max_detections", "mask", "every", "parts", "the current folder", "draw", "masks", "yolo"]
    note["settings"] = {name: note["settings"][name] for name in listed}
    Path(".r.jsonl.run").write_text(json.dumps(note))
    assert is_refusal(detect(*call), 2, "--yolo-boxes")
    assert "1 done earlier" in detect(*call, "--yolo-boxes").stdout


@pytest.mark.parametrize("text", ["my notes", "my notes\n", '{"word": "face"}\n', "[1]\n"])
def test_a_file_of_something_else_is_left_alone(text):
    Path("r.jsonl").write_text(text)
    assert is_refusal(detect("animal.png", "photos", "-o", "r.jsonl", "--resume"), 1, "r.jsonl, line 1")
    assert Path("r.jsonl").read_text() == text


@pytest.mark.parametrize("kind", ["out", "csv", "coco", "draw", "masks", "yolo"])
def test_two_runs_cannot_share_an_output(detector, kind):
    second = []

    def start_another(record, tally):
        second.append(detect("animal.png", "photos", f"--{kind}", "shared"))

    run(detector, "blank.png", Outputs(**{kind: "shared"}), on_record=start_another)
    assert is_refusal(second[0], 1, "shared: another run")
    assert detect("animal.png", "blank.png", f"--{kind}", "shared").exit_code == 0
    assert not list(Path().rglob("*.lock"))


def test_a_file_system_without_locks_still_gets_its_results(monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", unsupported)
    assert detect("animal.png", "photos", "-o", "r.jsonl").exit_code == 0
    assert len(images_in("r.jsonl")) == 6


def test_a_share_that_denies_the_lock_has_another_run_on_it(monkeypatch):
    def denied(*arguments):
        raise OSError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", denied)
    assert is_refusal(detect("animal.png", "photos", "--csv", "r.csv"), 1, "r.csv: another run")


def test_another_users_lock_counts_for_as_long_as_it_is_held(detector, monkeypatch):
    second, real = [], os.open

    def read_only(path, flags, *more, **options):
        if str(path).endswith(".lock") and os.path.lexists(path) and flags & os.O_RDWR:
            raise OSError(errno.EACCES, "Permission denied")
        return real(path, flags, *more, **options)

    monkeypatch.setattr(os, "open", read_only)
    call = ["animal.png", "blank.png", "--csv", "r.csv"]
    run(detector, "blank.png", Outputs(csv="r.csv"), on_record=lambda *_: second.append(detect(*call)))
    assert is_refusal(second[0], 1, "r.csv: another run")
    Path(".r.csv.lock").touch()
    assert detect(*call).exit_code == 0


def test_the_drafts_of_a_killed_run_are_removed_and_those_of_a_live_one_are_not():
    save(Path("tree/sub/a.jpg"), photo(1))
    call = ["animal.png", "tree", "-o", "r.jsonl", "--draw", "out", "--resume"]
    for dying in ("os.fsync", "PIL.Image.Image.save"):  # In the note on the settings, and in a picture.
        program = (
            f"import os, PIL.Image; {dying} = lambda *a, **k: os._exit(9); import sketchdet_native.__main__"
        )
        assert subprocess.run([sys.executable, "-c", program, "detect", *call]).returncode == 9
        assert len(list(Path().rglob("*.tmp"))) == 1
    with write_atomically("out/sub/live.png", OWN_PICTURE) as file:
        assert detect(*call).exit_code == 0
        file.write(b"whole")
    assert (list(Path().rglob("*.tmp")), Path("out/sub/live.png").read_bytes()) == ([], b"whole")


def test_a_photo_that_was_replaced_or_has_appeared_is_searched_again():
    call = ["animal.png", "photos", "late.jpg", "-o", "r.jsonl", "--csv", "r.csv", "--resume", "--json"]
    detect(*call)
    save(Path("photos/2.jpg"), photo(9))
    os.utime("photos/2.jpg", (0, 0))  # As a copy from a backup is: older than the results.
    save(Path("late.jpg"), photo(8))
    Path("photos/4.jpg").unlink()
    assert [line["image"] for line in records(detect(*call).stdout)] == ["photos/2.jpg", "late.jpg"]
    *_, replaced, late = records(Path("r.jsonl").read_text())
    assert is_at(replaced["detections"][0]["box"], 9)
    assert is_at(late["detections"][0]["box"], 8)
    assert len(images_in("r.jsonl")) == len(Path("r.csv").read_text().splitlines()) - 1 == 7
    assert detect(*call).stdout == ""


def test_an_image_whose_picture_cannot_be_written_is_not_recorded_as_done():
    save(Path("photos/sub/a.jpg"), photo(1))
    Path("out").mkdir()
    Path("out/sub").touch()
    call = ["animal.png", "photos", "-o", "r.jsonl", "--draw", "out", "--resume"]
    assert is_refusal(detect(*call), 1, "sub", "cannot be written")
    Path("out/sub").unlink()
    assert detect(*call).exit_code == 0
    assert Path("out/sub/a.jpg").is_file()
    assert len(images_in("r.jsonl")) == 7
