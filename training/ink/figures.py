"""Generates faces and bodies, with the part names of Table 1 in Sadovnik and Chen (2011).

Left and right are the viewer's. The numbers are the ranges and probabilities of random choices.
"""

from itertools import pairwise

import numpy as np
from pen import Pen, box, ring, towards

SIDES = ((-1, "left"), (1, "right"))


def face(pen: Pen):
    height = pen.between(0.85, 1.35)
    if pen.chance(0.1):
        pen.draw("face", ring(0, 1, height, pen.between(-0.2, -0.1), pen.between(0.72, 0.85)))
        pen.draw("face", ring(0, 1, height, 0.55, 0.4))
    else:
        pen.loop("face", 0, 1, height)
    features(pen, 0, 1, height)
    if pen.chance(0.45):
        size = pen.between(0.14, 0.32)
        for side, name in SIDES:
            centre = side * 0.49 + 1j * pen.normal(-0.03, 0.04)
            if pen.chance(0.75):
                pen.draw(
                    f"{name} ear", centre + side * ring(0, size * pen.between(0.8, 1.5), size, -0.27, 0.54)
                )
            else:
                pen.loop(f"{name} ear", centre + side * size / 3, size * 0.7, size)
    if pen.chance(0.25):
        hair(pen, "face", 0, 1, height)


def features(pen: Pen, centre, width, height, part=None):
    """Eyes, nose and mouth, all under the name `part` if there is one."""
    centre += pen.normal(0, 0.05) * width
    apart, level, size = pen.between(0.12, 0.26), pen.between(-0.25, -0.05), pen.between(0.04, 0.2)
    kind, has_brows = pen.pick(dot=5, ring=3, pupil=1.2, arc=1), pen.chance(0.1)
    for side, name in SIDES:
        eye, label = (
            centre + side * apart * width + 1j * (level + pen.normal(0, 0.02)) * height,
            part or f"{name} eye",
        )
        if kind == "dot":
            pen.dot(label, eye, size * width * 0.8)
        elif kind == "arc":
            pen.draw(label, ring(eye, 0.2 * width, size * width, 0.5, 0.5))
        else:
            pen.loop(label, eye, (size + 0.05) * width, (size + 0.05) * width * pen.between(0.6, 1.3))
        if kind == "pupil":
            pen.dot(label, eye, 0.04 * width)
        if has_brows:
            pen.draw(label, ring(eye - 1j * (size / 2 + 0.04) * width, 0.24 * width, 0.1 * width, 0.55, 0.4))
    if pen.chance(0.3 if part else 0.55):
        nose, reach = centre + 1j * (level + 0.2) * height, pen.between(0.04, 0.1) * width
        shapes = (
            [-1j, -1 + 1j, 0.5 + 1j],
            [-1j, 1 + 0.7j, 1j],
            [-1j, 1j],
            [-1j, -1 + 1j, 1 + 1j, -1j],
            ring(0, 1.6),
        )
        pen.draw(part or "nose", nose + reach * np.array(shapes[pen.count(0, 4)]))
    if pen.chance(0.94):
        mouth, wide = centre + 1j * pen.between(0.16, 0.3) * height, pen.between(0.2, 0.65) * width
        kind, deep = pen.pick(smile=6, flat=1.5, frown=1, open=1, grin=1), pen.between(0.1, 0.35) * height
        smile = ring(-1j * deep / 3, wide, deep, 0.04, 0.42)
        paths = {"smile": smile, "flat": smile.real, "frown": smile.conj(), "grin": [*smile, smile[0]]}
        pen.draw(part or "mouth", mouth + np.array(paths.get(kind, ring(0, wide * 0.7, deep * 0.6))))


def hair(pen: Pen, part, centre, width, height):
    kind = pen.pick(spikes=2, long=3, scrawl=2, hat=1)
    if kind == "spikes":
        for root in ring(0, width, height, 0.62, 0.26, pen.count(3, 7)):
            pen.draw(part, centre + root * np.array([0.95, pen.between(1.2, 1.6)]))
    elif kind == "long":
        for side in (-1, 1) * pen.count(1, 2):
            path = np.array(
                [-0.5j, 0.4 - 0.42j, 0.58, 0.6 + 0.4j, pen.between(0.6, 0.9) + 1j * pen.between(0.5, 1)]
            )
            pen.draw(
                part, centre + side * path.real * width * pen.between(0.9, 1.2) + 1j * path.imag * height
            )
    elif kind == "scrawl":
        arc = ring(0, width, height, 0.55, 0.4, pen.count(8, 20))
        pen.draw(
            part, centre + arc * (1 + 0.25 * (-1) ** np.arange(len(arc)) * pen.between(0.3, 1, len(arc)))
        )
    else:
        pen.draw(part, centre - 0.35j * height + width * np.array([-0.75, 0.75]))
        pen.draw(part, ring(centre - 0.35j * height, width * 0.8, height * pen.between(0.6, 1.2), 0.5, 0.5))


def body(pen: Pen):
    """A stick figure or a figure in outline, standing, walking or sitting. The torso is 1 long."""
    width = np.exp(pen.between(np.log(0.35), np.log(1.3)))
    height, lean = width * pen.between(0.8, 1.3), towards(pen.normal(0, 7 if pen.chance(0.75) else 28))
    kind = pen.pick(stick=7, oval=0.8, block=1.2, dress=0.8, outline=1.2, clothed=1)
    neck = pen.between(0.1, 0.3) if pen.chance(0.3) else 0.0
    head = (
        -lean * (neck + height / 2)
        + pen.normal(0, 0.08) * width
        - 1j * width * pen.between(0, 0.3) * pen.chance(0.2)
    )
    pen.loop("head", head, width, height)
    if pen.chance(0.3):
        features(pen, head, width, height, "head")
    if pen.chance(0.22):
        hair(pen, "head", head, width, height)
    half = 0 if kind == "stick" else pen.between(0.18, 0.42)
    for side in ((-0.08, 0.08) if half and pen.chance(0.4) else (0,)) if neck else ():
        pen.draw("neck", [side - lean * neck, side])

    def at(across, down):
        return lean * (down - 1j * across)

    arms, legs = _limb_angles(pen)
    shoulder = pen.between(0.0, 0.5) if kind == "stick" else pen.between(0.05, 0.25)
    length = pen.between(0.35, 1.5)
    thickness = pen.between(0.1, 0.25) if kind == "outline" or (half and pen.chance(0.4)) else 0
    arm_reach = pen.between(0.3, 1.3)
    hips = 0.5 * half
    arm_paths = [
        _limb(at(s * half * 0.9, shoulder), *arms[s > 0], arm_reach * pen.between(0.85, 1.15))
        for s in (-1, 1)
    ]
    leg_paths = [_limb(at(s * hips, 1), *legs[s > 0], length * pen.between(0.85, 1.15)) for s in (-1, 1)]
    if kind == "outline":
        _outline(pen, [at(-half, 0.05), at(half, 0.05)], arm_paths, leg_paths, max(thickness, 0.15))
    elif kind == "clothed":
        _clothes(pen, at, half, leg_paths)
        _limbs(pen, "arm", arm_paths, thickness)
    else:
        _torso(pen, kind, at, half)
        _limbs(pen, "arm", arm_paths[: 2 if pen.chance(0.88) else pen.count(0, 1)], thickness)
        _limbs(pen, "leg", leg_paths[: 2 if pen.chance(0.92) else pen.count(0, 1)], thickness)
    if kind == "stick" and pen.chance(0.25):
        _join_torso(pen)
    if pen.chance(0.06):
        lying = towards(pen.normal(0, 20)) ** 2 * (1j if pen.chance(0.5) else -1j)
        pen.strokes = [stroke * lying for stroke in pen.strokes]


def _limb_angles(pen: Pen):
    """Angles for the arms and for the legs, left first: of each limb's upper half and its lower half."""
    way = 1 if pen.chance(0.5) else -1
    spread, bend = pen.between(20, 125), 35 if pen.chance(0.4) else 5
    arms = [side * (spread + pen.normal(0, 18)) for side in (-1, 1)]
    if pen.chance(0.2):
        arms = sorted(way * pen.between(30, 120, 2))
    arms = [(angle, angle + pen.normal(0, bend)) for angle in arms]
    if pen.chance(0.15):
        return arms, [(way * pen.between(55, 105), pen.normal(way * 15, 25)) for _ in range(2)]
    spread, bend = pen.between(3, 50), 32 if pen.chance(0.35) else 4
    legs = [side * spread + pen.normal(0, 9) for side in (-1, 1)]
    return arms, [(angle, angle + pen.normal(0, bend)) for angle in legs]


def _limb(root, upper, lower, length):
    return root + length / 2 * np.cumsum([0, towards(upper), towards(lower)])


def _torso(pen: Pen, kind, at, half):
    if kind == "stick":
        pen.draw("torso", [at(0, pen.normal(0, 0.05)), at(0, 1)])
    elif kind == "oval":
        oval = ring(0.5j, 2 * half, 1.05, pen.between(0.6, 0.9), pen.between(0.85, 1.05))
        pen.draw("torso", at(oval.real, oval.imag))
    elif kind == "block":
        corners = np.array(box(-half, 0, half, 1))
        corners = at(corners.real, corners.imag)
        if pen.chance(0.6):
            pen.polygon("torso", corners, 0.3)
        else:
            pen.lines("torso", corners[[1, 0, 3, 2]], 0.4)
    else:
        pen.lines("torso", [at(-half / 3, 0), at(-1.4 * half, 1), at(1.4 * half, 1), at(half / 3, 0)], 0.3)


def _clothes(pen: Pen, at, half, legs):
    """A shirt, trousers and perhaps shoes."""
    pen.lines(
        "torso", [at(-0.1, 0), at(-half, 0.1), at(-half, 1), at(half, 1), at(half, 0.1), at(0.1, 0)], 0.3
    )
    (left, left_inner), (right_inner, right) = (_edges(path, 0.85 * half) for path in legs)
    pen.lines("left leg", [*left, *left_inner[:0:-1], at(0, 1.15)], 0.15)
    pen.lines("right leg", [*right, *right_inner[:0:-1], at(0, 1.15)], 0.15)
    for path, (side, name) in zip(legs, SIDES, strict=True) if pen.chance(0.4) else ():
        pen.loop(f"{name} leg", path[-1] + 0.08 * side + 0.06j, 1.3 * half, 0.14)


def _join_torso(pen: Pen):
    """A stick figure's torso runs on into one leg."""
    if leg := next(
        (name for name in pen.rng.permutation(["left leg", "right leg"]) if name in pen.parts), None
    ):
        torso, limb = pen.parts.index("torso"), pen.parts.index(leg)
        if abs(pen.strokes[torso][-1] - pen.strokes[limb][0]) < 0.25:
            pen.strokes[torso] = np.concatenate([pen.strokes[torso], pen.strokes.pop(limb)[1:]])
            del pen.parts[limb]


def _edges(path, thickness):
    """The left and right edge of a limb that hangs down along `path`."""
    steps = np.gradient(path)
    across = 0.5j * thickness * steps / np.abs(steps)
    return path + across, path - across


def _limbs(pen: Pen, limb, paths, thickness):
    has_tips, has_toes = pen.chance(0.15), limb == "leg" and pen.chance(0.2)
    if len(paths) == 2 and not thickness and paths[0][0] == paths[1][0] and pen.chance(0.2):
        pen.draw(f"{SIDES[pen.count(0, 1)][1]} {limb}", [*paths[0][::-1], *paths[1][1:]])
        return
    for path, (side, name) in zip(paths, SIDES, strict=False):
        if thickness:
            one, other = _edges(path, thickness)
            pen.lines(f"{name} {limb}", [*one, *other[::-1]], 0.1)
        else:
            pen.draw(f"{name} {limb}", [*path, path[-1] + side * 0.18] if has_toes else path)
        if has_tips:
            pen.loop(f"{name} {limb}", path[-1] + side * 0.05, pen.between(0.12, 0.3), pen.between(0.1, 0.18))


def _outline(pen: Pen, shoulders, arms, legs, thickness):
    """One contour around the body, lifted here and there. A stroke is named for most of its corners."""
    corners, names = [shoulders[0] * 0.3], ["torso"]
    for name, path in (
        ("left arm", arms[0]),
        ("left leg", legs[0]),
        ("right leg", legs[1]),
        ("right arm", arms[1]),
    ):
        one, other = _edges(path, thickness)
        corners += [*one, *other[::-1]]
        names += ["torso", *[name] * 5]
    corners, names = [*corners, shoulders[1] * 0.3], [*names, "torso"]
    lift = pen.between(0, 0.35)
    cuts = [0, *(n for n in range(1, len(corners) - 1) if pen.chance(lift)), len(corners) - 1]
    for start, end in pairwise(cuts):
        covered = names[start + 1 : end + 1]
        pen.draw("torso" if len(covered) > 10 else max(covered, key=covered.count), corners[start : end + 1])
