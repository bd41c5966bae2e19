"""`sketchdet eval` on good and bad frames."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import mannwhitneyu

from sketchdet_native.evaluation.inspection import auroc
from tests.pipeline.planted import is_refusal, save, sketchdet
from tests.rendering import BRACKET, disc, exposed, paste, placed

CALL = ["eval", "part.png", "--rigid", "--scale", 1, "--good", "good", "--bad", "bad"]


def frame(seed, depth=0, has_part=True):
    image = np.full((200, 260, 3), 40, np.float32)
    if has_part:
        paste(image, placed(BRACKET, 130, 100), 180)
        paste(image, disc(4, 90, 70), 180 - depth)
    return exposed(image, seed)


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    """One of the four bad frames has a mark that is too faint to fail it, and one has no part."""
    monkeypatch.chdir(tmp_path)
    save(Path("part.png"), frame(0))
    for seed in (1, 2, 3):
        save(Path(f"good/{seed}.png"), frame(seed))
    for depth in (6, 40, 120):
        save(Path(f"bad/{depth}.png"), frame(4, depth))
    save(Path("bad/none.png"), frame(5, has_part=False))


def test_auroc_is_the_rank_statistic_with_ties_and_infinities():
    good, bad = np.array([0.2, 0.5, 0.5, 0.9, math.inf]), np.array([0.5, 0.7, 3, math.inf])
    assert auroc(good, bad) == pytest.approx(mannwhitneyu(bad.clip(0, 9), good.clip(0, 9)).statistic / 20)


def test_the_error_rates_are_those_that_a_check_would_give():
    figures = json.loads(sketchdet(*CALL, "--json").stdout)
    rows = {row["tolerance"]: (row["good_failed"], row["bad_passed"]) for row in figures["tolerances"]}
    assert (figures["good"], figures["bad"], rows[1]) == (3, 4, (0, 0.25))
    assert figures["frames"][-1] == {"image": str(Path("bad/none.png")), "good": False, "anomaly": None}
    for tolerance in (0.5, 3):
        lines = sketchdet("detect", *CALL[1:5], "bad", "--check", "--json", "--tolerance", tolerance).stdout
        assert lines.count('"verdict": "pass"') / 4 == rows[tolerance][1]


def test_it_prints_a_table_and_writes_a_plot_and_a_sheet():
    pytest.importorskip("matplotlib")
    lines = sketchdet(*CALL, "--plot", "errors.png", "--sheets", "sheets").stdout.splitlines()
    assert lines[0].endswith("on 3 good and 4 bad frames")
    assert ["1", "0.0%", "25.0%", "(in", "use)"] in [line.split() for line in lines]
    assert Image.open("errors.png").size == (900, 600)
    sheet = np.array(Image.open("sheets/mistakes.png")).astype(int)
    is_hot = (sheet[..., 0] > 150) & (sheet[..., 1] < 90)
    assert not is_hot[: len(sheet) // 2].any()
    assert is_hot[len(sheet) // 2 :].any()


def test_expect_fails_frames_with_another_number_of_parts():
    assert "3 of the good frames fail" in sketchdet(*CALL, "--expect", 2).stdout


def test_wrong_calls_and_unreadable_frames_are_refused():
    assert is_refusal(sketchdet(*CALL[:-2]), 2, "--bad")
    assert is_refusal(sketchdet(*CALL, "--fppi", 1), 2, "--fppi")
    assert is_refusal(sketchdet("eval", "part.png", *CALL[5:]), 2, "--rigid")
    assert is_refusal(sketchdet("eval", "part.png"), 2, "--good")
    Path("good/cut.png").write_bytes(b"")
    assert is_refusal(sketchdet(*CALL), 1, "cut.png")
