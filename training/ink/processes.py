"""Generates process diagrams: those of diagrams.py, with dashes, thin boxes, marks in shapes, and frames."""

import numpy as np
from diagrams import Diagram, Thing, resampled
from pen import box, ring

from sketchdet_native.ink.page.network import STRAY
from sketchdet_native.ink.results import ARROW, FRAME, SHAPES
from sketchdet_native.ink.strokes import arc_lengths

# Marks within a circle of radius 1.
CROSS = [[-0.5 - 0.5j, 0.5 + 0.5j], [0.5 - 0.5j, -0.5 + 0.5j]]
PLUS = [[-0.6, 0.6], [-0.6j, 0.6j]]
ENVELOPE = [[*box(-0.6, -0.4, 0.6, 0.4), -0.6 + 0.4j], [-0.6 - 0.4j, 0.1j, 0.6 - 0.4j]]
CLOCK = [ring(0, 1.5), [-0.5j, 0, 0.4]]
MARKS = {
    "diamond": [CROSS, CROSS, PLUS, [ring(0, 1)]],
    "circle": [ENVELOPE, CLOCK, [ring(0, 1.65)], [ring(0, 1.8), ring(0, 1.6)]],
}
MIN_DASHED_LENGTH = 2.5  # In capital heights. A shorter stroke, such as an arrowhead, is not dashed.


class Process(Diagram):
    def __init__(self, rng, neatness=0.0, is_bare=False):
        self.thin_share, self.marked_share = rng.choice([0, 0.1, 0.6]), rng.choice([0, 0.5, 0.9])
        super().__init__(rng, None, neatness, is_bare)
        if len(self.nodes) > 1 and rng.random() < 0.25:
            self._loop()
        if len(self.nodes) > 2 and rng.random() < 0.4:
            self._frame()
        dashed_shares = dict.fromkeys((*SHAPES, FRAME), rng.choice([0, 0.15, 0.6])) | {
            ARROW: rng.random() ** 2
        }
        self.things = [
            self._dashed(thing) if rng.random() < dashed_shares.get(thing.category, 0) else thing
            for thing in self.things
        ]
        for _ in range(rng.poisson(3) * (len(self.nodes) > 2)):
            place = self.nodes[rng.integers(len(self.nodes))].centre + complex(*rng.normal(0, 6, 2))
            self.things.append(Thing(STRAY, [place + np.array([0, 0.1 * complex(*rng.normal(size=2))])]))

    def _node(self):
        rng, hand = self.rng, self.hand
        if rng.random() < self.thin_share:
            short = rng.uniform(0.4, 1.2)
            x, y = (short * rng.uniform(4, 20), short)[:: 1 if rng.random() < 0.75 else -1]
            corners = np.roll(box(-x, -y, x, y), rng.integers(4)) + [hand.noise(0.05) for _ in range(4)]
            sides = [np.array(pair) for pair in zip(corners, np.roll(corners, -1), strict=True)]
            return "box", hand.figure(sides, hand.lift), [], resampled(np.concatenate(sides), 0.1)
        category, strokes, text, outline = super()._node()
        if category in MARKS and rng.random() < self.marked_share * (0.4 if text else 1):
            mark, radius = MARKS[category][rng.integers(4)], np.abs(outline).min()
            strokes, text = strokes + [hand.stroke(radius * np.array(line), 0.05) for line in mark], []
        return category, strokes, text, outline

    def _loop(self):
        """An arrow from a node back to itself."""
        rng = self.rng
        node, way = self.nodes[rng.integers(len(self.nodes))], 1j ** rng.integers(4)
        start, stop = (node.port(way * np.exp(1j * turn)) for turn in rng.permutation([-0.5, 0.5]))
        share = np.linspace(0, 1, 16)
        path = start + (stop - start) * (1 - np.cos(np.pi * share)) / 2
        path += way * rng.uniform(1.5, 3.5) * np.sin(np.pi * share)
        if self._is_clear(path[3:-3]):
            self._arrow(path, (node.number, node.number), False)

    def _frame(self):
        """Draw a frame around everything, with lanes wherever a line misses the nodes."""
        rng, hand = self.rng, self.hand
        points = np.concatenate([stroke for thing in self.things for stroke in thing.strokes])
        left, top = np.array([points.real.min(), points.imag.min()]) - rng.uniform(0.8, 5, 2)
        right, bottom = np.array([points.real.max(), points.imag.max()]) + rng.uniform(0.8, 5, 2)
        corners = box(left, top, right, bottom)
        strokes = hand.figure(
            [np.array(pair) for pair in zip(corners, np.roll(corners, -1), strict=True)], hand.lift
        )
        is_level = rng.random() < 0.7
        for share in rng.uniform(0.15, 0.85, rng.integers(6)):
            x, y = left + share * (right - left), top + share * (bottom - top)
            line = np.array([left + 1j * y, right + 1j * y] if is_level else [x + 1j * top, x + 1j * bottom])
            if not any(node.covers(resampled(line, 0.3), 0.4) for node in self.nodes):
                strokes.append(hand.stroke(line))
        self.things.append(Thing(FRAME, strokes))

    def _dashed(self, thing):
        rng, strokes = self.rng, []
        total = sum(np.abs(np.diff(stroke)).sum() for stroke in thing.strokes)
        period, duty = max(rng.uniform(0.45, 1.5), total / 60), rng.uniform(0.4, 0.75)
        for stroke in thing.strokes:
            along = arc_lengths(stroke)
            if along[-1] < MIN_DASHED_LENGTH:
                strokes.append(stroke)
                continue
            for start in np.arange(0, along[-1] - 0.3 * period, period):
                span = start + period * (np.array([0, duty]) + rng.normal(0, 0.06 * self.hand.mess, 2))
                strokes.append(np.interp(np.linspace(*span, 6), along, stroke) + self.hand.noise(0.02))
        return thing._replace(strokes=strokes)
