"""Our speed beside the peers', with accuracy, from one run: `python -m bench.speed --peers PYTHON`.

Every photo is stretched to 640x480, the size at which LINE-2D is safe, and goes to each method in turn.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.backends import _core
from sketchdet_native.backends.constants import CROP_SIDE
from sketchdet_native.detect.stages.weights import DATA as WEIGHTS
from sketchdet_native.evaluation import Found, Trial, read_suite, report
from sketchdet_native.sketch import as_sketch
from sketchdet_native.stage_times import StageTimer
from tests.rendering import BRACKET, photo_of, placed, polygon_sketch

from . import growth, labels, timeout
from .data import DATA, PHOTOS, colour_photo, ethz_sketches, fitted
from .timing import Peers, cpu_seconds, timed, to_outlines

EFFORTS = ("fast", "balanced", "thorough")
METHODS = (*EFFORTS, "LINE-2D", "generalised Hough")
FRAME = (640, 480)


def median_ms(seconds) -> float:
    return 1e3 * float(np.median(seconds))


def stretched_suite():
    for photo in read_suite(PHOTOS / "ethz").photos:
        yield photo, cv2.resize(colour_photo(photo.path), FRAME, interpolation=cv2.INTER_AREA)


def contestants(peers: Peers) -> tuple[list[str], dict[tuple[str, str], sd.Detector]]:
    """Teaches the peers the ETHZ sketches. Gives the labels, and our detector for each effort and label."""
    sketches = {label: as_sketch(path) for label, path in ethz_sketches().items()}
    for label, sketch in sketches.items():
        peers("teach", label, list(sd.decompose(sketch).body))
    ours = {(e, label): sd.Detector(s, effort=e, threads=1) for e in EFFORTS for label, s in sketches.items()}
    return list(sketches), ours


def race(peers: Peers) -> dict[str, float]:
    """Prints the methods' times. Gives each one's median milliseconds on a photo that has the object."""
    names, ours = contestants(peers)
    seconds = defaultdict(list)
    for number, (photo, image) in enumerate(stretched_suite()):
        shown = photo.objects[0].category
        other = [label for label in names if not photo.objects_of(label)][number % 3]
        for present, label in ((True, shown), (False, other)):
            seconds["LINE-2D", present].append(peers("line_2d", label, image)[0])
            if number % 8 == 0:
                seconds["generalised Hough", present].append(peers("hough", label, image)[0])
            for effort in EFFORTS:
                seconds[effort, present].append(cpu_seconds(to_outlines, ours[effort, label], image))
    ms = {method: np.array([median_ms(seconds[method, k]) for k in (True, False)]) for method in METHODS}
    print("| Method | With the object | Without | Speed over LINE-2D's |\n|---|---|---|---|")
    for method, times in ms.items():
        print(
            "| {} | {:.1f} ms | {:.1f} ms | {:.2f}, {:.2f} |".format(method, *times, *ms["LINE-2D"] / times)
        )
    return {method: times[0] for method, times in ms.items()}


def detection_rates(peers: Peers) -> dict[str, float]:
    """Each method's detection rate at 0.4 FPPI. The photos keep their proportions, padded for the peers."""
    names, ours = contestants(peers)
    found = defaultdict(dict)
    for photo in read_suite(PHOTOS / "ethz").photos:
        pixels = colour_photo(photo.path)
        small = fitted(pixels)
        padded = cv2.copyMakeBorder(
            small, 0, 480 - small.shape[0], 0, 640 - small.shape[1], cv2.BORDER_REPLICATE
        )
        scene, back = sd.Scene(small), pixels.shape[1] / small.shape[1]
        for label in names:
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
    means = {m: report([Trial(label, "", found[m, label]) for label in names])["mean"] for m in METHODS}
    rates = {method: 100 * mean["detection_rate"]["0.4"] for method, mean in means.items()}
    print("\nETHZ DR at 0.4 FPPI:", ", ".join(f"{method} {rate:.1f}" for method, rate in rates.items()))
    return rates


def chart(peers: Peers, path: Path | None) -> None:
    """Plots the times against the detection rates. The peers take minutes for the latter."""
    ms, rates = race(peers), detection_rates(peers)
    if path:
        draw({method: (ms[method], rates[method]) for method in METHODS}, path)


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
        above = -14 if method == "fast" else 7
        axes.annotate(method, point, (0, above), textcoords="offset points", ha="center")
    axes.margins(x=0.16)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def detectors(**options) -> dict[str, sd.Detector]:
    return {label: sd.Detector(path, **{"threads": 1, **options}) for label, path in ethz_sketches().items()}


def frames() -> list[tuple[str, np.ndarray]]:
    """Each photo, with the label of an object in it."""
    return [(photo.objects[0].category, image) for photo, image in stretched_suite()]


def cases() -> None:
    """Times other kinds of call. They alternate with a default call on the same photo, for a fair ratio."""
    one, turning, paths = detectors(), detectors(rotation=180), ethz_sketches()
    small = detectors(size=(80, 320))
    shapes = [sd.Sketch.from_picture(path) for path in sorted((DATA / "silhouettes").glob("*.png"))]
    # There are fewer silhouettes than labels, so they come again, turned.
    shapes += [turned(shape, quarters) for quarters in (0.5, 1, 2, 3) for shape in shapes]
    many = {n: sd.Detector({str(k): shapes[k] for k in range(n)}, threads=1) for n in (10, 100, 1000)}
    seconds = defaultdict(list)
    for number, (label, image) in enumerate(frames()):
        scene = sd.Scene(image)
        earlier = one[label].detect(scene, max_detections=1)
        jobs = {
            "One sketch": partial(to_outlines, one[label], image),
            "One sketch, with no outline read": partial(one[label].detect, image),
            "A further sketch on a `Scene`": partial(to_outlines, one[label], scene),
            "Any angle": partial(to_outlines, turning[label], image),
        }
        if len(earlier):
            moved = np.roll(image, (3, 5), (0, 1))
            jobs["The next frame, with `near=`"] = partial(to_outlines, one[label], moved, near=earlier)
            jobs["That, with no outline read"] = partial(one[label].detect, moved, near=earlier)
        if number % 4 == 0:  # These need many photos, since screening makes their time vary with the clutter.
            jobs |= {f"{n} labels": partial(to_outlines, detector, image) for n, detector in many.items()}
        if number % 8 == 0:
            jobs["12 megapixels"] = partial(to_outlines, one[label], cv2.resize(image, (4000, 3000)))
            jobs["Sizes 80 to 320 in 2560x1920"] = partial(
                to_outlines, small[label], np.tile(image, (4, 4, 1))
            )
            jobs["Building a detector from a file"] = partial(sd.Detector, paths[label])
        for name, job in jobs.items():
            seconds[name].append(cpu_seconds(job))
    part = sd.Detector(polygon_sketch(BRACKET), rigid=True, rotation=180, scale=1, threads=1)
    video = [photo_of(placed(BRACKET, 250 + 4 * k, 240, angle=2 * k)) for k in range(20)]
    for before, frame in pairwise(video):
        earlier = part.detect(before)
        seconds["A rigid part, at any angle"].append(cpu_seconds(part.detect, frame))
        seconds["That part, with `near=`"].append(cpu_seconds(part.detect, frame, near=earlier))

    print("\n| Case | ms | Over one sketch |\n|---|---|---|")
    for name, times in seconds.items():
        print(
            f"| {name} | {median_ms(times):.1f} | {median_ms(times) / median_ms(seconds['One sketch']):.2f} |"
        )
    print(f"99th percentile of one sketch: {1e3 * np.percentile(seconds['One sketch'], 99):.1f} ms")


def backends() -> None:
    """The compiled core beside the NumPy backend, on the manual's examples."""
    examples = Path(__file__).parents[1] / "examples"
    pill = sd.Sketch.from_example(examples / "pills.jpg", box=(300, 220, 340, 260))
    jobs = {
        "Find a sketch": (examples / "swan.svg", {}, "lake.jpg"),
        "Locate six parts": (
            examples / "bracket.png",
            {"rigid": True, "rotation": 180, "scale": 1},
            "tray.jpg",
        ),
        "Count 70 pills": (pill, {"scale": (0.6, 1.6)}, "pills.jpg"),
    }
    print("\n| Job | Compiled, ms | NumPy, ms |\n|---|---|---|")
    for name, (sketch, options, photo) in jobs.items():
        image = colour_photo(examples / photo)
        both = (
            sd.Detector(sketch, backend=backend, threads=1, **options) for backend in ("native", "python")
        )
        times = [median_ms([cpu_seconds(detector.detect, image) for _ in range(5)]) for detector in both]
        print("| {} | {:.1f} | {:.0f} |".format(name, *times))


def turned(sketch: sd.Sketch, quarters: float) -> sd.Sketch:
    return sd.Sketch(
        [sd.Contour(placed(c.points, 0, 0, 90 * quarters, origin=0), c.closed) for c in sketch.contours]
    )


def threads() -> None:
    """The speed-up from a second thread. It uses wall-clock time, so it needs two idle cores."""
    photos, seconds = frames(), defaultdict(list)
    jobs = {"to outlines": to_outlines, "with no outline read": sd.Detector.detect}
    for count, by_label in [(count, detectors(threads=count)) for count in (1, 2)] * 2:
        for name, job in jobs.items():
            seconds[name, count] += [timed(job, by_label[label], image)[0] for label, image in photos]
    for name in jobs:
        print(
            f"Two threads over one, {name}: {median_ms(seconds[name, 1]) / median_ms(seconds[name, 2]):.2f}"
        )


def stages() -> None:
    timers = {label: StageTimer(detector, time.process_time) for label, detector in detectors().items()}
    calls = [timers[label].detect(image)[1] for label, image in frames()]
    print(f"\n| Stage | ms, with {_core.instruction_set()} |\n|---|---|")
    for stage in calls[0]:
        print(f"| {stage} | {median_ms([call[stage] for call in calls]):.2f} |")
    print(f"| all | {median_ms([sum(call.values()) for call in calls]):.2f} |")


def arithmetic() -> None:
    """The multiply-adds of a default call. It runs the boundary network at three sizes."""
    total, pixels = 0.0, FRAME[0] * FRAME[1] / 4 * (1 + 1 / 4 + 1 / 16)
    with np.load(WEIGHTS / "boundaries.npz") as data:
        for k, (stride, skip, _) in enumerate(data["layout"]):
            weights, pixels = data[f"weights{k}"], pixels / stride**2
            # The core skips a pair of inputs whose weights are zero for four outputs.
            for first in range(0, len(weights), 4):
                four = weights[first : first + 4]
                total += pixels * 2 * len(four) * four.reshape(len(four), -1, 2).any(axis=(0, 2)).sum()
            pixels *= 4 if skip >= 0 else 1
    verified, reviewed = later_networks()
    print(
        f"\nMillion multiply-adds: boundary network {total / 1e6:.1f}, verifier {verified / 1e6:.1f}, "
        f"figure network {reviewed / 1e6:.1f}"
    )


def later_networks() -> tuple[float, float]:
    """The mean multiply-adds of the verifier and of the figure network, on photos that show the object."""
    with np.load(WEIGHTS / "figure.npz") as data:
        sides = CROP_SIDE // data["strides"].cumprod()
        per_crop = sum(side**2 * data[f"weights{k}"].size for k, side in enumerate(sides))
    with np.load(WEIGHTS / "verifier_flexible.npz") as data:
        per_point, per_fit = data["point_layer"].size, data["whole_layer"].size
    one, photos, review, reviews = detectors(), frames(), _core.review, []

    def recorded(*arguments):
        reviews.append(review(*arguments))
        return reviews[-1]

    with patch.object(_core, "fit", wraps=_core.fit) as fit, patch.object(_core, "review", recorded):
        verified = 0
        for label, image in photos:
            fit.reset_mock()
            one[label].detect(image)
            points = len(next(iter(one[label].models.values()))[0].layout.outline.points)
            verified += sum(len(call.args[2].poses) for call in fit.mock_calls) * (
                points * per_point + per_fit
            )
    reviewed = sum(np.isfinite(result.log_odds).sum() for result in reviews) * per_crop
    return verified / len(photos), reviewed / len(photos)


def tensors(peers: Peers) -> None:
    ours, theirs = [], []
    for _, image in list(stretched_suite())[::16]:
        lines = np.concatenate(
            [sd.kernels.fit_lines(contour[:, :2], 1.5) for contour in sd.kernels.contours(image)]
        )
        spent, (width, height) = peers("tensor", lines, 30)
        theirs.append(spent)
        ours.append(
            cpu_seconds(
                sd.kernels.DistanceTensor, lines, (int(height), int(width)), orientations=30, threads=1
            )
        )
    print(
        f"\nTensor of {width}x{height}x30: {median_ms(ours):.1f} ms, "
        f"OpenFDCM {median_ms(theirs):.0f} ms, {median_ms(theirs) / median_ms(ours):.1f} times"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="a Python with opencv-contrib-python-headless and openfdcm")
    parser.add_argument("--plot", type=Path)
    parts = {
        "race": lambda: race(Peers(arguments.peers)),
        "chart": lambda: chart(Peers(arguments.peers), arguments.plot),
        "tensors": lambda: tensors(Peers(arguments.peers)),
        "arithmetic": arithmetic,
        "stages": stages,
        "cases": cases,
        "backends": backends,
        "threads": threads,
        "labels": labels.main,
        "timeout": timeout.main,
        "growth": growth.main,
    }
    parser.add_argument(
        "--only", nargs="+", choices=parts, default=[name for name in parts if name != "race"]
    )
    arguments = parser.parse_args()
    if not arguments.peers and {"race", "chart", "tensors"} & set(arguments.only):
        parser.error("race, chart and tensors need --peers")
    cv2.setNumThreads(1)
    for name in arguments.only:
        parts[name]()
