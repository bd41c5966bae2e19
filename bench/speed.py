"""Our speed beside the peers', with accuracy, from one run: `python -m bench.speed --peers PYTHON`.

Every photo is stretched to 640x480, the size at which LINE-2D is safe, and goes to each method in turn.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import Found, Trial, read_suite, report
from sketchdet_native.sketch import as_sketch
from sketchdet_native.stage_times import StageTimer

from . import growth
from .data import PHOTOS, colour_photo, ethz_sketches, fitted
from .timing import Peers, timed, to_outlines

EFFORTS = ("fast", "balanced", "thorough")
FRAME = (640, 480)


def median_ms(seconds) -> float:
    return 1e3 * float(np.median(seconds))


def stretched_suite():
    for photo in read_suite(PHOTOS / "ethz").photos:
        yield photo, cv2.resize(colour_photo(photo.path), FRAME, interpolation=cv2.INTER_AREA)


def race(peers: Peers, plot: Path | None) -> None:
    """Accuracy is on the photos at their true proportions, padded for the peers."""
    sketches = {label: as_sketch(path) for label, path in ethz_sketches().items()}
    ours = {(e, label): sd.Detector(s, effort=e, threads=1) for e in EFFORTS for label, s in sketches.items()}
    for label, sketch in sketches.items():
        peers("teach", label, list(sd.decompose(sketch).body))
    seconds, found = defaultdict(list), defaultdict(dict)
    for number, (photo, image) in enumerate(stretched_suite()):
        own = photo.objects[0].category
        other = [label for label in sketches if not photo.objects_of(label)][number % 3]
        for present, label in ((True, own), (False, other)):
            seconds["LINE-2D", present].append(peers("line_2d", label, image)[0])
            if number % 8 == 0:
                seconds["generalised Hough", present].append(peers("hough", label, image)[0])
            for effort in EFFORTS:
                seconds[effort, present].append(timed(to_outlines, ours[effort, label], image)[0])
        pixels = colour_photo(photo.path)
        small = fitted(pixels)
        padded = cv2.copyMakeBorder(
            small, 0, 480 - small.shape[0], 0, 640 - small.shape[1], cv2.BORDER_REPLICATE
        )
        scene, back = sd.Scene(small), pixels.shape[1] / small.shape[1]
        for label in sketches:
            peers("line_2d", label, padded)
            results = {
                "LINE-2D": peers("line_2d_boxes", label)[1],
                "generalised Hough": peers("hough", label, padded)[1],
            }
            for effort in EFFORTS:
                detections = ours[effort, label].detect(scene, min_score=0)
                results[effort] = detections.boxes, detections.scores
            for method, (boxes, scores) in results.items():
                found[method, label][photo] = Found(boxes * back, scores)

    points = {}
    print("| Method | With the object | Without | Speed over LINE-2D's | ETHZ DR at 0.4 |")
    print("|---" * 5 + "|")
    for method in (*EFFORTS, "LINE-2D", "generalised Hough"):
        rate = (
            100
            * report([Trial(label, "", found[method, label]) for label in sketches])["mean"][
                "detection_rate"
            ]["0.4"]
        )
        times = [median_ms(seconds[method, present]) for present in (True, False)]
        ratios = [
            median_ms(seconds["LINE-2D", present]) / time
            for present, time in zip((True, False), times, strict=True)
        ]
        print(
            f"| {method} | {times[0]:.1f} ms | {times[1]:.1f} ms "
            f"| {ratios[0]:.2f}, {ratios[1]:.2f} | {rate:.1f} |"
        )
        points[method] = times[0], rate
    if plot:
        draw(points, plot)


def draw(points: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.add_subplot(
        xscale="log",
        xlabel="ms per 640x480 photo, one thread",
        ylabel="ETHZ detection rate at 0.4 FPPI, %",
        ylim=(0, 108),
    )
    axes.plot(*zip(*(points[effort] for effort in EFFORTS), strict=True), color="C0")
    for method, point in points.items():
        axes.scatter(*point, color="C0" if method in EFFORTS else "C1", zorder=2)
        axes.annotate(method, point, (0, 7), textcoords="offset points", ha="center")
    axes.margins(x=0.12)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def details(peers: Peers) -> None:
    """Each case takes turns with LINE-2D on the same photos."""
    paths = ethz_sketches()
    sketches = {label: as_sketch(path) for label, path in paths.items()}
    for label, sketch in sketches.items():
        peers("teach", label, list(sd.decompose(sketch).body))

    def each(**options):
        return {label: sd.Detector(sketch, **{"threads": 1, **options}) for label, sketch in sketches.items()}

    one, two, turning, rigid = (
        each(),
        each(threads=2),
        each(rotation=180),
        each(rotation=180, rigid=True, size=200),
    )
    timers = {label: StageTimer(detector) for label, detector in one.items()}
    seconds, stages, spread = defaultdict(list), defaultdict(list), []
    for number, (photo, image) in enumerate(stretched_suite()):
        label, scene = photo.objects[0].category, sd.Scene(image)
        seconds["LINE-2D"].append(peers("line_2d", label, image)[0])
        one["swan" if label != "swan" else "mug"].detect(scene)
        cases = {
            "balanced": (one, image),
            "two threads": (two, image),
            "a further sketch on a Scene": (one, scene),
            "any angle, all sizes": (turning, image),
            "any angle, rigid, known size": (rigid, image),
        }
        if number % 8 == 0:
            cases["12 megapixels"] = (one, cv2.resize(image, (4000, 3000)))
            seconds["building a detector from a file"].append(timed(sd.Detector, paths[label])[0])
        for name, (detectors, source) in cases.items():
            seconds[name].append(timed(to_outlines, detectors[label], source)[0])
        for stage, spent in timers[label].detect(image)[1].items():
            stages[stage].append(spent)
        spread.append(timed(to_outlines, one[label], fitted(colour_photo(photo.path)))[0])

    print("\n| Case | Median | Over LINE-2D's time |\n|---|---|---|")
    for name, times in seconds.items():
        print(
            f"| {name} | {median_ms(times):.2f} ms | {median_ms(times) / median_ms(seconds['LINE-2D']):.2f} |"
        )
    print(
        f"\nTwo threads against one: {median_ms(seconds['balanced']) / median_ms(seconds['two threads']):.2f}"
    )
    frames = [(photo.objects[0].category, image) for photo, image in stretched_suite()]
    streams = [[timed(to_outlines, own[label], image)[0] for label, image in frames] for own in (one, two)]
    print(f"The same, call after call: {median_ms(streams[0]) / median_ms(streams[1]):.2f}")
    print(
        f"Fitted into 640x480: median {median_ms(spread):.1f} ms, "
        f"99th percentile {np.percentile(spread, 99) / np.median(spread):.2f} times that"
    )
    total = sum(map(median_ms, stages.values()))
    print(
        "Stages:",
        ", ".join(
            f"{stage} {median_ms(t):.2f} ms ({median_ms(t) / total:.0%})" for stage, t in stages.items()
        ),
    )


def tensors(peers: Peers) -> None:
    ours, theirs = [], []
    for _, image in list(stretched_suite())[::16]:
        lines = np.concatenate(
            [sd.kernels.fit_lines(contour[:, :2], 1.5) for contour in sd.kernels.contours(image)]
        )
        spent, (width, height) = peers("tensor", lines, 30)
        theirs.append(spent)
        ours.append(
            timed(sd.kernels.DistanceTensor, lines, (int(height), int(width)), orientations=30, threads=1)[0]
        )
    print(
        f"\nTensor of {width}x{height}x30: {median_ms(ours):.1f} ms, "
        f"OpenFDCM {median_ms(theirs):.0f} ms, {median_ms(theirs) / median_ms(ours):.1f} times"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", required=True, help="a Python with opencv-contrib-python-headless and openfdcm"
    )
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--only", choices=["race", "details", "tensors", "growth"])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    connection = Peers(arguments.peers)
    parts = {
        "race": lambda: race(connection, arguments.plot),
        "details": lambda: details(connection),
        "tensors": lambda: tensors(connection),
        "growth": growth.main,
    }
    for name in [arguments.only] if arguments.only else parts:
        parts[name]()
