"""The samples' pictures, and what a user would have drawn, boxed or ticked to begin with."""

from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ...arrays import Bytes, Floats
from .painting import Canvas, placed, ring, rounded

STEEL, BRASS, MAT, PEN = (196, 200, 205), (214, 176, 92), (52, 74, 98), (28, 44, 110)


class Scenes(NamedTuple):
    """The boxes and strokes are in the first picture's pixels."""

    pictures: dict[str, Bytes]
    boxes: tuple[tuple[str, list[float]], ...] = ()  # Each with its label.
    good: tuple[str, ...] = ()
    strokes: tuple[Floats, ...] = ()


def _points(text: str) -> Floats:
    return np.array([pair.split(",") for pair in text.split()], float)


def _box_around(outline: Floats, margin_px: float) -> list[float]:
    return [
        *(outline.min(axis=0) - margin_px).round().tolist(),
        *(outline.max(axis=0) + margin_px).round().tolist(),
    ]


def trays(rng: np.random.Generator) -> Scenes:
    """Nuts and washers to count, among screws."""
    screw = _points("-26,-11 -17,-11 -17,-5 24,-5 29,0 24,5 -17,5 -17,11 -26,11")
    kinds = {
        "nut": ([ring(25, 6), ring(11)], STEEL),
        "washer": ([ring(24), ring(13)], BRASS),
        "screw": ([screw], STEEL),
    }
    pictures, boxes = {}, {}
    for number in (1, 2, 3):
        canvas, laid = Canvas(960, 660, MAT, rng), {name: list[Floats]() for name in kinds}
        for row, column in product(range(7), range(10)):
            name = str(rng.choice([*kinds, ""], p=[0.4, 0.3, 0.17, 0.13]))
            at = np.array([62 + 88 * column + 44 * (row % 2), 66 + 88 * row]) + rng.uniform(-13, 13, 2)
            if name:
                outlines = placed(kinds[name][0], at, rng.uniform(0, 360))
                laid[name] += outlines
                if number == 1 and row <= 3 and column <= 5 and name != "screw":
                    boxes[name] = _box_around(outlines[0], 6)
        for name, outlines in laid.items():
            canvas.lay(outlines, kinds[name][1])
        pictures[f"tray-{number}.jpg"] = canvas.photographed()
    return Scenes(pictures, tuple(sorted(boxes.items())))


def plates(rng: np.random.Generator) -> Scenes:
    """Twelve plates to inspect, of which four have a flaw."""
    rim = _points("-150,-85 60,-85 60,-40 150,-40 150,85 -110,85 -150,45")
    holes = [ring(17, centre=at) for at in ((-110, -48), (112, 46), (20, -48))] + [ring(36, centre=(-35, 24))]
    chipped = np.insert(rim, 5, _points("70,85 56,66 38,85"), axis=0)
    pictures, box = {}, list[float]()
    for number in range(1, 13):
        canvas = Canvas(520, 390, MAT, rng)
        pose = np.array([260, 195]) + rng.uniform(-18, 18, 2), rng.uniform(-12, 12) if number > 1 else 0
        outlines = placed([chipped if number == 6 else rim, *(holes[1:] if number == 8 else holes)], *pose)
        canvas.lay(outlines, (np.array(STEEL) * rng.uniform(0.95, 1.05)).tolist())
        if number == 9:
            canvas.write(placed([_points("28,52 52,22 96,-8")], *pose), (110, 112, 118), 2)
        if number == 11:
            canvas.write(placed([ring(5, centre=(-104, 14))], *pose), (168, 116, 70), 12)
        pictures[f"plate-{number:02}.jpg"] = canvas.photographed()
        box = box or _box_around(outlines[0], 14)
    return Scenes(pictures, (("plate", box),), tuple(pictures)[1:5])


FIGURES = {
    "fish": "-100,0 -55,-48 15,-42 58,-6 58,-6 100,-46 100,-46 86,0 100,46 100,46 58,6 58,6 15,42 -55,48",
    "bottle": "-12,-95 -12,-95 12,-95 12,-95 12,-40 36,-20 36,95 36,95 -36,95 -36,95 -36,-20 -12,-40",
    "heart": "0,-35 0,-35 35,-85 90,-55 75,15 0,80 0,80 -75,15 -90,-55 -35,-85",
    "boot": "-60,-85 -60,-85 10,-85 10,-85 8,15 85,40 88,80 88,80 -64,80 -64,80",
    "mushroom": "0,-85 80,-55 92,5 92,5 22,0 22,0 34,85 -34,85 -22,0 -22,0 -92,5 -92,5 -80,-55",
    "moon": "40,-88 40,-88 -25,-45 -25,45 40,88 40,88 -50,80 -92,0 -50,-80",
}


def cut_outs(rng: np.random.Generator) -> Scenes:
    """Photos of paper figures to search, no two of one shape, and a sketch of a fish."""
    pictures, strokes = {}, list[Floats]()
    for number, (name, figure) in product(range(1, 7), FIGURES.items()):
        canvas, middle = Canvas(400, 300, rng.uniform(45, 115, 3).tolist(), rng), np.array([200, 150])
        for at in rng.uniform(0, (400, 300), (4, 2)):
            pebble = rounded(ring(rng.uniform(14, 34), 6) + rng.normal(0, 5, (6, 2)))
            canvas.lay([pebble + at], rng.uniform(90, 150, 3).tolist())
        corners = _points(figure)
        bent = corners * rng.uniform(0.88, 1.12, 2) + 5 * np.sin(corners[:, ::-1] / 45 + rng.uniform(0, 6, 2))
        pose = middle + rng.uniform(-30, 30, 2), rng.uniform(-12, 12), rng.uniform(0.9, 1.25)
        canvas.lay(placed([rounded(bent)], *pose), rng.uniform(160, 255, 3).tolist())
        pictures[f"{name}-{number}.jpg"] = canvas.photographed()
        strokes = strokes or placed([rounded(corners)[[*range(8 * len(corners)), 0]]], *pose)
    return Scenes(pictures, strokes=tuple(strokes))


def flowchart(rng: np.random.Generator) -> Scenes:
    """A photo of a diagram on paper."""

    def by_hand(corners: Floats) -> Floats:
        line = np.concatenate([np.linspace(start, end, 12) for start, end in pairwise(corners)])
        wobbly: Floats = line + 2.2 * np.sin(line[:, ::-1] / 31 + rng.uniform(0, 6, 2))
        return wobbly

    def arrow(shaft: Floats) -> list[Floats]:
        tip, back = shaft[-1], (shaft[-2] - shaft[-1]) / np.hypot(*(shaft[-2] - shaft[-1]))
        aside = np.array([back[1], -back[0]])
        return [shaft, np.array([tip + 22 * back + 12 * aside, tip, tip + 22 * back - 12 * aside])]

    shapes = [
        _points("270,130 460,126 464,246 272,250 270,130"),
        _points("680,100 790,188 682,280 570,190 680,100"),
        _points("580,430 786,426 790,550 584,554 580,430"),
        _points("262,432 458,430 460,550 264,552 262,432"),
        *(ring(46, centre=at)[[*range(48), 0]] for at in ((110, 190), (684, 720))),
    ]
    shafts = ("160,190 264,190", "468,188 564,190", "682,286 684,420", "576,492 468,492", "362,426 364,258")
    arrows = [line for shaft in (*shafts, "686,558 684,668") for line in arrow(_points(shaft))]
    canvas = Canvas(900, 840, (226, 220, 206), rng)
    canvas.write([by_hand(corners) for corners in (*shapes, *arrows)], PEN, 3)
    return Scenes({"flowchart.jpg": canvas.photographed()})


BY_VIEW: dict[str, Callable[[np.random.Generator], Scenes]] = {
    "count": trays,
    "inspect": plates,
    "search": cut_outs,
    "ink": flowchart,
}
