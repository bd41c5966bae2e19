"""Generates everyday things that are no face, body, house or flower, as negative examples.

The numbers are the ranges and probabilities of random choices.
"""

import numpy as np
from pen import Pen, box, ring, towards

OTHER = "other"


def tree(pen: Pen):
    height, half, width = pen.between(0.6, 1.5), pen.between(0.05, 0.2), pen.between(0.8, 1.5)
    kind = pen.pick(leafy=6, round=2, fir=2, palm=1)
    if kind == "leafy":
        pen.lobes(OTHER, -0.45j, width, 1, pen.count(5, 13), pen.between(0.08, 0.3))
    elif kind == "round":
        pen.loop(OTHER, -0.5j, width, 1)
    elif kind == "fir":
        edge = np.array([-1.6j, 0.3 - 1j, 0.1 - 1j, 0.45 - 0.5j, 0.2 - 0.5j, 0.6, 0])
        pen.lines(OTHER, [*edge[::-1], *-edge[1:].conj()])
    else:
        for angle in np.linspace(70, 290, pen.count(4, 6)):
            pen.leaf(OTHER, 0, towards(angle) * pen.between(0.5, 0.8), 0.25)
    trunk = [
        -half,
        -half + 0.6j * height,
        -1.5 * half + 1j * height,
        1.5 * half + 1j * height,
        half + 0.6j * height,
        half,
    ]
    for path in [trunk] if pen.chance(0.35) else [trunk[:3], trunk[3:]]:
        pen.draw(OTHER, path)
    for _ in range(pen.count(2, 5) * pen.chance(0.2)):
        pen.dot(OTHER, complex(pen.normal(0, 0.2), pen.normal(-0.5, 0.2)), 0.12)


def cloud(pen: Pen):
    pen.lobes(OTHER, 0, pen.between(1.2, 2.8), 1, pen.count(4, 11), pen.between(0.1, 0.35))


def sun(pen: Pen):
    pen.loop(OTHER, 0, 1)
    count, start = pen.count(5, 12), pen.between(0.48, 0.65)
    for angle in np.arange(count) * 360 / count + pen.normal(0, 7, count):
        pen.draw(OTHER, towards(angle) * np.array([start, start + pen.between(0.2, 0.6)]))


def furniture(pen: Pen):
    """A table, or with a back, a chair or bench."""
    half, depth, slant, height = (
        pen.between(0.3, 1),
        pen.between(0.08, 0.5),
        pen.normal(0, 0.15),
        pen.between(0.3, 0.9),
    )
    top = [-half, slant - half - 1j * depth, slant + half - 1j * depth, half]
    kind = pen.pick(board=5, round=2, line=1)
    if kind == "round":
        pen.loop(OTHER, -0.25j * depth, 2.2 * half, depth + 0.15)
    else:
        pen.polygon(OTHER, top, 0.3) if kind == "board" else pen.draw(OTHER, [-half, half])
    thickness = 0.08 * pen.chance(0.3)
    for x in (-0.9, 0.9, -0.6, 0.6)[: 2 * pen.count(1, 2)]:
        leg = x * half + np.array([0, 1j, 1j, 0]) * height * abs(x) + [0, 0, thickness, thickness]
        pen.draw(OTHER, leg if thickness else leg[:2])
    if pen.chance(0.45):
        pen.lines(OTHER, box(slant - half, -depth - pen.between(0.4, 1), slant + half, -depth), 0.3)


def cabinet(pen: Pen):
    """A box with panels, shelves, knobs or a stand: a dresser, screen, book or stove."""
    height = np.exp(pen.normal(0, 0.45))
    pen.polygon(OTHER, box(0, 0, 1, height), pen.between(0, 0.6))
    kind, count = pen.pick(plain=2, shelves=3, screen=2, doors=1, text=2, solid=1.5), pen.count(2, 4)
    for level in np.arange(1, count + 1) * height / (count + 1):
        if kind in ("shelves", "text"):
            pen.draw(
                OTHER, 1j * level + np.array([0, 1] if kind == "shelves" else [0.2, pen.between(0.5, 0.85)])
            )
        if kind == "shelves" and count % 2:
            pen.dot(OTHER, 0.5 + 1j * (level - 0.1), 0.06)
    if kind == "screen":
        pen.polygon(OTHER, box(0.1, 0.1 * height, pen.between(0.7, 0.9), 0.88 * height))
        pen.lines(OTHER, 1j * height + np.array([0.45, 0.4 + 0.2j, 0.6 + 0.2j, 0.55]))
    if kind == "doors":
        pen.draw(OTHER, [0.5, 0.5 + 1j * height])
        for x in (0.42, 0.58):
            pen.dot(OTHER, x + 0.5j * height, 0.06)
    if kind == "solid":
        back = 0.3 - 0.25j
        pen.lines(OTHER, [0, back, 1 + back, 1 + back + 1j * height, 1 + 1j * height], 0.4)
        pen.draw(OTHER, [1, 1 + back])


def animal(pen: Pen):
    length, size = pen.between(0.9, 1.6), pen.between(0.3, 0.6)
    pen.loop(OTHER, 0, length, pen.between(0.4, 0.7))
    head = length / 2 + size / 4 - 1j * pen.between(0.1, 0.6)
    pen.loop(OTHER, head, size * 1.2, size)
    for x in np.linspace(-0.35, 0.35, 2 * pen.count(1, 2)) * length:
        leg = x + 0.22j + np.array([0, 0.4j, 0.08 + 0.4j, 0.08])
        pen.draw(OTHER, leg if size > 0.45 else leg[:2])
    pen.draw(OTHER, -length / 2 + np.array([0, -0.2 - 0.05j, -0.3 + 1j * pen.normal(-0.2, 0.2)]))
    for side in (-1, 1)[: pen.count(0, 2)]:
        pen.leaf(OTHER, head + size * (0.3 * side - 0.4j), towards(180 - 20 * side) * size * 0.5, 0.6)
    if pen.chance(0.5):
        pen.dot(OTHER, head + 0.1 * size, 0.04)


def vehicle(pen: Pen):
    """A car, or a boat with a sail."""
    if pen.chance(0.6):
        pen.polygon(OTHER, [0.4j, 0, 0.35, 0.55 - 0.35j, 1.2 - 0.35j, 1.45, 1.9, 1.9 + 0.4j])
        for x in (0.45, 1.45):
            pen.loop(OTHER, x + 0.48j, pen.between(0.25, 0.4))
    else:
        pen.polygon(OTHER, [-1, -0.6 + 0.4j, 0.6 + 0.4j, 1])
        pen.draw(OTHER, [0, -1.3j])
        pen.lines(OTHER, [-1.3j, pen.between(0.4, 0.9) - 0.25j, -0.25j])


def pole(pen: Pen):
    """Something on a stick: a sign, lamp, balloon or umbrella."""
    kind, length = pen.pick(round=4, board=2, shade=2, dome=2), pen.between(0.8, 2.5)
    if kind == "round":
        pen.loop(OTHER, -0.5j, pen.between(0.7, 1.1), 1)
    else:
        tops = {"board": box(-0.5, -0.7, 0.5, 0), "shade": [-0.5, -0.25 - 0.6j, 0.25 - 0.6j, 0.5]}
        pen.polygon(OTHER, tops.get(kind, ring(0, 2, 1.3, 0.5, 0.5, 9)), 0.08)
    for x in (-0.06, 0.06) if pen.chance(0.3) else (0,):
        pen.draw(OTHER, [x, x + 1j * length])
    if pen.chance(0.2):
        pen.loop(OTHER, 1j * length, 0.7, 0.2)


def dish(pen: Pen):
    """A plate, wheel, ball, pizza or cookie."""
    height = pen.between(0.4, 1.1)
    pen.loop(OTHER, 0, 1, height)
    kind = pen.pick(plain=2, rim=2, spokes=2, spots=2)
    if kind == "rim":
        pen.loop(OTHER, 0, 0.65, 0.65 * height)
    for end in ring(0, 1, height, pen.between(0, 1), 0.33, pen.count(2, 3)) if kind == "spokes" else ():
        pen.draw(OTHER, [end, -end])
    for _ in range(pen.count(4, 9) if kind == "spots" else 0):
        pen.dot(OTHER, complex(pen.between(-0.33, 0.33), pen.between(-0.33, 0.33) * height), 0.1)


def ground(pen: Pen):
    """Hills, waves, grass, a road or a fence."""
    kind, count = pen.pick(hills=2, waves=2, grass=3, road=2, fence=2), pen.count(3, 9)
    steps = np.arange(2 * count + 1)
    if kind == "hills":
        pen.lines(OTHER, steps - 1j * (steps % 2) * pen.between(0.6, 2.5, len(steps)), 0.25)
    for row in range(pen.count(1, 3)) if kind in ("waves", "road", "fence") else ():
        pen.draw(OTHER, steps + 1j * (1.5 * row + 0.5 * (steps % 2) * (kind == "waves")))
    for x in steps[::2] if kind in ("grass", "fence") else ():
        lean = pen.normal(0, 0.7 if kind == "grass" else 0.1)
        pen.draw(OTHER, [x + 3j, x + lean - 1j, x + 1 + 3j][: pen.count(2, 3) if kind == "grass" else 2])


def contraption(pen: Pen):
    """A meaningless object: boxes, rings, blobs, lines and hatching, each attached to an earlier piece."""
    place, size = 0j, 1.0
    for _ in range(pen.count(1, 7)):
        width, height = size * np.exp(pen.normal(-0.2, 0.5, 2))
        turn = np.exp(1j * pen.normal(0, 0.7)) if pen.chance(0.3) else 1j ** pen.count(0, 3)
        kind = pen.pick(box=3, ring=2, blob=3, wedge=1, line=2, hatching=1.5, scribble=0.5)
        corners = place + turn * np.array(box(-width / 2, -height, width / 2, 0))
        if kind == "box":
            (pen.polygon if pen.chance(0.6) else pen.lines)(OTHER, corners, 0.3)
        elif kind == "ring":
            pen.loop(OTHER, corners.mean(), width, height)
        elif kind == "blob":
            rim = ring(0, width, height, pen.between(0, 1), pen.between(0.6, 1), pen.count(6, 14))
            pen.draw(OTHER, corners.mean() + rim * pen.between(0.5, 1.3, len(rim)))
        elif kind == "wedge":
            pen.lines(OTHER, [corners[0], corners[1:3].mean(), corners[3]], 0.3)
        elif kind == "scribble":
            pen.scribble(OTHER, place, width, height)
        else:
            for share in np.linspace(0, 1, 1 if kind == "line" else pen.count(2, 7)):
                pen.draw(OTHER, corners[:2] + share * turn * width)
        held = pen.strokes[pen.count(0, len(pen.strokes) - 1)]
        place, size = held[pen.count(0, len(held) - 1)], pen.between(0.2, 0.9)


def creature(pen: Pen):
    """A fish, bird or insect."""
    height = pen.between(0.3, 0.8)
    pen.loop(OTHER, 0, 1, height)
    if pen.chance(0.6):
        pen.polygon(OTHER, [-0.5, -0.85 - 0.25j, -0.85 + 0.25j], 0.1)
    for side in (-1, 1)[: pen.count(0, 2)]:
        pen.leaf(OTHER, -0.5j * height, towards(180 + 25 * side) * pen.between(0.3, 0.6), 0.6)
    for x in np.linspace(-0.25, 0.15, pen.count(0, 3)):
        pen.draw(OTHER, x + 0.45j * height * np.array([-1, 1]))
    if pen.chance(0.7):
        pen.dot(OTHER, 0.3 - 0.1j * height, 0.06)


def solid(pen: Pen):
    """A box, table or bed seen from above and to one side, perhaps with things on it or in it."""
    height = np.exp(pen.normal(-0.5, 0.5))
    back = complex(pen.between(0.15, 0.6) * pen.rng.choice([-1, 1]), -pen.between(0.15, 0.7))
    narrowing = pen.between(0.05, 0.22) if pen.chance(0.2) else 0
    rear = [narrowing + 1j * back.imag, 1 - narrowing + 1j * back.imag] if narrowing else [back, 1 + back]
    pen.polygon(OTHER, [0, *rear, 1], pen.between(0, 0.8))
    corner, edge = (rear[1], 1) if back.real > 0 else (rear[0], 0)
    if pen.chance(0.5):
        pen.lines(OTHER, [0, 1j * height, 1 + 1j * height, 1], 0.4)
        pen.lines(OTHER, [corner, corner + 1j * height, edge + 1j * height], 0.4)
        if pen.chance(0.35):
            pen.polygon(OTHER, box(0.1, 0.15 * height, pen.between(0.6, 0.9), 0.85 * height))
    else:
        for top in [0, 1, corner][: pen.count(2, 3)]:
            pen.draw(OTHER, [top, top + 1j * height])
    for _ in range(pen.count(0, 3) * pen.chance(0.4)):
        pen.loop(OTHER, pen.between(0.2, 0.8) + back * pen.between(0.3, 0.7), *pen.between(0.08, 0.3, 2))


def vessel(pen: Pen):
    """Any symmetric outline: a bottle, glass, vase, bowl, lamp or bag."""
    count = pen.count(3, 6)
    levels = np.sort(pen.between(0, np.exp(pen.normal(0.3, 0.5)), count))
    side = pen.between(0.05, 0.6, count) + 1j * levels
    if pen.chance(0.6):
        side = np.interp(np.linspace(0, count - 1, 4 * count), np.arange(count), side)
        side[1:-1] = np.convolve(side, np.ones(3) / 3, "valid")
    pen.lines(OTHER, [*side, *-side[::-1].conj()], 1.5 / len(side) * pen.chance(0.5))
    if pen.chance(0.5):
        pen.loop(OTHER, 1j * side[0].imag, 2 * side[0].real, 0.5 * side[0].real)
    else:
        pen.draw(OTHER, [side[0], -side[0].conj()])
    if pen.chance(0.25):
        pen.draw(OTHER, ring(1j * side[0].imag, 1.5 * side[0].real, pen.between(0.4, 1.2), 0.5, 0.5))


def beast(pen: Pen):
    """An animal in outline: on four legs, or a bird on two, or sitting up with ears."""
    kind, size = pen.pick(walking=4, bird=2, sitting=2), pen.between(0.35, 0.7)
    length, depth = pen.between(0.9, 1.6), pen.between(0.35, 0.8)
    head = complex(length / 2 + pen.between(0, 0.3), -pen.between(0.2, 0.9))
    if kind == "walking":
        belly, reach, thickness = [], pen.between(0.25, 0.8), pen.between(0.06, 0.16)
        for x in np.linspace(-0.42, 0.36, pen.count(2, 4)) * length:
            belly += [x + 0.5j * depth + step for step in (0, 1j * reach, thickness + 1j * reach, thickness)]
        rump = -length / 2 - 0.5j * depth
        back = [head - size / 2, length / 4 - 0.5j * depth, rump]
        pen.lines(OTHER, [*back, *belly, length / 2 + 0.2j * depth, head + 0.5j * size], 0.12)
        pen.draw(OTHER, [rump, rump - 0.15 - 0.1j, rump - 0.3 + 1j * pen.normal(0, 0.3)])
    elif kind == "bird":
        pen.loop(OTHER, 0, length, depth)
        pen.lines(OTHER, head + size * np.array([0.45 - 0.15j, 1, 0.45 + 0.15j]))
        pen.leaf(OTHER, 0.1, towards(pen.between(200, 290)) * pen.between(0.5, 0.9), 0.4)
        for x in (-0.12, 0.12):
            pen.draw(OTHER, x + 0.5j * depth + np.array([0, pen.normal(0, 0.1) + 0.4j]))
    else:
        head = -0.5j * (1 + size)
        pen.loop(OTHER, 0, pen.between(0.7, 1.1), 1)
        for angle in (-100, -35, 35, 100):
            pen.loop(OTHER, 0.58 * towards(angle), *pen.between(0.18, 0.35, 2))
    pen.loop(OTHER, head, size * pen.between(1, 1.5), size)
    for way in () if kind == "bird" else (towards(145), towards(215)):
        pen.leaf(OTHER, head + size * way / 2, way * size * pen.between(0.3, 0.9), 0.8)
    for x in (-0.18, 0.18)[: pen.count(0, 2)]:
        pen.dot(OTHER, head + size * (x - 0.1j), 0.05)


def woodland(pen: Pen):
    """A tree whose trunk is two lines or a box, with a crown of lobes, spikes, branches or tiers."""
    kind, half = pen.pick(lobes=5, spikes=1.5, branches=1.5, tiers=2), pen.between(0.05, 0.2)
    if kind == "spikes":
        rim = ring(-0.3j, 1.4, 1, 0.3, 0.9, 2 * pen.count(4, 8) + 1) + 0.3j
        pen.draw(OTHER, rim * np.resize([0.3, 1], len(rim)) - 0.2j)
    elif kind == "tiers":
        for tier in range(pen.count(1, 3)):
            pen.polygon(OTHER, np.array([-0.5, -0.8j, 0.5]) * 0.8**tier - 0.45j * tier)
    else:
        pen.lobes(OTHER, -0.42j, pen.between(0.8, 1.5), 1, pen.count(3, 11), pen.between(0.1, 0.45))
    for _ in range(pen.count(2, 5) if kind == "branches" else 0):
        pen.draw(OTHER, [0, towards(pen.between(120, 240)) * pen.between(0.3, 0.7)])
    trunk = np.array(box(-half, 0, half, pen.between(0.3, 1.6)))[[1, 0, 3, 2]]
    trunk[1:3] += np.array([-1, 1]) * half * pen.between(-0.2, 1)
    for path in [trunk] if pen.chance(0.3) else [trunk[:2], trunk[2:]]:
        pen.draw(OTHER, path)


SCENERY = (
    *[contraption] * 4,
    *[solid, vessel, beast, woodland] * 2,
    creature,
    tree,
    tree,
    cloud,
    sun,
    furniture,
    furniture,
    cabinet,
    cabinet,
    animal,
    vehicle,
    pole,
    dish,
    ground,
)
