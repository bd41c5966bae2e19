"""A folder of plain generated photos, a few of which show the animal."""

import numpy as np

from tests.pipeline.planted import HEIGHT, WIDTH, save
from tests.sketch.figures import ANIMAL, BRACKET, arc, filled, gear, painted, turned

OTHERS = [BRACKET, gear(7), arc(150, 150, 120, 80)]
CENTRED = ANIMAL - (143, 158)
# The animal's outline by file name: at several sizes and places, and in a portrait photo.
ANIMALS = {
    "animal-large.jpg": CENTRED * 0.9 + (170, 120),
    "animal-small.jpg": CENTRED * 0.22 + (270, 45),
    "more/animal-portrait.png": CENTRED * 0.5 + (100, 230),
}
MIRRORED = CENTRED * (-0.6, 0.6) + (120, 130)
TURNED = turned(CENTRED * 0.55, -90, (0, 0)) + np.array([190, 110])


def picture(outline, size=(WIDTH, HEIGHT)):
    return painted(filled([outline], max(size))[: size[1], : size[0]], (30, 40, 150), (235, 225, 200))


def fill(folder, others):
    for name, outline in ANIMALS.items():
        save(folder / name, picture(outline, (HEIGHT, WIDTH) if "portrait" in name else (WIDTH, HEIGHT)))
    save(folder / "mirrored.jpg", picture(MIRRORED))
    save(folder / "turned.jpg", picture(TURNED))
    rng = np.random.default_rng(0)
    for number in range(others):
        shape = turned(OTHERS[number % len(OTHERS)] - 150, rng.uniform(0, 360), (0, 0))
        save(folder / f"{number:02}.jpg", picture(shape * rng.uniform(0.3, 0.7) + rng.uniform(100, 150, 2)))
    return folder


def box(outline):
    return [*outline.min(axis=0), *outline.max(axis=0)]
