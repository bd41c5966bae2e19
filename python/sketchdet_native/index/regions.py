"""The few regions of a photo that most look like whole objects, and the layout of the edges in each.

A box is prominent when many contours lie wholly inside it for its perimeter (after Zitnick and Dollar, "Edge
Boxes", ECCV 2014). Its descriptor is a coarse histogram of oriented edges that stretches with the box, so a
doodle with the wrong proportions still resembles its object, and so do two photos of one kind of thing.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, product
from ..tents import tent_weights
from .lines import Lines, points_along

REGIONS = 8  # Stored for each photo.
GRID = 24  # A box's sides lie on this many steps of the photo's width and height.
MAX_CONTOURS = 200  # Only this many of the strongest contours count towards a box's prominence.
MIN_SIZE = 0.1  # A box's least diagonal, as a share of the photo's.
MAX_ELONGATION = 5  # The greatest ratio of a box's sides.
MAX_OVERLAP = 0.8  # Of two stored boxes, as intersection over union.

CELLS = 6  # Along each side of a descriptor.
ORIENTATIONS = 6  # In each of its cells.
DESCRIPTOR_LENGTH = CELLS * CELLS * ORIENTATIONS
RASTER = 128  # Pixels along the diagonal of the map that the cells are pooled from.
SPAN = 1.05  # From the first cell's centre to the last, as a share of the box's side.
THINNEST = 0.3  # The cells of a thinner box span this share of its length.
FINE_LINE_WEIGHT = 0.3  # Lines of the full-size photo hold more texture than those of the halved one.
ORIENTATION_MEAN_SHARE = 0.5  # Taken off, so that where the edges are counts more than how they run.
DESCRIPTOR_STEPS = 400  # Stored steps per unit. No entry of a unit descriptor is near 127 of them.

# `size` is the log of the box's diagonal over the photo's, and `aspect` the log of its width over its height.
# Its centre, `x` and `y`, is in shares of the photo's diagonal.
_NUMBERS = "size", "aspect", "x", "y"
REGION = np.dtype([*((name, "<f2") for name in _NUMBERS), ("descriptor", "i1", DESCRIPTOR_LENGTH)])
Regions = NDArray[np.void]


def find_regions(lines: Lines, sides: Floats) -> Regions:
    """Always `REGIONS` of them, best first. `sides` are the photo's, as shares of its diagonal."""
    weights = lines.strength**2 * np.where(lines.level == 0, FINE_LINE_WEIGHT, 1)
    regions = describe(lines.ends, weights, _prominent_boxes(lines, sides))
    return regions.take(np.arange(REGIONS), mode="clip")


def describe_drawing(paths: Sequence[Floats]) -> Regions:
    """One region, which is the box around these polylines."""
    points = np.concatenate(paths)
    extent = np.ptp(points, axis=0)
    ends = np.concatenate([np.c_[path[:-1], path[1:]] for path in paths]) - np.tile(points.min(axis=0), 2)
    diagonal = np.hypot(*extent)
    return describe(ends / diagonal, np.ones(len(ends)), np.array([[0, 0, *extent]]) / diagonal)


def descriptors(regions: Regions) -> Floats:
    """Of unit length, or zero for a region with no edge."""
    vectors: Floats = regions["descriptor"] * np.float32(1 / DESCRIPTOR_STEPS)
    return vectors


def mirrored(vectors: Floats) -> Floats:
    """The descriptors of the same regions, flipped from left to right."""
    cells = vectors.reshape(-1, CELLS, CELLS, ORIENTATIONS)
    return cells[:, :, ::-1, -np.arange(ORIENTATIONS)].reshape(vectors.shape)


def describe(ends: Floats, weights: Floats, boxes: Floats) -> Regions:
    """Lines and boxes are rows of x0, y0, x1, y1, from 0 to 1."""
    sides = boxes[:, 2:] - boxes[:, :2]
    steps = np.maximum(sides, THINNEST * sides.max(axis=1, keepdims=True)) * (RASTER * SPAN / (CELLS - 1))
    middles = (boxes[:, :2] + boxes[:, 2:]) * (RASTER / 2)
    # A cell pools the pixels around its centre with a tent of weights, here as (box, axis, cell, pixel).
    places = (np.arange(RASTER) + 0.5 - middles[..., None]) / steps[..., None] + (CELLS - 1) / 2
    tents = tent_weights(places[:, :, None], np.arange(CELLS)[:, None]).astype(np.float32)
    rows = product(tents[:, 1].reshape(-1, RASTER), _oriented_edges(ends, weights).reshape(RASTER, -1))
    cells = np.sqrt(tents[:, :1] @ rows.reshape(len(boxes), CELLS, RASTER, ORIENTATIONS))
    cells -= cells.mean(axis=(1, 2, 3), keepdims=True)
    cells -= ORIENTATION_MEAN_SHARE * cells.mean(axis=(1, 2), keepdims=True)
    vectors = cells.reshape(len(boxes), -1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9

    regions = np.zeros(len(boxes), REGION)
    regions["x"], regions["y"] = middles.T / RASTER
    regions["size"] = np.log(np.hypot(*sides.T))
    width, height = np.maximum(sides, sides.max(axis=1, keepdims=True) / MAX_ELONGATION).T
    regions["aspect"] = np.log(width / height)
    regions["descriptor"] = np.rint(vectors * DESCRIPTOR_STEPS).clip(-127, 127)
    return regions


def _oriented_edges(ends: Floats, weights: Floats) -> Floats:
    """The weighted length of line in each pixel, shared between the two nearest orientations."""
    dx, dy = (ends[:, 2:] - ends[:, :2]).T
    lengths = np.hypot(dx, dy)
    counts = (1.5 * RASTER * lengths).astype(int) + 1
    line, x, y = points_along(ends * RASTER, counts)
    pixel = (y.astype(int).clip(0, RASTER - 1) * RASTER + x.astype(int).clip(0, RASTER - 1)) * ORIENTATIONS
    below, share = np.divmod(np.arctan2(dy, dx) * (ORIENTATIONS / np.pi), 1)
    edges = np.zeros(RASTER * RASTER * ORIENTATIONS, np.float32)
    for orientation, part in ((below, 1 - share), (below + 1, share)):
        amounts = (weights * lengths / counts * part).astype(np.float32)
        np.add.at(edges, pixel + (orientation.astype(int) % ORIENTATIONS)[line], amounts[line])
    return edges


def _prominent_boxes(lines: Lines, sides: Floats) -> Floats:
    """The best boxes that do not overlap much, best first. With no contour, the whole photo."""
    first, last = np.triu_indices(GRID + 1, 2)  # Every span of two steps or more, along one axis.
    scores = _enclosed_strength(lines, sides, first, last)
    width, height = ((last - first) * sides[:, None] / GRID).astype(np.float32)
    width = width[:, None]
    scores /= width + height
    scores *= (width**2 + height**2 > MIN_SIZE**2) & (width < MAX_ELONGATION * height)
    scores *= height < MAX_ELONGATION * width

    # Local maxima: moving any one side by a step scores no higher.
    number = np.full((GRID + 3, GRID + 3), -1)
    number[first + 1, last + 1] = np.arange(len(first))
    moves = [number[first + 1 + a, last + 1 + b] for a, b in ((-1, 0), (1, 0), (0, -1), (0, 1))]
    padded = np.pad(scores, (0, 1))
    x, y = np.nonzero(np.all([scores > 0, *(scores >= padded[move, :-1] for move in moves)], axis=0))
    is_peak = np.all([scores[x, y] >= padded[x, move[y]] for move in moves], axis=0)
    x, y = x[is_peak], y[is_peak]
    if not len(x):
        return np.array([[0, 0, *sides]])
    boxes = np.c_[first[x], first[y], last[x], last[y]] * np.tile(sides, 2) / GRID
    distinct: Floats = boxes[_distinct(boxes, scores[x, y])]
    return distinct


def _enclosed_strength(lines: Lines, sides: Floats, first: Floats, last: Floats) -> Floats:
    """For each span in x and each in y, the strength of the contours that lie within both."""
    ends = lines.ends
    if not len(ends):
        return np.zeros((len(first), len(first)), np.float32)
    starts = np.flatnonzero(np.r_[True, (ends[1:, :2] != ends[:-1, 2:]).any(axis=1)])
    low = np.minimum.reduceat(np.minimum(ends[:, :2], ends[:, 2:]), starts) * (GRID / sides)
    high = np.maximum.reduceat(np.maximum(ends[:, :2], ends[:, 2:]), starts) * (GRID / sides)
    strength = np.add.reduceat(np.hypot(*(ends[:, 2:] - ends[:, :2]).T) * lines.strength**2, starts)
    strongest = np.argsort(-strength, kind="stable")[:MAX_CONTOURS]
    low, high, strength = low[strongest], high[strongest], strength[strongest]
    in_x, in_y = ((low[:, k] >= first[:, None] - 0.5) & (high[:, k] <= last[:, None] + 0.5) for k in (0, 1))
    return product(in_x * strength.astype(np.float32), in_y.astype(np.float32).T)


def _distinct(boxes: Floats, scores: Floats) -> list[int]:
    """Greedy non-maximum suppression."""
    areas, standing = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), scores.copy()
    kept: list[int] = []
    while len(kept) < REGIONS and standing.any():
        kept.append(best := int(standing.argmax()))
        shared = np.minimum(boxes[:, 2:], boxes[best, 2:]) - np.maximum(boxes[:, :2], boxes[best, :2])
        overlap = shared.clip(0).prod(axis=1)
        standing *= overlap < MAX_OVERLAP * (areas + areas[best] - overlap)
    return kept
