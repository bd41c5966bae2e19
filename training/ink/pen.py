"""Turns ideal shapes into strokes as people draw them. Points are complex numbers, with y down."""

import numpy as np

from sketchdet_native.ink.diagram.geometry import simplify_line
from sketchdet_native.ink.strokes import arc_lengths
from sketchdet_native.io.pen_drawing import Drawing


def ring(centre, width, height=None, start=0.0, sweep=1.0, points=28):
    """An ellipse or an arc of one. `start` and `sweep` are in turns, clockwise on screen from the right."""
    angles = 2 * np.pi * (start + sweep * np.linspace(0, 1, points))
    return centre + (width * np.cos(angles) + 1j * (width if height is None else height) * np.sin(angles)) / 2


def box(left, top, right, bottom):
    """The corners, clockwise from the bottom left."""
    return [complex(left, bottom), complex(left, top), complex(right, top), complex(right, bottom)]


def towards(degrees):
    """The unit step at this angle from straight down; positive is to the right."""
    return 1j * np.exp(-1j * np.radians(degrees))


class Pen:
    """Collects the strokes of one drawing, each with its part's name."""

    def __init__(self, rng):
        self.rng, self.strokes, self.parts = rng, [], []
        self.between, self.normal = rng.uniform, rng.normal
        self.sloppiness = rng.uniform(0.3, 1.3) if rng.random() < 0.7 else rng.uniform(1.3, 2.4)

    def chance(self, share):
        return self.rng.random() < share

    def count(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def pick(self, **shares):
        return self.rng.choice(list(shares), p=np.array(list(shares.values())) / sum(shares.values()))

    def draw(self, part, path):
        """One stroke through the points, which wavers and misses its ends a little."""
        path = np.atleast_1d(np.asarray(path, complex))
        if len(path) > 1:
            steps = np.linspace(0, len(path) - 1, (len(path) - 1) * max(1, 16 // len(path)) + 1)
            path = np.interp(steps, np.arange(len(path)), path)
            along = arc_lengths(path) + 1e-9
            size = np.hypot(np.ptp(path.real), np.ptp(path.imag))
            # A hurried stroke starts late and stops early, which leaves gaps.
            late, early = np.abs(self.normal(0, 0.035 * self.sloppiness**2, 2)).clip(0, 0.2) * min(
                size, along[-1]
            )
            path = np.interp(
                along.clip(late * self.chance(0.6), along[-1] - early * self.chance(0.6)), along, path
            )
            slip = 0.07 if self.chance(0.12 * self.sloppiness) else 0.02 * self.sloppiness
            path = path + slip * size * complex(*self.normal(size=2))
            waves = np.arange(1, 6)[:, None]
            swings = self.normal(size=(5, 1)) + 1j * self.normal(size=(5, 1))
            phases = waves * np.pi * along / max(along[-1], 2 * size, 1e-9) * 1.5 + self.between(0, 7, (5, 1))
            path = path + 0.018 * self.sloppiness * size * (swings / waves * np.sin(phases)).sum(0)
        self.strokes.append(path)
        self.parts.append(part)

    def lines(self, part, corners, lift=0.15):
        """A polyline, with the pen lifted at this share of its corners."""
        first = 0
        for index in range(1, len(corners)):
            if index == len(corners) - 1 or self.chance(lift):
                self.draw(part, corners[first : index + 1])
                first = index

    def polygon(self, part, corners, lift=0.15):
        corners = np.roll(corners, self.count(0, len(corners)))
        self.lines(part, [*corners, corners[0] + (corners[1] - corners[0]) * self.between(0, 0.1)], lift)

    def loop(self, part, centre, width, height=None):
        """An ellipse that starts anywhere, and falls short of closing or runs on."""
        sweep = self.between(0.88, 1.2) if self.chance(0.92) else self.between(1.15, 2.1)
        drift = 1 + np.linspace(-1, 1, 28) * self.normal(0, 0.06 * self.sloppiness)
        path = drift * ring(0, width, height, self.between(0, 1), sweep)
        self.draw(part, centre + path + path.imag * self.normal(0, 0.15 * self.sloppiness))

    def dot(self, part, centre, size):
        """A point, a tick, a tiny loop or a blot."""
        kind = self.pick(point=2, tick=3, loop=3, blot=1)
        if kind == "point":
            self.draw(part, [centre])
        elif kind == "tick":
            self.draw(part, centre + size / 2 * towards(self.normal(0, 40)) * np.array([-1, 1]))
        elif kind == "loop":
            self.loop(part, centre, size, size * self.between(0.7, 1.4))
        else:
            self.scribble(part, centre, size, size)

    def scribble(self, part, centre, width, height):
        count = self.count(5, 16)
        self.draw(
            part, centre + (width * self.between(-1, 1, count) + 1j * height * self.between(-1, 1, count)) / 2
        )

    def lobes(self, part, centre, width, height, count, depth):
        """A scalloped outline, such as a cloud's, whose notches reach in by the share `depth`."""
        turns = np.linspace(0, self.between(0.92, 1.03), 8 * count + 1)
        heights = np.repeat(self.between(0.8, 1.15, count + 2), 8)[: len(turns)]
        radius = 1 - depth + depth * heights * np.abs(np.sin(np.pi * count * turns / turns[-1])) ** 0.7
        self.draw(part, centre + radius * ring(0, width, height, self.between(0, 1), turns[-1], len(turns)))

    def leaf(self, part, base, step, fatness):
        """A loop that leaves `base` along `step` and returns."""
        turns = np.linspace(0, 1, 17)
        self.draw(part, base + step * (np.sin(np.pi * turns) + 0.5j * fatness * np.sin(2 * np.pi * turns)))

    def drawing(self, category):
        """The finished drawing: stretched, bent, tilted, scaled, and simplified as drawing programs do."""
        turn = np.exp(1j * np.radians(self.normal(0, 4 if self.chance(0.9) else 20)))
        points = np.concatenate(self.strokes)
        middle, reach = points.mean(), np.abs(points - points.mean()).max()
        bends = 0.05 * self.sloppiness * (self.normal(size=3) + 1j * self.normal(size=3))
        stretch = np.exp(self.normal(0, 0.18))
        paths = [(path - middle) / reach for path in self.strokes]
        paths = [z.real + 1j * z.imag * stretch for z in paths]
        paths = [turn * (z + bends @ [z.real**2, z.real * z.imag, z.imag**2]) for z in paths]
        strokes = [np.column_stack([path.real, path.imag]) for path in paths]
        return Drawing(simplified(strokes, self.rng), parts=self.parts, category=category)


def simplified(strokes, rng, sides_px=(18, 400)):
    """The strokes, scaled to a random size within `sides_px` and simplified, as drawing programs store them.

    A quarter of the time they are left as they are.
    """
    if rng.random() < 0.25:
        return strokes
    scale = np.exp(rng.uniform(*np.log(sides_px))) / (np.ptp(np.concatenate(strokes), axis=0).max() or 1)
    return [simplify_line(np.rint(stroke * scale).astype(np.float32), 1.6) for stroke in strokes]
