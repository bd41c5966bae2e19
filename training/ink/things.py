"""Generates houses and flowers, with the part names of Sadovnik and Chen (2011).

Left and right are the viewer's. The numbers are the ranges and probabilities of random choices.
"""

import numpy as np
from figures import SIDES
from pen import Pen, box, ring, towards


def house(pen: Pen):
    """The walls run from x = -0.5 to 0.5, and down from y = 0."""
    if pen.chance(0.22):
        (_block if pen.chance(0.68) else _skyline)(pen)
        return
    height = np.exp(pen.normal(-0.05, 0.42))
    walls, lift = box(-0.5, 0, 0.5, height), pen.between(0, 0.8) ** 3
    walls = [corner + 0.045 * pen.sloppiness * complex(*pen.normal(size=2)) for corner in walls]
    eave, peak = (
        0.5 + (pen.between(0.03, 0.2) if pen.chance(0.4) else 0),
        -1j * pen.between(0.2, 0.8 if height < 1.1 and pen.chance(0.8) else 1.5),
    )
    kind = pen.pick(gable=7, hipped=1.3, flat=2.2, deep=1.2)
    ridge = pen.between(0.2, 0.45)
    tops = {"hipped": [peak * 0.7 - ridge, peak * 0.7 + ridge], "flat": [-eave - 0.12j, eave - 0.12j]}
    roof = [-eave, *tops.get(kind, [peak + pen.normal(0, 0.07)]), eave]
    if pen.chance(0.2):  # The roof misses the walls.
        roof = np.array(roof) * pen.between(0.75, 1.2) + complex(*pen.normal(0, 0.1, 2))
    style = pen.pick(box=4, cup=3, arch=1.5, posts=1)
    if style == "box" and pen.chance(0.15):  # The top of the walls is drawn in a hurry.
        pen.polygon(
            "building", [*walls[:2], pen.normal(0, 0.2) - 1j * pen.between(0.05, 0.3), *walls[2:]], lift
        )
    elif style == "box":
        pen.polygon("building", walls, lift)
    elif style == "arch":
        pen.lines("building", walls, lift)
    elif style == "posts":
        pen.draw("building", walls[:2])
        pen.draw("building", walls[2:])
    else:
        pen.lines("building", [walls[n] for n in (1, 0, 3, 2)], lift)
    if kind != "flat" or pen.chance(0.5):
        is_closed = pen.chance(0.65 if style in ("cup", "posts") else 0.25)
        (pen.polygon if is_closed else pen.lines)("roof", roof, lift)
    for level in np.linspace(0, 1, pen.count(4, 6))[1:-1] if kind == "gable" and pen.chance(0.1) else ():
        pen.draw("roof", level * peak + (1 - level) * np.array([-eave, eave]))
        if pen.chance(0.6):
            x = (2 * level - 1) * eave
            pen.draw("roof", [x, x + peak * (1 - abs(x) / eave)])
    if kind == "deep":
        back = (1 if pen.chance(0.5) else -1) * pen.between(0.5, 1.3) - 1j * pen.between(0, 0.25)
        edge = np.sign(back.real) * 0.5
        pen.lines("roof", [peak, peak + back, edge + back, edge], 0.4)
        pen.lines("building", [edge + back, edge + back + 1j * height, edge + 1j * height], 0.4)
    if pen.chance(0.15):
        x = pen.between(0.15, 0.3) * (1 if pen.chance(0.6) else -1)
        pen.lines(
            "roof", box(x - 0.06, peak.imag * pen.between(0.85, 1.1), x + 0.06, peak.imag * (1 - 2 * abs(x)))
        )
    has_door = pen.chance(0.8 if kind == "flat" else 0.6)
    door = _door(pen, height) if has_door else 0
    _windows(pen, height, door, 1 if kind == "flat" else 0.5)
    if kind != "flat" and pen.chance(0.06):  # Bricks or boards
        for level in np.linspace(0, height, pen.count(4, 8))[1:-1]:
            pen.draw("building", 1j * level + np.array([-0.5, 0.5]))


def _skyline(pen: Pen):
    """A distant house: walls and roof in one line, which stands on the ground."""
    height, is_flat = np.exp(pen.normal(0, 0.4)), pen.chance(0.4)
    walls = box(-0.5, 0, 0.5, height)
    ridge = [] if is_flat else [complex(pen.normal(0, 0.15), -pen.between(0.15, 0.7))]
    floor = walls[:1] if ridge and pen.chance(0.5) else []
    pen.lines("building", [*walls[:2], *ridge, *walls[2:], *floor], 0.15)
    door = _door(pen, height) if pen.chance(0.4) else 0
    _windows(pen, height, door, 0.2)


def _block(pen: Pen):
    """A building without a roof: rows of windows, and mostly a door."""
    columns, rows = pen.count(1, 4), pen.count(1, 4)
    has_door = pen.chance(0.7) or columns * rows == 1
    height = (rows + has_door) * pen.between(0.6, 1.2) / max(columns, 1.6)
    (pen.lines if pen.chance(0.5) else pen.polygon)("building", box(-0.5, 0, 0.5, height), 0.25)
    pitch = complex(0.9 / columns, 0.92 * height / (rows + has_door))
    wide, high = pen.between(0.15, 0.33) * pitch.real, pen.between(0.2, 0.36) * pitch.imag
    has_bars = columns * rows <= 4 and pen.chance(0.3)
    for x in (np.arange(columns) + 0.5) * pitch.real - 0.45:
        for y in (np.arange(rows) + 0.65) * pitch.imag:
            centre, part = (
                complex(x, y) + 0.02 * complex(*pen.normal(size=2)),
                f"{SIDES[int(x > 0)][1]} window",
            )
            pen.polygon(part, centre + np.array(box(-wide, -high, wide, high)), 0.05)
            for bar in (wide, 1j * high) if has_bars else ():
                pen.draw(part, [centre - bar, centre + bar])
    if has_door:
        x, half = pen.normal(0, 0.1), pen.between(0.07, 0.16)
        pen.lines("door", box(x - half, height - pen.between(0.6, 1) * pitch.imag, x + half, height), 0.12)
    if pen.chance(0.15):  # It lines a street that runs into the distance.
        lean = np.exp(1j * pen.normal(0, 0.5))
        pen.strokes = [stroke * lean for stroke in pen.strokes]


def _door(pen: Pen, ground):
    x, half, top = (
        pen.normal(0, 0.11),
        pen.between(0.07, 0.17),
        ground - min(ground, 1) * pen.between(0.3, 0.65),
    )
    frame, kind = box(x - half, top, x + half, ground), pen.pick(open=6, round=2, closed=2)
    if kind == "round":
        pen.draw("door", [frame[0], *ring(x + 1j * (top + half), 2 * half, None, 0.5, 0.5, 8), frame[3]])
    else:
        (pen.lines if kind == "open" else pen.polygon)("door", frame, 0.12)
    if pen.chance(0.35):
        pen.dot("door knob", x + half * (0.5 if pen.chance(0.7) else -0.5) + 0.5j * (top + ground), 0.045)
    if pen.chance(0.15):
        steps = np.linspace(0, 1, 8)
        way = (
            pen.normal(0, 0.25) * steps
            + pen.normal(0, 0.06) * np.sin(6 * steps)
            + 1j * pen.between(0.25, 0.7) * steps
        )
        edges = [x + side * half * (1 + steps * pen.between(0, 1)) + 1j * ground + way for side in (-1, 1)]
        for path in edges if pen.chance(0.5) else [[*edges[0], *edges[1][::-1]]]:
            pen.draw("path", path)
    return x


def _windows(pen: Pen, height, door, share):
    if not pen.chance(share):
        return
    half, apart = pen.between(0.06, 0.14), pen.between(0.2, 0.33)
    floors = pen.count(1, int(2.5 * height)) if height > 1.1 else 1
    has_bars, is_round = pen.chance(0.35), pen.chance(0.12)
    sides = SIDES if pen.chance(0.75) else [SIDES[int(door < 0)]]
    if height > 1.2 and pen.chance(0.25):  # One column of large windows
        half, apart, sides = pen.between(0.15, 0.3), pen.between(0, 0.08), sides[:1]
    for level in (np.arange(floors) + pen.between(0.35, 0.75)) * height * 0.65 / floors:
        for side, name in sides:
            centre, part = side * apart + 1j * (level + pen.normal(0, 0.02)), f"{name} window"
            if is_round:
                pen.loop(part, centre, 2 * half)
            else:
                pen.polygon(part, centre + half * np.array(box(-1, -pen.between(0.7, 1.3), 1, 1)), 0.08)
            for bar in (half, 1j * half) if has_bars else ():
                pen.draw(part, [centre - bar, centre + bar])


def flower(pen: Pen):
    """The bloom is 1 across, about the origin."""
    kind = pen.pick(scallops=5, loops=3, petals=3, rings=0.7, rays=0.4, tulip=0.8, scrawl=0.7)
    heart, count = pen.between(0.08, 0.55), pen.count(4, 8 if pen.chance(0.85) else 14)
    has_heart = kind not in ("tulip", "scrawl") and pen.chance(0.7)
    if kind == "rays" or (has_heart and heart > 0.2):
        has_heart, heart = True, max(heart, 0.45 * (kind == "rays"))
        pen.loop("stigma", 0, heart, heart * pen.between(0.8, 1.2))
    elif has_heart:
        pen.dot("stigma", 0, heart)
    if kind == "scallops":
        depth = (1 - heart) * pen.between(0.12, 1.1) if has_heart else pen.between(0.35, 0.9)
        pen.lobes("petals", 0, 1, pen.between(0.8, 1.1), count, depth)
    elif kind in ("rings", "rays"):
        for way in ring(0, 2, 2, pen.between(0, 1), 1, count + 1 + 6 * (kind == "rays"))[1:]:
            if kind == "rings":
                pen.loop("petals", way * 0.3, pen.between(0.3, 0.45))
            else:
                pen.draw("petals", way * np.array([heart / 2, pen.between(0.35, 0.5)]))
    elif kind == "tulip":
        cup = ring(-0.25j, 0.8, 1.3, 0, 0.5, 10)
        pen.lines("petals", [*cup, -0.4 - 0.45j, -0.2 - 0.1j, -0.5j, 0.2 - 0.1j, 0.4 - 0.45j, cup[0]], 0.04)
    elif kind == "scrawl":
        turns = np.linspace(0, pen.between(2, 4), 50)
        pen.draw(
            "petals", (0.1 + 0.4 * turns / turns[-1]) * np.exp(2j * np.pi * turns) + 0.1 * np.exp(15j * turns)
        )
    else:
        _petals(pen, count, heart / 2 if has_heart else 0.03, 1 if kind == "petals" else pen.between(0, 0.3))
    is_potted = pen.chance(0.22)
    if not is_potted and kind != "rays" and pen.chance(0.12):
        return
    top, foot = (
        1j * pen.between(heart / 2, 0.55),
        0.55j + towards(pen.normal(0, 6 if is_potted else 13)) * np.exp(pen.between(-1.1, 0.75)),
    )
    steps = np.linspace(0, 1, 9)
    stem = top + (foot - top) * (steps + 1j * pen.normal(0, 0.07) * np.sin(np.pi * steps))
    for side in (-0.04, 0.04) if pen.chance(0.12 if has_heart else 0.02) else (0,):
        pen.draw("stem", stem + side)
    is_leafy, is_bare = pen.chance(0.75 if is_potted else 0.45), pen.chance(0.15)
    for side, name in SIDES:
        base, step = (
            stem[pen.count(4, 7 if is_potted else 8)],
            towards(side * pen.between(90, 150)) * pen.between(0.3, 0.75),
        )
        if is_leafy and pen.chance(0.85):
            pen.draw(f"{name} leaf", [base, base + step]) if is_bare else pen.leaf(
                f"{name} leaf", base, step, pen.between(0.25, 0.6)
            )
    if not is_potted and pen.chance(0.25):  # It leans.
        lean = np.exp(1j * pen.normal(0, 0.35))
        pen.strokes = [stroke * lean for stroke in pen.strokes]
    if is_potted:
        _pot(pen, foot)


def _petals(pen: Pen, count, inner, lift):
    """Petals that leave the circle of radius `inner` and return. `lift` is the chance of a pen lift."""
    turns, first, path = np.linspace(0, 1, 11), pen.between(0, 1), []
    fatness = pen.between(0.12, 0.42) * 5 / count
    for number in range(count):
        way = np.exp(2j * np.pi * (first + (number + pen.normal(0, 0.1)) / count))
        base = inner * np.exp(2j * np.pi * (turns - 0.5) / count)
        bulge = (0.5 - inner) * pen.between(0.8, 1.2) * np.sin(np.pi * turns) ** 0.8
        path += list(way * (base + bulge - 1j * fatness * (0.5 - inner) * np.sin(2 * np.pi * turns)))
        if number == count - 1 or pen.chance(lift):
            pen.draw("petals", path)
            path = []


def _pot(pen: Pen, top):
    half, height = pen.between(0.35, 0.8), pen.between(0.6, 1.2)
    base = half * pen.between(0.55, 1)
    corners = top + np.array([-half, -base + 1j * height, base + 1j * height, half])
    if pen.chance(0.3):
        pen.loop("pot", top, 2 * half, 0.25)
        pen.lines("pot", corners)
    else:
        pen.polygon("pot", corners)
    if pen.chance(0.45):
        wide, deep, floor = base * pen.between(1.25, 1.8), pen.between(0.12, 0.3), top + 1j * height
        kind = pen.pick(oval=1, dish=1, slab=1)
        if kind == "oval":
            pen.loop("saucer", floor + 0.35j * deep, 2 * wide, deep * 1.2)
        else:
            dish = floor + np.array([-wide, -0.8 * wide + 1j * deep, 0.8 * wide + 1j * deep, wide])
            (pen.lines if kind == "dish" else pen.polygon)("saucer", dish, 0.05)
