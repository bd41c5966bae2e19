"""Detection rates, and how far scores can be trusted: `python -m bench.accuracy [PART]`."""

import argparse
from pathlib import Path

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import Found, Trial, box_iou, find_sketches, read_suite, report, search_suite
from sketchdet_native.sketch import as_sketch
from tests.rendering import polygon_sketch

from .data import DESIGN_CLASSES, PHOTOS, background_paths, colour_photo, ethz_sketches, fitted, silhouettes

# Name: (suite, folder of sketches, folder of example photos).
SUITES = {
    "Everyday": ("everyday", "sketches", None),
    "Everyday doodles": ("everyday", "freehand", None),
    "ETHZ": ("ethz", "sketches", None),
    "ETHZ doodles": ("ethz", "freehand", None),
    "INRIA horses": ("inria_horses", "sketches", None),
    "Weizmann horses": ("weizmann_horses", "sketches", None),
    "Vehicles": ("vehicles", "sketches", None),
    "Kitchen, mask": ("kitchen", "sketches", None),
    "Kitchen, example": ("kitchen", "sketches", "examples"),
}
SCORE_BINS = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 1.01)  # The bins' edges in the plot of reliability.


def run_suite(name: str, **options) -> list[Trial]:
    folder, sketches, examples = SUITES[name]
    suite = read_suite(PHOTOS / folder)
    found = find_sketches(suite, PHOTOS / folder / sketches, examples=examples and PHOTOS / folder / examples)
    return search_suite(suite, found, threads=1, mirror=name == "Everyday doodles", **options)


def rates(figures: dict) -> str:
    return " / ".join(f"{100 * rate:.1f}" for rate in figures["detection_rate"].values())


def reliability(trials: list[Trial]) -> np.ndarray:
    """For each bin of scores: the mean score, the share of detections that are right, and their number."""
    scores = np.concatenate([trial.curve.thresholds[1:] for trial in trials])
    hits, false = (
        np.concatenate([np.diff(getattr(t.curve, n)) for t in trials]) for n in ("hits", "false_positives")
    )
    sums = [
        np.histogram(scores, SCORE_BINS, weights=w)[0] for w in (scores * (hits + false), hits, hits + false)
    ]
    return np.c_[sums[0] / np.maximum(sums[2], 1), sums[1] / np.maximum(sums[2], 1), sums[2]]


def plot_reliability(tables: dict[str, np.ndarray], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, table in tables.items():
        axes.plot(*table[table[:, 2] > 0, :2].T, "o-", label=name)
    axes.set(xlabel="Score", ylabel="Share of detections that are right", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper left")
    figure.savefig(path)


def suites(effort: str, names: list[str], plots: Path | None, rigid: bool) -> None:
    tables = {}
    for name in names:
        trials = run_suite(name, effort=effort, rigid=rigid)
        figures = report(trials, fppi=(0.1, 0.4, 1.0))
        mean = figures["mean"] | {f"default {k}": v for k, v in figures["mean"]["at_min_score"].items()}
        rest = {key: round(value, 3) for key, value in mean.items() if isinstance(value, float)}
        print(f"{name}, {effort}: DR at 0.1 / 0.4 / 1 FPPI {rates(figures['mean'])} {rest}")
        print(
            "   ",
            "; ".join(f"{category} {rates(scores)}" for category, scores in figures["categories"].items()),
            flush=True,
        )
        if name.startswith("Everyday"):
            for half in ("design", "held-out"):
                half_trials = [
                    trial for trial in trials if (trial.category in DESIGN_CLASSES) == (half == "design")
                ]
                print(f"    {half} classes: {rates(report(half_trials, fppi=(0.1, 0.4, 1.0))['mean'])}")
            tables[name] = reliability(trials)
            print("    score, share right, count:", tables[name].round(2).tolist())
    if plots and tables:
        plot_reliability(tables, plots / "reliability.png")


def stability(effort: str) -> None:
    """How much each ETHZ object's score changes when its photo moves by one pixel, down and right."""
    detectors = {
        label: sd.Detector(path, effort=effort, threads=1) for label, path in ethz_sketches().items()
    }
    changes = []
    for photo in read_suite(PHOTOS / "ethz").photos:
        pixels = colour_photo(photo.path)
        scenes = sd.Scene(pixels[1:, 1:]), sd.Scene(pixels[:-1, :-1])
        for label in {truth.category for truth in photo.objects}:
            boxes = [truth.box for truth in photo.objects_of(label)]
            found = (detectors[label].detect(scene, min_score=0) for scene in scenes)
            before, after = (
                ((box_iou(boxes, f.boxes) > 0.5) * f.scores).max(axis=1, initial=0) for f in found
            )
            changes += np.abs(after - before).tolist()
    print(f"{len(changes)} objects: median and 95th percentile {np.percentile(changes, (50, 95)).round(3)}")


def calibration(effort: str) -> None:
    """False positives per background photo at the default threshold, for sketches of many kinds.

    Neither these photos nor these sketches' classes served to fit the calibration, except the plain shapes.
    """
    turn = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    sketches = {
        "circle": polygon_sketch(np.c_[np.cos(turn), np.sin(turn)]),
        "box": polygon_sketch([(0, 0), (3, 0), (3, 2), (0, 2)]),
        **ethz_sketches(),
        **{path.stem: path for path in silhouettes()[::2]},
        **{
            f"{path.parent.name}/{path.stem}": path
            for folder in ("everyday/sketches", "vehicles/sketches", "ethz/freehand")
            for path in sorted((PHOTOS / folder).glob("*/*"))
        },
    }
    detector, paths = sd.Detector(sketches, effort=effort, threads=1), background_paths()[::2]
    # A `min_score` just below the default turns off the screening of many sketches.
    labels = np.concatenate([detector.detect(path, min_score=0.4999).labels for path in paths])
    false = {label: np.count_nonzero(labels == label) / len(paths) for label in sketches}
    over = {label: round(float(rate), 2) for label, rate in false.items() if rate > 0.2}
    print(
        f"{len(false)} sketches on {len(paths)} photos: median "
        f"{np.median(list(false.values())):.3f}, mean {np.mean(list(false.values())):.3f}"
    )
    print(f"circle {false['circle']:.2f}, box {false['box']:.2f}; above 0.2: {over}")


def robustness(effort: str) -> None:
    """Detection rates on the ETHZ photos, fitted into 640x480 and then degraded in several ways."""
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
                of_label = found[found.labels == trial.category]
                trial.found[photo] = Found(of_label.boxes * pixels.shape[1] / small.shape[1], of_label.scores)
        print(f"{name}: DR at 0.1 / 0.4 FPPI {rates(report(trials, fppi=(0.1, 0.4))['mean'])}", flush=True)


PARTS = {"calibration": calibration, "robustness": robustness, "stability": stability}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="suites", choices=["suites", *PARTS])
    parser.add_argument("--effort", default="balanced")
    parser.add_argument("--rigid", action="store_true")
    parser.add_argument("--suite", action="append", choices=SUITES)
    parser.add_argument("--plots", type=Path, help="a folder for the plot of reliability")
    arguments = parser.parse_args()
    if arguments.part == "suites":
        suites(arguments.effort, arguments.suite or list(SUITES), arguments.plots, arguments.rigid)
    else:
        PARTS[arguments.part](arguments.effort)
