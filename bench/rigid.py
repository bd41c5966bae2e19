"""The exact matcher on real jobs: `python -m bench.rigid [factory|boards|floorplans|piping|crops]...`.

Times are CPU times on one thread, the least of a few calls. "Passes" is a time over that of one upright
`cv2.matchTemplate` on the same image.
"""

import argparse
import json
import time

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import match_boxes, read_suite
from sketchdet_native.io.photo import read_photo
from tests.rendering import reshot, through

from .data import DATA, PHOTOS

FACTORY = DATA / "factory"
SHEETS = {
    "floorplans": {"size": (150, 900)},
    "piping": {"mirror": True, "scale": (0.75, 1.35), "stretch": 1.6},
}


def least_time(call, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        value = call()
        seconds.append(time.process_time() - start)
    return value, min(seconds)


def correlation_time(image, crop, repeats):
    return least_time(lambda: cv2.matchTemplate(image, crop, cv2.TM_CCOEFF_NORMED), repeats)[1]


def factory_jobs():
    for job in json.loads((FACTORY / "cases.json").read_text()):
        crops = {
            path.stem: read_photo(path) for path in sorted((FACTORY / "examples" / job["name"]).iterdir())
        }
        yield job, read_photo(FACTORY / job["image"]), crops


def tally(job, image, crops, found):
    """Counts the hits and false detections among rows of (label, centre, box).

    By the data's protocol, a detection that the image's border cuts is not counted as false.
    """
    left, hits, false = list(job["objects"]), 0, 0
    for label, (x, y), box in found:
        reach = max(0.05 * np.hypot(*crops[label].shape[:2]), 4)
        if near := [o for o in left if o["label"] == label and np.hypot(o["x"] - x, o["y"] - y) <= reach]:
            left.remove(near[0])
            hits += 1
        else:
            false += min(box[:2]) > 0 and box[2] < image.shape[1] and box[3] < image.shape[0]
    return hits, false


def factory():
    for job, image, crops in factory_jobs():
        repeats = 2 if image.size > 5e6 else 15
        sketches = {label: sd.Sketch.from_example(crop) for label, crop in crops.items()}
        line = f"{job['name']:10}"
        for scale in (1, None):
            detector = sd.Detector(sketches, rigid=True, rotation=job["rotation"], scale=scale, threads=1)
            found, seconds = least_time(lambda d=detector, i=image: d.detect(i), repeats)
            hits, false = tally(job, image, crops, [(d.label, (d.pose.x, d.pose.y), d.box) for d in found])
            passes = seconds / correlation_time(image, next(iter(crops.values())), repeats)
            line += f" | scale={scale}: {hits}/{len(job['objects'])}, {false} false, "
            line += f"{seconds * 1e3:.1f} ms, {passes:.2f} passes"
        print(line, flush=True)


def region_errors(photo, boxes, rng, tilt=0.0, **options):
    """Seeks each box of a photo in a turned copy of it.

    Yields the best detection's worst corner error in pixels, the number of detections, and the seconds.
    """
    shot, homography = reshot(photo, rng, rng.uniform(-180, 180), tilt)
    for box in boxes:
        corners = np.array(box)[[(0, 1), (2, 1), (2, 3), (0, 3)]]
        try:
            detector = sd.Detector(
                sd.Sketch.from_example(photo, box=box),
                rigid=True,
                rotation=180,
                tilt=tilt,
                threads=1,
                **options,
            )
        except sd.InputError:
            yield np.inf, 0, np.nan
            continue
        found, seconds = least_time(lambda d=detector: d.detect(shot), 2)
        errors = [
            np.hypot(*(through(d.pose.homography, corners) - through(homography, corners)).T).max()
            for d in found[:1]
        ]
        yield min(errors, default=np.inf), len(found), seconds


def random_boxes(shape, rng, count, width, height):
    corners = rng.integers(0, (shape[1] - width, shape[0] - height), (count, 2))
    return np.c_[corners, corners + np.array([width, height])].tolist()


def boards(seed=0):
    for tilt, tolerance in ((0, 0.25), (35, 0.5)):
        rng, rows = np.random.default_rng(seed), []
        for name in ("10.jpg", "04.jpg"):
            board = read_photo(FACTORY / "boards" / name)
            rows += region_errors(board, random_boxes(board.shape, rng, 12, 400, 300), rng, tilt, scale=1)
        errors, counts, seconds = np.array(rows).T
        print(
            f"regions at a tilt of {tilt}: {np.count_nonzero(errors <= tolerance)}/{len(rows)} with every "
            f"corner within {tolerance} px; "
            f"median {np.median(errors):.3f} px, {np.nanmedian(seconds) * 1e3:.0f} ms; "
            f"{np.maximum(counts - 1, 0).sum():.0f} further detections; "
            f"the worst {np.sort(errors)[-4:].round(2)}",
            flush=True,
        )


def crops(seed=0):
    """Random crops of everyday photos, in a turned and relit shot."""
    rng, rows = np.random.default_rng(seed), []
    for path in sorted((DATA / "boundaries/val").glob("*.jpg"))[seed::3]:
        photo = read_photo(path)
        rows += region_errors(photo, random_boxes(photo.shape, rng, 2, *rng.integers(40, 200, 2)), rng)
    errors, counts, seconds = np.array(rows).T
    print(
        f"crops: {np.count_nonzero(errors <= 1)}/{len(rows)} within 1 px, {np.isnan(seconds).sum()} refused, "
        f"{np.count_nonzero((counts == 0) & np.isfinite(seconds))} not found, "
        f"{np.maximum(counts - 1, 0).sum():.0f} further detections"
    )


def count_matches(photo, found):
    """The numbers of hits, of detections and of true objects."""
    hits = 0
    for label in set(found.labels):
        of_label = found[found.labels == label]
        hits += np.count_nonzero(
            match_boxes(of_label.boxes, of_label.scores, [o.box for o in photo.objects_of(label)]) >= 0
        )
    return hits, len(found), len(photo.objects)


def f1_of(hits, detections, objects):
    return 2 * hits / (detections + objects)


def sheets(name):
    suite, folder = read_suite(PHOTOS / name), PHOTOS / name
    examples = {label: read_photo(folder / f"examples/{label}.png") for label in suite.categories}
    sources = {"crops": {label: sd.Sketch.from_example(crop) for label, crop in examples.items()}}
    if (folder / "sketches").is_dir():
        sources["SVG"] = {label: folder / f"sketches/{label}/{label}.svg" for label in suite.categories}
    for kind, sketches in sources.items():
        detector, counts, seconds = (
            sd.Detector(sketches, rigid=True, rotation=180, threads=1, **SHEETS[name]),
            [],
            [],
        )
        for photo in suite.photos:
            image = read_photo(photo.path)
            found, spent = least_time(lambda d=detector, i=image: d.detect(i), 1)
            counts.append(count_matches(photo, found))
            seconds.append(spent)
        crop = next(iter(examples.values()))
        passes = np.median(seconds) / correlation_time(
            *(a if a.ndim == 2 else a[..., 1].copy() for a in (image, crop)), 1
        )
        per_sheet = " ".join(f"{100 * f1_of(*tally):.0f}" for tally in counts)
        print(
            f"{name} from {kind}: F1 {100 * f1_of(*np.sum(counts, axis=0)):.1f} ({per_sheet}), "
            f"{np.median(seconds):.2f} s, {passes:.1f} passes",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["factory", "boards", "crops", *SHEETS])
    parser.add_argument("--seed", type=int, default=0, help="Of the regions and crops.")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for job in arguments.jobs:
        if job in SHEETS:
            sheets(job)
        elif job == "factory":
            factory()
        else:
            {"boards": boards, "crops": crops}[job](arguments.seed)
