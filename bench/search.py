"""Measures sketch search: its accuracy on the benchmark photos, and its speed and size on 10,000.

    python bench/search.py accuracy|scale [--work DIR] [--threads 1]

`accuracy` compares a search with detection in every photo. `scale` makes its photos from crops and flips.
With --work, the photos and the index are kept for the next run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageOps

import sketchdet_native as sd
from sketchdet_native.index import Index
from sketchdet_native.index.index import default_shortlist
from sketchdet_native.index.shortlist import shortlist
from sketchdet_native.index.store import open_store

SUITES = Path(__file__).resolve().parents[2] / "shared/data/photos"
SKETCHES = {path.parent.name: path for path in sorted(SUITES.glob("ethz/sketches/*/*"))}
PHOTOS = sorted(SUITES.glob("*/images/*"))
ALSO_RIGHT = {"cup": "mug"}
SAMPLE_STEP = 50  # Detection is timed on every so many photos.


def categories():
    """What each photo shows, by its real path."""
    shown = defaultdict(set)
    for file in SUITES.glob("*/truth.json"):
        truth = json.loads(file.read_text())
        names = {each["id"]: ALSO_RIGHT.get(each["name"], each["name"]) for each in truth["categories"]}
        paths = {
            each["id"]: file.parent / "images" / Path(each["file_name"]).name for each in truth["images"]
        }
        for each in truth["annotations"]:
            shown[paths[each["image_id"]].resolve()].add(names[each["category_id"]])
    return shown


def accuracy(work, threads):
    folder = work / "real"
    folder.mkdir(exist_ok=True)
    for photo in PHOTOS:
        if not (link := folder / f"{photo.parts[-3]}-{photo.name}").exists():
            link.symlink_to(photo)
    index, shown = Index.build(folder, work / "real.index", threads=threads), categories()
    scores = defaultdict(lambda: defaultdict(float))
    for result in sd.Detector(SKETCHES, threads=threads).detect_many(index.folder, min_score=0.1):
        for found in reversed(result.detections):
            scores[found.label][result.image] = found.score

    print(f"{len(index)} photos. Targets: 9 right in the top 10, and 95% of those above 0.5 kept.")
    for label, sketch in SKETCHES.items():
        detector, own = sd.Detector({label: sketch}, threads=threads), scores[label]
        ranked, top = sorted(own, key=own.get, reverse=True), [each.image for each in index.search(detector)]
        right = [sum(label in shown[Path(path).resolve()] for path in each) for each in (top, ranked[:10])]
        print(f"{label}: {right[0]} right, {right[1]} by detect, {len({*top} & {*ranked[:10]})} the same")
        above = {path for path in ranked if own[path] >= 0.5}
        true = {path for path in above if label in shown[Path(path).resolve()]}
        for count in (default_shortlist(10), 200, default_shortlist(len(above))):
            with open_store(index.path) as store:
                kept = {str(index.folder / name) for name in shortlist(store, detector, count)}
            print(
                f"  a shortlist of {len(kept):3} keeps {len(above & kept)} of {len(above)} above 0.5, "
                f"and {len(true & kept)} of the {len(true)} right ones among those"
            )


def fill_folder(folder, count):
    folder.mkdir()
    rng = np.random.default_rng(0)
    for first, photo in enumerate(PHOTOS):
        with Image.open(photo) as file:
            picture = file.convert("RGB")
        for number in range(first, count, len(PHOTOS)):
            cut = rng.uniform(0, 0.15, 4) * (picture.size * 2)
            crop = picture.crop((*cut[:2], *(picture.size - cut[2:])))
            (ImageOps.mirror(crop) if rng.random() < 0.5 else crop).save(folder / f"{number:06}.jpg")


def timed(work):
    """Seconds on the clock, and of CPU."""
    start = np.array([time.perf_counter(), time.process_time()])
    work()
    return np.array([time.perf_counter(), time.process_time()]) - start


def scale(work, threads, count=10_000):
    folder, path = work / "many", work / "many.index"
    if not folder.exists():
        fill_folder(folder, count)
    for run in ("index", "rerun"):
        clock, cpu = timed(lambda: Index.build(folder, path, threads=threads))
        print(f"{run}: {clock:.1f} s, {cpu:.1f} s of CPU")
    index, sample = Index(path), sorted(folder.iterdir())[::SAMPLE_STEP]
    print(f"{len(index):,} photos, {path.stat().st_size / len(index) / 1000:.1f} KB each (target 30)")
    print("sketch     query s  of CPU  detect in each, CPU s  ratio  command s  (targets: 1 s, 50 times)")
    for label, sketch in SKETCHES.items():
        detector = sd.Detector(sketch, threads=threads)
        clock, cpu = map(
            median, zip(*(timed(lambda d=detector: index.search(d)) for _ in range(3)), strict=True)
        )
        each = timed(lambda d=detector: list(d.detect_many(sample)))[1] * len(index) / len(sample)
        call = [sys.executable, "-m", "sketchdet_native", "search", sketch, path, f"--threads={threads}"]
        whole = timed(lambda c=call: subprocess.run(c, check=True, capture_output=True))[0]
        print(f"{label:10}{clock:8.2f}{cpu:8.2f}{each:23.0f}{each / cpu:7.0f}{whole:11.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "scale"])
    parser.add_argument("--work", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        {"accuracy": accuracy, "scale": scale}[arguments.part](work, arguments.threads)


if __name__ == "__main__":
    main()
