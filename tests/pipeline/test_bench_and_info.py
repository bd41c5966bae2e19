import json
import time
from itertools import count

import pytest

import sketchdet_native as sd
from sketchdet_native import backends
from sketchdet_native.stage_times import STAGES, StageTimer
from tests.pipeline.planted import is_refusal, photo, sketchdet


@pytest.mark.parametrize("rigid", [False, True])
def test_every_kernel_call_falls_in_a_stage_and_the_results_stay_the_same(rigid):
    detector = sd.Detector("animal.png", rigid=rigid)
    ticks = count()
    timer, before = StageTimer(detector, clock=lambda: next(ticks)), next(ticks)
    found, times = timer.detect(photo(2))
    assert (
        [detection.to_dict() for detection in found]
        == [detection.to_dict() for detection in detector.detect(photo(2))]
        != []
    )
    assert tuple(times) == STAGES
    busy = {"exact", "python"} if rigid else set(STAGES) - {"exact", "teach"}
    assert {stage for stage, ticks in times.items() if ticks} == busy
    assert sum(times.values()) == next(ticks) - before - 2


def test_a_prepared_scene_skips_the_stages_of_the_image(detector):
    timer, scene = StageTimer(detector, time.process_time), sd.Scene(photo(0))
    timer.detect(scene)
    _, times = timer.detect(scene)
    assert [times[stage] for stage in ("resize", "boundaries", "contours", "evidence")] == [0] * 4


def test_bench_compares_the_backends_stage_by_stage():
    result = sketchdet("bench", "animal.png", "photos", "--limit", 1, "--repeat", 1, "--json")
    figures = json.loads(result.stdout)
    native, python = figures["milliseconds"].values()
    assert {"boundaries", "trace", "end to end"} <= native.keys() == python.keys()
    assert figures["speedup"]["trace"] == pytest.approx(python["trace"] / native["trace"])
    assert figures["images"] == 1 <= figures["objects"]["both"]


def test_bench_times_one_backend_and_goes_on_after_a_bad_file():
    result = sketchdet("bench", "animal.png", "missing.jpg", "photos/0.jpg", "--backend", "native")
    assert is_refusal(result, 1, "missing.jpg")
    headings, *rows, last = result.stdout.splitlines()
    assert headings.split() == ["stage", "native", "ms"]
    assert (rows[0].split()[0], rows[-1][:10], last[:9]) == ("resize", "end to end", "images: 1")


def test_info_names_the_version_backend_instruction_set_and_threads():
    facts = json.loads(sketchdet("info", "--json").stdout)
    assert (facts["version"], facts["backend"]) == (sd.__version__, "native")
    assert facts["threads"] == sd.Detector("animal.png").threads
    assert f"instruction set  {backends.load_backend('native').instruction_set()}" in sketchdet("info").stdout
