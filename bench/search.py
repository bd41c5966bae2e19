"""Measures sketch search: with doodles, with faithful sketches, and its speed and size on 10,000 photos.

    python -m bench.search doodles|sketches|scale [--semantic] [--work DIR] [--threads 1]

`scale` makes its photos from crops and flips. With --work, photos and indexes are kept for the next run.
"""

import argparse
import json
import os
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageOps

import sketchdet_native as sd
from bench.data import DATA, colour_photo, ethz_sketches, fitted
from bench.data import PHOTOS as SUITES

COLLECTION = DATA / "collection"
DOODLES = sorted(COLLECTION.glob("doodles/*/*"))
PHOTOS = sorted(path for path in SUITES.glob("*/images/*") if path.parts[-3] not in ("floorplans", "piping"))
ALSO_RIGHT = {"cup": "mug"}
LOOKED_AT = 50  # The user likes the best right photo among so many.


def doodles(work, threads, semantic):
    """The ranking was chosen on every other class, from the first. The rest are reported apart."""
    path = work / ("semantic.index" if semantic else "collection.index")
    index = sd.Index.build(COLLECTION / "photos", path, semantic=semantic, threads=threads)
    classes, shares, read = (
        sorted({doodle.parent.name for doodle in DOODLES}),
        ([], []),
        cache(lambda path, _: sd.Scene(path)),
    )
    for doodle in DOODLES:
        detector = sd.Detector(doodle, mirror=True, threads=threads)

        def right(detector=detector, kind=doodle.parent.name, **options):
            found = index.search(detector, read=read, **options)
            return [each for each in found if Path(each.image).parent.name == kind]

        first = right()
        liked = (first or right(top=LOOKED_AT, shortlist=LOOKED_AT))[:1]
        counts = len(right(quick=True)), len(first), len(right(like=liked)) if liked else 0
        shares[classes.index(doodle.parent.name) % 2].append(counts)
    print("Right in the top 10, %   quick   full   after one like")
    for name, own in (
        ("classes tuned on", shares[0]),
        ("other classes", shares[1]),
        ("all", shares[0] + shares[1]),
    ):
        print("{:22}{:8.1f}{:7.1f}{:17.1f}".format(name, *np.mean(own, axis=0) * 10))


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


def sketches(work, threads, semantic):
    folder = work / "suites"
    folder.mkdir(exist_ok=True)
    for photo in PHOTOS:
        if not (link := folder / f"{photo.parts[-3]}-{photo.name}").exists():
            link.symlink_to(photo)
    index = sd.Index.build(folder, work / "suites.index", semantic=semantic, threads=threads)
    shown = categories()
    print(f"Right in the top 10 of {len(index)} photos")
    for sketch in (*ethz_sketches().values(), *sorted(SUITES.glob("kitchen/sketches/*/*"))):
        label, found = sketch.parent.name, index.search(sd.Detector(sketch, threads=threads))
        print(
            f"{label:10}",
            sum(ALSO_RIGHT.get(label, label) in shown[Path(each.image).resolve()] for each in found),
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


def cpu_seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def scale(work, threads, semantic, count=10_000):
    folder, path = work / "many", work / "many.index"
    if not folder.exists():
        fill_folder(folder, count)
    for run in ("index", "rerun"):
        seconds = cpu_seconds(sd.Index.build, folder, path, semantic=semantic, threads=threads)
        print(f"{run}: {seconds:.1f} s of CPU")
    index = sd.Index(path)
    print(f"{len(index):,} photos, {path.stat().st_size / len(index) / 1000:.1f} KB each")
    frames = [fitted(colour_photo(photo)) for photo in sorted(SUITES.glob("kitchen/images/*"))[::20]]
    print("CPU ms, and as detect calls at 640x480 (targets: 30 and 100)")
    for name, files, mirror in (
        ("sketches", ethz_sketches().values(), False),
        ("doodles", DOODLES[::12], True),
    ):
        times = []
        for file in files:
            plain, detector = (sd.Detector(file, mirror=flag, threads=threads) for flag in (False, mirror))
            call = median(cpu_seconds(plain.detect, frame) for frame in frames)
            times.append(
                [call, *(cpu_seconds(index.search, detector, quick=quick) for quick in (True, False))]
            )
        call, quick, full = np.median(times, axis=0) * 1000
        print(f"{name}: detect {call:.1f}", end="; ")
        print(f"quick {quick:.0f}, {quick / call:.0f}; full {full:.0f}, {full / call:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["doodles", "sketches", "scale"])
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        parts = {"doodles": doodles, "sketches": sketches, "scale": scale}
        parts[arguments.part](work, arguments.threads, arguments.semantic)


if __name__ == "__main__":
    main()
