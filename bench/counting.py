"""Counting by appearance, and learning from marks: `python -m bench.counting [PART]`."""

import argparse
import json
import runpy
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import find_sketches, read_suite, report, search_suite

from .data import DATA, PHOTOS
from .timing import cpu_seconds, to_outlines

REAL = DATA / "real"
SCALE = (0.6, 1.6)
# Pictures are dealt into quarters, so many in a row to each. Three pairs come from each video.
RUN_LENGTHS = {"repeats": 1, "nuclei": 1, "pairs": 3}
# The settings were chosen on quarters 0 and 2. Quarter 1 of the repeats and nuclei also set the threshold.
QUARTERS = {"all": (0, 1, 2, 3), "first half": (0, 2), "second half": (1, 3), "last quarter": (3,)}
WAYS = {"one box": {}, "three boxes": {"examples": 3}, "ten marks": {"marks": 10}}


def accuracy() -> None:
    """Scored by the data's own script."""
    job_of = runpy.run_path(str(DATA.parent / "real_jobs.py"))["Job"]
    for suite, run_length in RUN_LENGTHS.items():
        for way in ["one box"] if suite == "pairs" else WAYS:
            for name, quarters in QUARTERS.items():
                job = job_of(REAL / suite, **WAYS[way])
                rows = job.truth["images"]
                job.truth["images"] = [row for k, row in enumerate(rows) if k // run_length % 4 in quarters]
                print(f"{suite}, {way}, {name}: {job.run()}", flush=True)


def kitchen() -> None:
    """Four much hidden objects, each taught from one masked photo."""
    folder = PHOTOS / "kitchen"
    suite = read_suite(folder)
    sketches = find_sketches(suite, folder / "sketches", examples=folder / "examples")
    for name, quarters in QUARTERS.items():
        photos = tuple(photo for k, photo in enumerate(suite.photos) if k % 4 in quarters)
        mean = report(search_suite(replace(suite, photos=photos), sketches, threads=1), fppi=(1.0,))["mean"]
        print(f"kitchen, {name}: {mean['detection_rate']}; by default {mean['at_min_score']}", flush=True)


def pictures(suite: str) -> Iterator[tuple[np.ndarray, list[list[int]]]]:
    for row in json.loads((REAL / suite / "truth.json").read_text())["images"]:
        yield cv2.imread(str(REAL / suite / row["file"])), row["boxes"]


def taught(image: np.ndarray, box: list[int]) -> sd.Detector:
    return sd.Detector(sd.Sketch.from_example(image, box=box), scale=SCALE, threads=1)


def elsewhere() -> None:
    """Seeks each kind of thing in the pictures of all other kinds."""
    kinds = [(image, taught(image, box)) for image, (box, *_) in pictures("repeats")]
    counts = np.array([len(detector.detect(other)) for (_, detector), (other, _) in permutations(kinds, 2)])
    print(f"{np.count_nonzero(counts)} of {len(counts)} searches find something: {counts[counts > 0]}")


def least_ms(call: Callable[..., object], *arguments: object, **options: object) -> float:
    return 1e3 * min(cpu_seconds(call, *arguments, **options) for _ in range(5))


def speed() -> None:
    """Against one colour correlation with the same crop, at one scale."""
    for suite in ("repeats", "nuclei"):
        rows = []
        for image, (box, *further) in pictures(suite):
            detector, (x0, y0, x1, y1) = taught(image, box), box
            marks = {"right": further[:2], "wrong": detector.detect(image)[-3:]}
            search = least_ms(detector.detect, image)
            peer = least_ms(cv2.matchTemplate, image, image[y0:y1, x0:x1], cv2.TM_CCOEFF_NORMED)
            rows.append(
                {
                    "search, ms": search,
                    "matchTemplate, ms": peer,
                    "search over matchTemplate": search / peer,
                    "with all outlines, ms": least_ms(to_outlines, detector, image),
                    "teaching, ms": least_ms(taught, image, box),
                    "refined, ms": least_ms(detector.refined, image, **marks),
                    "search after refined, ms": least_ms(detector.refined(image, **marks).detect, image),
                }
            )
        for name in rows[0]:
            values = [row[name] for row in rows]
            print(f"{suite}, {name}: median {np.median(values):.2f}, most {max(values):.2f}", flush=True)


def growth() -> None:
    """A real picture, first on a plain ground of ten times its area, and then repeated to fill that."""
    for image, (box, *_) in list(pictures("repeats"))[:3]:
        detector, repeated = taught(image, box), np.tile(image, (2, 5, 1))
        alone = np.full_like(repeated, np.median(image, axis=(0, 1)))
        alone[: image.shape[0], : image.shape[1]] = image
        print(
            "; ".join(
                f"{photo.size / 3e6:.2f} megapixels, {len(detector.detect(photo))} objects: "
                f"{least_ms(detector.detect, photo):.1f} ms"
                for photo in (image, alone, repeated)
            )
        )


PARTS = {"accuracy": accuracy, "elsewhere": elsewhere, "kitchen": kitchen, "speed": speed, "growth": growth}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    part = parser.parse_args().part
    cv2.setNumThreads(1)
    for measure in [PARTS[part]] if part else PARTS.values():
        measure()
