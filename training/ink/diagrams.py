"""Generates diagrams: shapes with text, joined by arrows.

Points are complex numbers, and the unit of length is the height of a capital letter. The numbers in the
functions are the ranges and probabilities of random choices.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pen import ring
from writing import Writer

from sketchdet_native.ink.results import SHAPES
from sketchdet_native.ink.strokes import arc_lengths

WAYS = (1, 1j, -1, -1j)  # Right, down, left and up.


def resampled(path, step):
    along = arc_lengths(path)
    return np.interp(np.linspace(0, along[-1], int(min(along[-1] / step, 400)) + 3), along, path)


class Hand:
    """One person's way of drawing lines. `neatness` runs from 0 to 1, which is a drawing program's.

    `mess` scales all noise, and `rounding` the rounding of corners. `lift`, `hooks` and `repairs` are the
    probabilities of lifting the pen at a corner, of a hook at an end, and of drawing a piece again.
    """

    def __init__(self, rng, neatness):
        self.rng, between = rng, rng.uniform
        self.mess = np.exp(between(-1, 0.75)) * (1 - neatness)
        self.lift = rng.choice([0.03, 0.25, 0.5, 0.75, 0.97])
        self.rounding, self.hooks = between(0, 1) ** 2 * (1 - neatness), between(0, 0.8) ** 2 * (1 - neatness)
        self.repairs = between(0, 0.5) ** 2 * (1 - neatness)

    def noise(self, spread):
        return spread * self.mess * complex(*self.rng.standard_normal(2))

    def stroke(self, path, miss=0.1):
        """The path with its corners rounded, a waver, ends that miss by about `miss`, and perhaps a hook."""
        rng, path = self.rng, np.array(path, complex)
        length = np.abs(np.diff(path)).sum()
        path = resampled(path, min(0.2, length / 10 + 1e-6))
        for _ in range(int(3 * self.rounding + rng.random() * (self.mess > 0))):
            path[1:-1] = (path[:-2] + path[1:-1] + path[2:]) / 3
        share = np.linspace(0, 1, len(path))
        for wavelength in (14, 5, 2):
            waves = np.sin(2 * np.pi * (share * length / wavelength * rng.uniform(0.6, 1.4) + rng.random()))
            path += self.noise(0.008 * min(wavelength, 2 * length)) * waves
        for end, near in ((0, share), (-1, 1 - share)):
            path += self.noise(min(miss, 0.1 * length)) * np.exp(-near * length / 2)
            if rng.random() < self.hooks:
                hook = path[end] + rng.uniform(0.03, 0.3) * min(1, length / 2) * np.exp(7j * rng.random())
                path = np.append(path, hook) if end else np.append(hook, path)
                break
        return path

    def figure(self, sides, lift):
        """Strokes along consecutive sides. The pen lifts between some, and now and then within one."""
        rng, runs, strokes = self.rng, [sides[0]], []
        for side in sides[1:]:
            runs.append(side if rng.random() < lift else np.concatenate([runs.pop(), side]))
        for run in runs:
            run = resampled(np.array(run, complex), 0.15)
            for _ in range(2):  # Each end runs on, or stops short.
                run, more = run[::-1], rng.normal(0.05, 0.16) * self.mess * min(1, len(run) / 15)
                heading = (run[-1] - run[-2]) / (abs(run[-1] - run[-2]) + 1e-9)
                run = (
                    np.append(run, run[-1] + more * heading)
                    if more > 0
                    else run[: max(3, len(run) + int(more / 0.15))]
                )
            cut = (
                rng.integers(2, len(run) - 2)
                if len(run) > 10 and rng.random() < 0.03 + self.repairs / 2
                else 0
            )
            strokes += [run[: cut + rng.integers(4)], run[cut:]] if cut else [run]
            if rng.random() < self.repairs:  # A piece drawn again, mostly at an end.
                count = rng.integers(2, 8) if rng.random() < 0.7 else rng.integers(2, len(run) + 1)
                first = rng.choice([0, max(len(run) - count, 0), rng.integers(len(run) - 1)])
                again = run[first : first + count] + self.noise(0.06)
                strokes.append(
                    np.concatenate([strokes.pop(), again[::-1]])
                    if first + count == len(run) and rng.random() < 0.5
                    else again
                )
        return [self.stroke(stroke) for stroke in strokes]


class Thing(NamedTuple):
    """An object of a page. An arrow's `ends` are the numbers of the things that it joins, or -1."""

    category: str
    strokes: list
    ends: tuple = (-1, -1)


class Node(NamedTuple):
    number: int
    category: str
    centre: complex
    outline: np.ndarray

    def port(self, way):
        """Where a ray from the centre leaves the outline."""
        return self.outline[np.abs(np.angle((self.outline - self.centre) / way)).argmin()]

    def covers(self, points, margin=0.0):
        low, high = self.outline.real.min() - margin, self.outline.real.max() + margin
        top, bottom = self.outline.imag.min() - margin, self.outline.imag.max() + margin
        return (
            (points.real > low) & (points.real < high) & (points.imag > top) & (points.imag < bottom)
        ).any()


def _sides(category, half, hand):
    """The sides of a shape about the origin, around a text whose half width and half height are `half`."""
    rng, between = hand.rng, hand.rng.uniform
    x, y = half.real + between(0.1, 1.2) + between(0, 1.3) ** 4, half.imag + between(0.15, 1.1)
    if category == "circle":
        radius = max(abs(half) * between(1.05, 1.5), between(0.5, 1.8))
        x, y = radius * np.exp(rng.normal(0.03, 0.13 * min(hand.mess, 1.2), 2))
    if category == "pill":
        x = max(x + between(0, 0.8), y * between(1.3 if half.real > 1 else 1.6, 2.2))
        y = max(y, x / between(1.35, 2.2) * (rng.random() < 0.3 and half.real > 1))
    if category == "circle" or (category == "pill" and rng.random() < 0.45):
        unit = ring(0, 2, 2, rng.random(), 1 + rng.normal(0.04, 0.06) * min(hand.mess, 1), 41)
        fullness = 1 if category == "circle" else between(0.65, 1.1)
        u, v = (np.sign(axis) * np.abs(axis) ** fullness for axis in (unit.real, unit.imag))
        bulges = 1 + hand.mess * (
            rng.normal(0, 0.04) * np.linspace(-1, 1, 41) + (hand.noise(0.025) * unit**3).real
        )
        path = (x * u + 1j * y * v) * bulges * np.exp(1j * hand.noise(0.04).real)
        return [path[:21], path[20:]]
    if category == "pill":
        left, right = (min(y * between(0.6, 1.4), 0.8 * x) * np.exp(hand.noise(0.15).real) for _ in range(2))
        arcs = [
            ring(x - right, 2 * right, 2 * y, -0.25, 0.5, 11),
            ring(left - x, 2 * left, 2 * y, 0.25, 0.5, 11),
        ]
        arcs = [arc + hand.noise(0.08) for arc in arcs]
        return [arcs[0], [arcs[0][-1], arcs[1][0]], arcs[1], [arcs[1][-1], arcs[0][0]]]
    if category == "diamond":
        x = max(half.real * between(1.05, 1.7) + between(0.3, 1.2), 1.3)
        y = max(half.imag * between(1.7, 2.8), x * np.exp(between(-1.25, 0.1 if half.real > 1.6 else 0.45)))
        corners = np.array([x, 1j * y, -x, -1j * y]) + [hand.noise(0.055 * min(x, 1.5 * y)) for _ in range(4)]
    else:
        slant = between(0.3, 1.1) * (1 if rng.random() < 0.92 else -1) if category == "parallelogram" else 0
        x = max(x + 0.5 * abs(slant) * y, 1.3 * y * abs(slant))
        corners = np.array([x - 1j * y, x + 1j * y, 1j * y - x, -x - 1j * y])
        corners += [hand.noise(0.06 * min(x, y, 2)) for _ in range(4)] - (
            slant + hand.noise(0.04).real
        ) * corners.imag
    sides = [np.array(pair) for pair in pairwise([*corners, corners[0]])]
    if category == "box" and rng.random() < 0.1:  # Rounded corners
        cut = between(0.15, 0.4) * min(x, y)
        inner = [
            side + cut * np.array([1, -1]) * (side[1] - side[0]) / abs(side[1] - side[0]) for side in sides
        ]
        return [
            [*a, (a[1] + b[0] + 2 * side[1]) / 4, b[0]]
            for a, b, side in zip(inner, np.roll(inner, -1, 0), sides, strict=True)
        ]
    return sides


class Diagram:
    """Lays out and draws one random diagram, whose objects are then in `things`.

    `doodle` is a function that gives a Thing about 1 across, for use as a node. `is_bare` leaves out all
    text.
    """

    def __init__(self, rng, doodle=None, neatness=0.0, is_bare=False):
        self.rng, self.hand, self.writer = rng, Hand(rng, neatness), Writer(rng, neatness)
        self.things, self.nodes, self.routes, self.doodle = [], [], [], doodle
        self.wordiness = rng.choice([0, 4, 8, 13], p=[0.15, 0.35, 0.35, 0.15]) * (not is_bare)
        self.head = rng.choice(
            ["v", "barbs", "onward", "half", "triangle", "filled"], p=[0.42, 0.17, 0.14, 0.1, 0.11, 0.06]
        )
        self.head_size, self.gap = np.exp(rng.uniform(-1, 0.45)), rng.uniform(0, 1) ** 3
        self.is_free = rng.random() < 0.25
        self._place_nodes(rng.choice([0, 0, 1, 3, 6] if is_bare else [0, 1, 2, 3, 4, 5, 6, 7, 8, 10]))
        self._join_nodes()
        for _ in range(rng.poisson(0.35) if self.wordiness else 0):
            lines = [self.writer.phrase(rng.integers(3, 14)) for _ in range(rng.integers(1, 3))]
            self._write_near(lines, self.nodes[rng.integers(len(self.nodes))].centre, 6)

    def _node(self):
        """A node's category, strokes, text and outline, about the origin."""
        rng, hand = self.rng, self.hand
        category = rng.choice(SHAPES, p=[0.3, 0.22, 0.16, 0.17, 0.15])
        text, half = [], complex(rng.uniform(0.5, 4), rng.uniform(0.3, 1)) * (category != "circle")
        if self.doodle and rng.random() < 0.35:
            thing, size = self.doodle(), rng.uniform(3, 9)
            return (
                thing.category,
                [stroke * size for stroke in thing.strokes],
                [],
                ring(0, 1.2 * size, points=60),
            )
        if self.wordiness and rng.random() < (0.3 if category == "circle" else 0.95):
            most = {"circle": 2 if rng.random() < 0.75 else 6, "pill": 6}.get(category, self.wordiness)
            count = rng.choice([1, 2, 3], p=[0.7, 0.25, 0.05]) if category in ("box", "diamond") else 1
            text, half = self.writer.block(
                [self.writer.phrase(rng.integers(most // 3, most) + 1) for _ in range(count)]
            )
            shift = hand.noise(0.18)
            if rng.random() < 0.15 * hand.mess and half.real > 2:  # The text overruns its shape.
                overrun = half.real * rng.uniform(0.1, 0.35)
                half, shift = half - overrun, shift + overrun * rng.random()
            if rng.random() < 0.25 * hand.mess:  # Tall letters touch the outline.
                half = complex(half.real, half.imag * rng.uniform(0.4, 0.9))
            text = [stroke + shift for stroke in text]
        if rng.random() < 0.04 and text:  # Words with no shape around them
            return (
                "text",
                text,
                [],
                resampled(
                    (half.real + 0.4) * np.array([1, 1, -1, -1, 1])
                    + 1j * (half.imag + 0.4) * np.array([-1, 1, 1, -1, -1]),
                    0.2,
                ),
            )
        sides = _sides(category, half, hand)
        first = rng.integers(len(sides)) * (len(sides) > 2)
        lift = hand.lift * (0.2 if len(sides) == 2 else 0.7 if category == "pill" else 1)
        return (
            category,
            hand.figure(sides[first:] + sides[:first], lift),
            text,
            resampled(np.concatenate(sides), 0.1),
        )

    def _place_nodes(self, tries):
        """Place up to `tries` + 1 nodes on a grid, each beside one that is there already."""
        rng, cells = self.rng, [(0, 0)]
        downward = rng.choice([0.75, 0.45, 0.2], p=[0.6, 0.25, 0.15])
        self.pairs = []
        for _ in range(tries):
            parent = len(cells) - 1 if rng.random() < 0.65 else rng.integers(len(cells))
            step = (
                (0, 1)
                if rng.random() < downward
                else (rng.choice([-1, 1]), rng.choice([0, 1, -1], p=[0.55, 0.4, 0.05]))
            )
            if (cell := (cells[parent][0] + step[0], cells[parent][1] + step[1])) not in cells:
                self.pairs.append((parent, len(cells)))
                cells.append(cell)
        made, grid = [self._node() for _ in cells], np.array(cells) - np.min(cells, axis=0)
        extents = np.array([(np.ptp(outline.real), np.ptp(outline.imag)) for *_, outline in made])
        centres, room = np.zeros(len(cells), complex), rng.uniform(1.2, 4) + 2 * self.is_free
        for axis, way in enumerate((1, 1j)):
            spans = np.zeros(grid[:, axis].max() + 1)
            np.maximum.at(spans, grid[:, axis], extents[:, axis])
            ends = (spans + room * np.exp(rng.normal(0, 0.3, len(spans)))).cumsum()
            centres += way * (ends - spans / 2)[grid[:, axis]]
        for centre, (category, strokes, text, outline) in zip(centres, made, strict=True):
            centre += self.hand.noise(0.2) + self.is_free * room / 3 * complex(*rng.uniform(-1, 1, 2))
            self.nodes.append(Node(len(self.things), category, centre, outline + centre))
            self.things.append(Thing(category, [stroke + centre for stroke in strokes]))
            if text:
                self.things.append(Thing("text", [stroke + centre for stroke in text]))

    def _join_nodes(self):
        rng = self.rng
        pairs = [pair[:: -1 if rng.random() < 0.15 else 1] for pair in self.pairs if rng.random() < 0.95]
        extra = rng.poisson(len(self.nodes) / 4) if len(self.nodes) > 2 else 0
        pairs += [rng.choice(len(self.nodes), 2, replace=False) for _ in range(extra)]
        for number, (first, second) in enumerate(pairs):
            source, target = self.nodes[first], self.nodes[second]
            ends, starts = [source.number, target.number], [(source.port(way), way) for way in WAYS]
            stops = [(target.port(way), way) for way in WAYS]
            if number >= len(pairs) - extra and self.routes and rng.random() < 0.5:  # It meets another arrow.
                other, route = self.routes[rng.integers(len(self.routes))]
                k = min(int(len(route) * rng.uniform(0.15, 0.8)), len(route) - 2)
                across = 1j ** round(np.angle(route[k + 1] - route[k]) / (np.pi / 2) + 1)
                if rng.random() < 0.85:
                    ends[1], stops = other, [(route[k], across), (route[k], -across)]
                else:
                    ends[0], starts = other, [(route[k], across), (route[k], -across)]
            is_direct = ends == [source.number, target.number] and rng.random() < (
                0.9 if self.is_free else 0.08
            )
            corners = self._direct(source, target) if is_direct else self._square(starts, stops)
            if corners is not None:
                self._arrow(corners, tuple(ends), source.category == "diamond")
        if len(self.nodes) == 1 and rng.random() < 0.3:  # An arrow alone
            self.things.clear()
            self._arrow(
                np.array([0, rng.uniform(2, 8) * np.exp(1j * np.pi / 4 * rng.integers(8))]), (-1, -1), False
            )
        elif rng.random() < 0.12:  # An arrow with a loose end
            node, way = self.nodes[rng.integers(len(self.nodes))], np.exp(1j * np.pi / 4 * rng.integers(8))
            corners, order = node.port(way) + way * np.array([0, rng.uniform(2, 6)]), rng.choice([1, -1])
            if self._is_clear(corners):
                self._arrow(corners[::order], (node.number, -1)[::order], False)

    def _is_clear(self, corners):
        points = resampled(corners, 0.3)[2:-2]
        if any(node.covers(points[2:-2], 0.2) for node in self.nodes):
            return False
        return all((np.abs(points[:, None] - route).min(1) < 0.4).sum() < 5 for _, route in self.routes)

    def _direct(self, source, target):
        """A straight or bowed line."""
        bend = np.exp(1j * self.rng.normal(0, 0.6) * (self.rng.random() < 0.5))
        way = target.centre - source.centre
        start, stop, share = source.port(way * bend), target.port(-way / bend), np.linspace(0, 1, 16)
        path = start + (stop - start) * (share + 1j * bend.imag * share * (1 - share))
        others = (node for node in self.nodes if node is not source and node is not target)
        return None if abs(stop - start) < 1 or any(node.covers(path) for node in others) else path

    def _square(self, starts, stops):
        """A short route of horizontal and vertical lines from one of `starts` to one of `stops`, or None.

        Each of those is a point with the direction in which the route leaves it. The route avoids what is
        drawn.
        """
        rng, routes = self.rng, []
        out, back = rng.uniform(0.9, 3.5, 2)
        for start, way in starts:
            for stop, facing in stops:
                span = (stop - start) / way
                if facing == -way and span.real > 0.6 and abs(span.imag) < 0.6 + 0.15 * span.real:
                    routes.append(
                        [start, stop - 1j * way * span.imag * rng.random() * (abs(span.imag) < 0.6)]
                    )
                elif facing == -way and span.real > 2:
                    turn = start + way * span.real * rng.uniform(0.3, 0.6)
                    routes.append([start, turn, turn + 1j * way * span.imag, stop])
                elif facing == way:
                    turn = start + way * (max(span.real, 0) + out)
                    routes.append([start, turn, turn + 1j * way * span.imag, stop])
                elif facing != -way and span.real > 0.8 and ((start - stop) / facing).real > 0.8:
                    routes.append([start, start + way * span.real, stop])
                elif facing != -way:
                    turn, last = start + way * out, stop + facing * back
                    routes.append([start, turn, turn + facing * ((last - turn) / facing).real, last, stop])
        routes.sort(key=lambda route: (np.abs(np.diff(route)).sum() + 3 * len(route)) * rng.uniform(1, 1.3))
        usable = (np.array(route) for route in routes[:8] if np.abs(np.diff(route)).min() > 0.5)
        return next((route for route in usable if self._is_clear(route)), None)

    def _arrow(self, corners, ends, is_branch):
        rng, hand = self.rng, self.hand
        corners = corners + (len(corners) < 6) * np.array([hand.noise(0.1) for _ in corners])
        for end, inner in ((0, 1), (-1, -2)):
            step = corners[inner] - corners[end]
            corners[end] += step * min(self.gap * rng.uniform(0, 2) / abs(step), 0.25)
        route = resampled(corners, 0.2)
        sides = [corners] if len(corners) > 5 else [np.array(pair) for pair in pairwise(corners)]
        strokes = hand.figure(sides, hand.lift * rng.uniform(0.3, 1))
        tip, heading = corners[-1], np.exp(1j * (np.angle(corners[-1] - corners[-2]) + hand.noise(0.1).real))
        size = min(self.head_size * np.exp(rng.normal(0, 0.2)), 0.16 * len(route))
        spread, side = rng.uniform(0.35, 0.95), rng.choice([-1, 1])
        left, right = (
            tip - heading * size * np.exp(way * 1j * spread + hand.noise(0.17)) for way in (side, -side)
        )
        kind = (
            self.head
            if rng.random() < 0.8
            else rng.choice(["v", "barbs", "onward", "half", "none"], p=[0.4, 0.2, 0.15, 0.15, 0.1])
        )
        fill = [
            end
            for share in np.linspace(0, 0.8, 4)
            for end in (left + share * (tip - left), right + share * (tip - right))
        ]
        heads = {
            "v": [[left, tip, right]],
            "barbs": [[left, tip], [right, tip]],
            "onward": [
                [tip, left, tip + hand.noise(0.1 * size), right]
                if rng.random() < 0.7
                else [tip, left, right, tip]
            ],
            "half": [[tip, left], [tip, right]],
            "triangle": [[left, tip, right, left]]
            if rng.random() < 0.6
            else [[left, tip, right], [left, right]],
            "filled": [[left, tip, right, *fill]] if rng.random() < 0.5 else [[left, tip, right, left], fill],
            "none": [],
        }[kind]
        shift = hand.noise(0.1 * size) + heading * size * rng.uniform(-0.1, 0.4) * (
            rng.random() < 0.4 * hand.mess
        )
        heads = [hand.stroke(np.array(head) + shift, 0.06) for head in heads]
        if kind in ("onward", "half"):
            last = int(np.argmin([abs(stroke[-1] - tip) for stroke in strokes]))
            strokes[last] = np.concatenate([strokes[last], heads.pop(0)])
        self.routes.append((len(self.things), route))
        self.things.append(Thing("arrow", strokes + heads, ends))
        if self.wordiness and rng.random() < (0.9 if is_branch else 0.12):
            self._write_near([self.writer.label()], route[min(len(route) // 2, rng.integers(3, 20))], 0.5)

    def _write_near(self, lines, place, reach):
        """Put text where it is clear of the nodes and arrows, if there is such a place."""
        text, half = self.writer.block(lines)
        size = self.rng.uniform(0.65, 1.2)
        points = np.concatenate(text)[::3] * size
        for _ in range(8):
            way = np.exp(2j * np.pi * self.rng.random())
            centre = (
                place
                + way * reach * self.rng.uniform(0.2, 1.5)
                + 1.3 * size * complex(half.real * way.real, half.imag * way.imag)
            )
            near = min(
                (np.abs(points[:, None] + centre - route).min() for _, route in self.routes), default=1
            )
            if near > 0.1 and not any(
                np.abs(points[:, None] + centre - node.outline[::3]).min() < 0.15
                or node.covers(np.array([centre]), -0.7)
                for node in self.nodes
            ):
                self.things.append(Thing("text", [stroke * size + centre for stroke in text]))
                return


def notes(rng, neatness=0.0):
    """A page of writing alone: blocks of lines, some underlined."""
    writer, hand, things, top = Writer(rng, neatness), Hand(rng, neatness), [], 0.0
    for _ in range(rng.integers(1, 4)):
        text, half = writer.block(
            [writer.phrase(rng.integers(2, 22)) for _ in range(rng.choice([1, 1, 2, 3]))]
        )
        size = np.exp(rng.normal(0, 0.3))
        centre = complex(rng.normal(0, 3), top + size * half.imag)
        things.append(Thing("text", [stroke * size + centre for stroke in text]))
        if rng.random() < 0.15:
            line = centre + size * (1j * (half.imag + 0.25) + half.real * np.array([-1, 1]))
            things.append(Thing("", [hand.stroke(line)]))
        top += size * 2 * half.imag + rng.uniform(2.5, 6)
    return things
