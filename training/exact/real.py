"""The jobs with real photos that the score may learn from. docs/accuracy.md credits their sources."""

import json
from collections.abc import Iterator

import numpy as np

import sketchdet_native as sd
from bench.data import DATA, PHOTOS
from bench.rigid import SHEETS, factory_jobs
from sketchdet_native.evaluation import read_suite
from sketchdet_native.io.photo import read_photo

from .jobs import Job, Shot, Thing

MOST_FACTORY_PIXELS = 6e6  # Larger photos are left out. Their two jobs are easy, and slow to search.


def kitchen() -> Iterator[Job]:
    folder = PHOTOS / "kitchen"
    suite = read_suite(folder)
    for name in suite.categories:
        sketch = sd.Sketch.from_example(
            folder / f"examples/{name}.jpg", mask=folder / f"sketches/{name}/{name}.png"
        )
        photos = [photo for photo in suite.photos if photo.objects_of(name)]
        shots = [
            Shot(read_photo(p.path), [Thing(name, tuple(o.box)) for o in p.objects_of(name)]) for p in photos
        ]
        yield Job(f"kitchen {name}", {name: sketch}, {}, shots)


def sheets() -> Iterator[Job]:
    for name, options in SHEETS.items():
        suite = read_suite(PHOTOS / name)
        crops = {
            label: sd.Sketch.from_example(PHOTOS / name / f"examples/{label}.png")
            for label in suite.categories
        }
        shots = [
            Shot(read_photo(p.path), [Thing(o.category, tuple(o.box)) for o in p.objects])
            for p in suite.photos
        ]
        yield Job(name, crops, {"rotation": 180, **options}, shots)
        if (PHOTOS / name / "sketches").is_dir():
            drawings = {label: PHOTOS / name / f"sketches/{label}/{label}.svg" for label in suite.categories}
            yield Job(name, drawings, {"rotation": 180, **options}, shots[::2])


def factory() -> Iterator[Job]:
    for job, image, crops in factory_jobs():
        if image.shape[0] * image.shape[1] > MOST_FACTORY_PIXELS:
            continue
        reach = {label: max(0.05 * np.hypot(*crop.shape[:2]), 4) for label, crop in crops.items()}
        things = [Thing(o["label"], (o["x"], o["y"]), reach[o["label"]]) for o in job["objects"]]
        sketches = {label: sd.Sketch.from_example(crop) for label, crop in crops.items()}
        for scale in (1, None):
            yield Job(
                f"factory {job['name']}",
                sketches,
                {"rotation": job["rotation"], "scale": scale},
                [Shot(image, things, lists_cut_things=False)],
            )


def located(names: tuple[str, ...] = ("rods", "shiny_washers")) -> Iterator[Job]:
    for name in names:
        folder = DATA / "real" / name
        truth, sketches = json.loads((folder / "truth.json").read_text()), {}
        for label, files in truth["examples"].items():
            crop = read_photo(folder / files[0])
            origin = truth.get("origins", {}).get(label, np.divide(crop.shape[1::-1], 2))
            sketches[label] = sd.Sketch.from_example(crop).with_origin(*origin)
        shots = [
            Shot(
                read_photo(folder / row["file"]),
                [Thing(label, (x, y), truth["tolerance"]) for label, x, y in row["objects"]],
            )
            for row in truth["images"]
        ]
        yield Job(name, sketches, truth["options"], shots)


SOURCES = (kitchen, sheets, factory, located)
