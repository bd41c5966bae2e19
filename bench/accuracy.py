"""The suites, calibration and robustness: `python -m bench.accuracy [suites|calibration|robustness]`."""

import argparse
from pathlib import Path

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import Found, Trial, find_sketches, read_suite, report, search_suite
from sketchdet_native.evaluation.plot import plot_curves
from sketchdet_native.sketch import as_sketch
from tests.rendering import polygon_sketch

from .data import PHOTOS, background_paths, colour_photo, ethz_sketches, fitted, silhouettes

# Name: (suite, folder of sketches, folder of example photos).
SUITES = {
    "ETHZ": ("ethz", "sketches", None),
    "INRIA horses": ("inria_horses", "sketches", None),
    "Weizmann horses": ("weizmann_horses", "sketches", None),
    "Doodles": ("ethz", "freehand", None),
    "Kitchen, mask": ("kitchen", "sketches", None),
    "Kitchen, example": ("kitchen", "sketches", "examples"),
}


def run_suite(name: str, **options) -> list[Trial]:
    folder, sketches, examples = SUITES[name]
    suite = read_suite(PHOTOS / folder)
    found = find_sketches(suite, PHOTOS / folder / sketches, examples=examples and PHOTOS / folder / examples)
    return search_suite(suite, found, threads=1, **options)


def rates(figures: dict) -> str:
    return " / ".join(f"{100 * rate:.1f}" for rate in figures["detection_rate"].values())


def suites(effort: str, names: list[str], plots: Path | None, rigid: bool) -> None:
    for name in names:
        trials = run_suite(name, effort=effort, rigid=rigid)
        figures = report(trials, fppi=(0.1, 0.4, 1.0))
        mean = figures["mean"] | {f"default {k}": v for k, v in figures["mean"]["at_min_score"].items()}
        rest = {key: round(value, 3) for key, value in mean.items() if isinstance(value, float)}
        print(f"{name}, {effort}: DR at 0.1 / 0.4 / 1 FPPI {rates(figures['mean'])} {rest}")
        print(
            "   ",
            "; ".join(f"{category} {rates(own)}" for category, own in figures["categories"].items()),
            flush=True,
        )
        if plots and name in ("ETHZ", "Doodles"):
            plot_curves(trials, plots / f"{name.lower()}.png")


def calibration(effort: str) -> None:
    """False positives per background photo at the default threshold, for sketches of many kinds."""
    turn = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    sketches = {
        "circle": polygon_sketch(np.c_[np.cos(turn), np.sin(turn)]),
        "box": polygon_sketch([(0, 0), (3, 0), (3, 2), (0, 2)]),
        **ethz_sketches(),
        **{path.stem: path for path in silhouettes()},
    }
    detector, paths = sd.Detector(sketches, effort=effort, threads=1), background_paths()[::2]
    labels = np.concatenate([detector.detect(path).labels for path in paths])
    false = {label: np.count_nonzero(labels == label) / len(paths) for label in sketches}
    over = {label: round(float(rate), 2) for label, rate in false.items() if rate > 0.1}
    print(
        f"{len(false)} sketches on {len(paths)} photos: median "
        f"{np.median(list(false.values())):.3f}, mean {np.mean(list(false.values())):.3f}"
    )
    print(f"circle {false['circle']:.2f}, box {false['box']:.2f}; above 0.1: {over}")


def robustness(effort: str) -> None:
    """ETHZ, fitted into 640x480 and then degraded."""
    rng = np.random.default_rng(0)
    changes = {
        "as it is": lambda a: a,
        "a quarter of the contrast": lambda a: a // 4 + 96,
        "blur of 2 px": lambda a: cv2.GaussianBlur(a, (0, 0), 2),
        "noise of 12 levels": lambda a: np.uint8(
            (a + 12 * rng.standard_normal(a.shape, np.float32)).clip(0, 255)
        ),
        "grey": lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2GRAY),
    }
    detector = sd.Detector(
        {label: as_sketch(path) for label, path in ethz_sketches().items()}, effort=effort, threads=1
    )
    photos = {photo: colour_photo(photo.path) for photo in read_suite(PHOTOS / "ethz").photos}
    for name, change in changes.items():
        trials = [Trial(label, "", {}) for label in detector.labels]
        for photo, pixels in photos.items():
            small = fitted(pixels)
            found = detector.detect(change(small), min_score=0)
            for trial in trials:
                own = found[found.labels == trial.category]
                trial.found[photo] = Found(own.boxes * pixels.shape[1] / small.shape[1], own.scores)
        print(f"{name}: DR at 0.1 / 0.4 FPPI {rates(report(trials, fppi=(0.1, 0.4))['mean'])}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="suites", choices=["suites", "calibration", "robustness"])
    parser.add_argument("--effort", default="balanced")
    parser.add_argument("--rigid", action="store_true")
    parser.add_argument("--suite", action="append", choices=SUITES)
    parser.add_argument("--plots", type=Path, help="a folder for the curves")
    arguments = parser.parse_args()
    if arguments.part == "suites":
        suites(arguments.effort, arguments.suite or list(SUITES), arguments.plots, arguments.rigid)
    else:
        {"calibration": calibration, "robustness": robustness}[arguments.part](arguments.effort)
