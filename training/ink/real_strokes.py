"""Labels the strokes of real pages: each page is traced, and a stroke goes to the labelled thing it follows.

A stroke has a cost for each thing, which is mainly its mean distance from it, and the cheapest thing gets the
stroke. Points are complex numbers, and lengths and costs are in the picture's pixels.
"""

from typing import NamedTuple

import cv2
import numpy as np
from diagrams import resampled
from pen import ring
from real_pages import is_frame

from sketchdet_native.ink.page.network import STRAY
from sketchdet_native.ink.results import ARROW, FRAME, SYMBOL, TEXT
from sketchdet_native.ink.scans import trace
from sketchdet_native.ink.strokes import Strokes
from sketchdet_native.ink.training.pages import NOTHING, UNKNOWN, Page

CROSSING_COST = 7  # Added for running at right angles to the thing's line.
TEXT_COST = 5.5  # The cost of a stroke inside a box of text.
LETTER_PX = 35  # The cost of being text rises for a larger stroke.
MARK_COST = 8.5  # The cost of a stroke inside a box, away from its outline.
HEAD_PX = 26  # How far an arrow's head reaches from its tip.
MAX_COST = 13  # A stroke that costs more for every thing stays unlabelled.
SPECK_PX = 4  # A smaller unlabelled stroke is a stray.


class Samples(NamedTuple):
    """Points along all strokes, with the direction at each. `starts` has each stroke's first index."""

    points: np.ndarray
    directions: np.ndarray
    starts: np.ndarray

    def mean(self, values):
        return np.add.reduceat(values, self.starts) / np.diff(self.starts, append=len(values))

    def from_line(self, corners, slack=1.0):
        """The cost of following a polyline. Distances count less where it is known only roughly."""
        costs = np.full(len(self.points), np.inf)
        low, high = (pick([corners.real, corners.imag], axis=1) for pick in (np.min, np.max))
        near = self.outside([*low, *high]) < 2 * MAX_COST * slack
        steps = np.diff(corners) + 1e-9
        offsets = (self.points[near, None] - corners[:-1]) / steps
        distances = np.abs((offsets - offsets.real.clip(0, 1)) * steps)
        turns = np.abs((self.directions[near, None] * np.abs(steps) / steps).imag)
        costs[near] = (distances / slack + CROSSING_COST * turns).min(1)
        return self.mean(costs)

    def outside(self, box):
        x, y = self.points.real, self.points.imag
        return np.hypot(x - x.clip(box[0], box[2]), y - y.clip(box[1], box[3]))


def sampled(strokes):
    paths = [resampled(stroke @ (1, 1j), 4) for stroke in strokes]
    steps = np.concatenate([np.gradient(path) for path in paths])
    starts = np.cumsum([0, *map(len, paths[:-1])])
    return Samples(np.concatenate(paths), steps / (np.abs(steps) + 1e-9), starts)


def shape_costs(samples, kind, box):
    centre, half = (box[:2] + box[2:]) / 2 @ (1, 1j), (box[2:] - box[:2]) / 2
    x, y = (samples.points - centre).real / half[0], (samples.points - centre).imag / half[1]
    if kind == FRAME:
        unit, slack, beyond = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j, 1 + 1j]), 4, np.inf
    elif kind == "circle":
        unit, slack, beyond = ring(0, 1.85), 1, np.hypot(x, y) - 0.9
    elif kind == "diamond":
        unit, slack, beyond = np.array([1, 1j, -1, -1j, 1]), 1.3, 0.7 * (np.abs(x) + np.abs(y) - 0.95)
    else:
        corner = np.array([1 + 0.6j, 0.88 + 1j]) * 0.96
        unit = np.r_[corner, -corner[::-1].conj(), -corner, corner[::-1].conj(), corner[0]]
        slack, beyond = max(half.max() / 45, 1), np.maximum(np.abs(x), np.abs(y)) - 0.95
    outline = samples.from_line(centre + half[0] * unit.real + 1j * half[1] * unit.imag, slack)
    # Marks within a shape belong to it.
    within = samples.mean(1.5 * half.min() * np.maximum(beyond, 0 * x))
    cost = np.minimum(outline, within + (MARK_COST if kind == "box" else TEXT_COST + 0.5))
    # The labels' boxes fit tightly, except around frames.
    return 1.5 * cost if kind == FRAME else cost + samples.mean(np.maximum(samples.outside(box) - 2, 0))


def arrow_costs(samples, path):
    head = samples.mean(np.abs(samples.points - path[-1]))
    head = np.where(head < HEAD_PX, 4.5 + 0.25 * head, np.inf)
    # Where arrows share a stretch, all of it goes to the shorter.
    return np.minimum(samples.from_line(path, 2.2) + 0.5, head) + np.abs(np.diff(path)).sum() / 1000


def labelled(page, strokes, categories):
    """A `Page`'s labels for strokes in the picture's pixels."""
    samples = sampled(strokes)
    sizes = np.array([np.ptp(stroke, axis=0).max() for stroke in strokes])
    kinds = [
        FRAME if is_frame(page, number) else SYMBOL if kind == "other" else kind
        for number, (kind, _) in enumerate(page.shapes)
    ]
    paths = [np.array(arrow["path"]) @ (1, 1j) for arrow in page.arrows]
    oversize = 0.12 * np.maximum(sizes - LETTER_PX, 0)
    costs = np.array(
        [
            *(shape_costs(samples, kind, box) for kind, (_, box) in zip(kinds, page.shapes, strict=True)),
            *(arrow_costs(samples, path) for path in paths),
            *(TEXT_COST + 1.5 * samples.mean(samples.outside(box)) + oversize for box in page.texts),
        ]
    )
    names = [*kinds, *[ARROW] * len(paths), *[TEXT] * len(page.texts)]
    objects = np.r_[_pools(page, kinds), len(kinds) : len(names)]
    rows = np.full((len(names), 4), UNKNOWN)
    rows[:, 0], rows[:, 1] = [categories.index(name) for name in names], objects
    best, is_labelled = costs.argmin(0), costs.min(0) < MAX_COST
    owners = np.where(is_labelled, best, NOTHING).repeat(np.diff(samples.starts, append=len(samples.points)))
    rows[len(kinds) : len(kinds) + len(paths), 2:] = objects[_arrow_ends(page, paths, samples, owners)]
    labels = rows[best]
    # Some arrows have no label, so a leftover stroke may be one. It gets the label `len(categories)`, which
    # accepts several categories: see `DiagramCorpus.allowed`.
    labels[~is_labelled] = len(categories), UNKNOWN, UNKNOWN, UNKNOWN
    boxes = np.array([box for _, box in page.shapes] + page.texts)
    is_beyond = samples.mean(samples.outside([*boxes[:, :2].min(0), *boxes[:, 2:].max(0)])) > 2 * HEAD_PX
    labels[~is_labelled & (is_beyond | (sizes < SPECK_PX)), 0] = categories.index(STRAY)
    return labels


def _pools(page, kinds):
    """Each shape's object number: its index, or for a lane the index of the largest frame around it."""
    boxes = np.array([box for _, box in page.shapes])
    middles, frames = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2, np.equal(kinds, FRAME)
    around = ((middles > boxes[:, :2]) & (middles < boxes[:, 2:])).all(2) & frames
    largest = (around * (boxes[:, 2:] - boxes[:, :2]).prod(1)).argmax(1)
    return np.where(frames, largest, np.arange(len(boxes)))


def _arrow_ends(page, paths, samples, owners):
    """The things that each arrow's ends meet: its shapes, or another arrow that it merges into."""
    first = len(page.shapes)
    shapes = np.array([(arrow["source"], arrow["target"]) for arrow in page.arrows])
    ends = shapes.copy()
    for number, path in enumerate(paths):
        for end, place in enumerate(path[[0, -1]]):
            gaps = [
                np.abs(samples.points[owners == first + other] - place).min(initial=np.inf)
                if shapes[other, end] == shapes[number, end]
                else np.inf
                for other in range(len(paths))
            ]
            if gaps[number] > HEAD_PX and min(gaps) < HEAD_PX / 2:
                ends[number, end] = first + np.argmin(gaps)
    return ends


def traced_page(page, categories, rng):
    """The page as it might have been photographed another time: a little turned, scaled and blurred."""
    pixels = page.pixels()
    size = np.array(pixels.shape[1::-1])
    zoom = rng.uniform(0.7, 1.05)
    matrix = cv2.getRotationMatrix2D((size / 2).tolist(), rng.normal(0, 1.5), zoom)
    matrix[:, 2] -= (1 - zoom) * size / 2
    pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.1, 0.7))
    pixels = cv2.warpAffine(
        pixels, matrix, (zoom * size).astype(int).tolist(), borderMode=cv2.BORDER_REPLICATE
    )
    back = cv2.invertAffineTransform(matrix)
    strokes = [stroke @ back[:, :2].T + back[:, 2] for stroke in trace(pixels).strokes]
    return Page(Strokes.pack(strokes), labelled(page, strokes, categories))
