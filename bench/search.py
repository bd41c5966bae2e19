"""Measures sketch search: with doodles, with faithful sketches, and its speed and size on 10,000 photos.

    python -m bench.search doodles|sketches|scale [--semantic] [--work DIR] [--threads 1]

`scale` makes its photos from crops and flips. With --work, photos and indexes are kept for the next run.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageOps

import sketchdet_native as sd
from bench.data import DATA, colour_photo, ethz_sketches, fitted
from bench.data import PHOTOS as SUITES

COLLECTIONS = ("collection", "collection2")  # They have no class in common.
DOODLES = {name: sorted((DATA / name).glob("doodles/*/*")) for name in COLLECTIONS}
PHOTOS = sorted(path for path in SUITES.glob("*/images/*") if path.parts[-3] not in ("floorplans", "piping"))
ALSO_RIGHT = {"cup": "mug"}
LOOKED_AT = 50  # The user likes the best right photo among this many.


def collection_index(name, work, threads, semantic):
    path = work / f"{name}{'-semantic' * semantic}.index"
    return sd.Index.build(DATA / name / "photos", path, semantic=semantic, threads=threads)


def doodles(work, threads, semantic):
    """Searches each collection for its own doodles, and for the other's, whose objects it lacks."""
    for name, other in zip(COLLECTIONS, reversed(COLLECTIONS), strict=True):
        index = collection_index(name, work, threads, semantic)
        search = partial(index.search, read=cache(lambda path, _: sd.Scene(path)))
        is_convincing = defaultdict(list)
        counts, listed, listed_right = [], Counter(), Counter()
        for doodle in DOODLES[name] + DOODLES[other]:
            detector, kind = sd.Detector(doodle, mirror=True, threads=threads), doodle.parent.name
            matches = search(detector)
            for match, word in zip(matches, matches.sureness, strict=True):
                listed[word] += 1
                listed_right[word] += len(of_kind([match], kind))
            is_convincing["present" if doodle in DOODLES[name] else "absent"].append(matches.is_convincing)
            if doodle in DOODLES[name]:
                right = of_kind(matches, kind)
                liked = (right or of_kind(search(detector, top=LOOKED_AT, shortlist=LOOKED_AT), kind))[:1]
                after = of_kind(search(detector, like=liked), kind) if liked else []
                counts.append((len(of_kind(search(detector, quick=True), kind)), len(right), len(after)))
        quick, full, after_like = np.mean(counts, axis=0) * 10
        print(f"{name}: right in the top 10: {full:.1f}%; quick {quick:.1f}%; after a like {after_like:.1f}%")
        for word in ("likely", "possible", "doubtful"):
            print(f'  right of the {listed[word]} "{word}": {listed_right[word] / max(listed[word], 1):.0%}')
        for case, answers in is_convincing.items():
            print(f"  convincing where the object is {case}: {np.mean(answers):.0%}", flush=True)


def of_kind(matches, kind):
    return [match for match in matches if Path(match.image).parent.name == kind]


def categories():
    """What each photo shows, by its real path."""
    shown = defaultdict(set)
    for file in SUITES.glob("*/truth.json"):
        truth = json.loads(file.read_text())
        names = {kind["id"]: ALSO_RIGHT.get(kind["name"], kind["name"]) for kind in truth["categories"]}
        paths = {row["id"]: file.parent / "images" / Path(row["file_name"]).name for row in truth["images"]}
        for box in truth["annotations"]:
            shown[paths[box["image_id"]].resolve()].add(names[box["category_id"]])
    return shown


def sketches(work, threads, semantic):
    folder = work / "suites"
    folder.mkdir(exist_ok=True)
    for photo in PHOTOS:
        if not (link := folder / f"{photo.parts[-3]}-{photo.name}").exists():
            link.symlink_to(photo)
    index = sd.Index.build(
        folder,
        work / ("suites-semantic.index" if semantic else "suites.index"),
        semantic=semantic,
        threads=threads,
    )
    lacking = collection_index("collection2", work, threads, semantic)  # It shows none of these objects.
    shown = categories()
    print(f"Right in the top 10 of {len(index)} photos; convincing there; convincing in collection2")
    for sketch in (*ethz_sketches().values(), *sorted(SUITES.glob("kitchen/sketches/*/*"))):
        label, detector = sketch.parent.name, sd.Detector(sketch, threads=threads)
        found = index.search(detector)
        right = sum(ALSO_RIGHT.get(label, label) in shown[Path(match.image).resolve()] for match in found)
        print(f"{label:10} {right:2}", found.is_convincing, lacking.search(detector).is_convincing)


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
        ("doodles", DOODLES["collection"][::12], True),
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
