"""Turns the edges of one resolution into the tables of `cpp/exact/edge_model.h`."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats, Ints
from ...backends.constants import GRADIENT_DIRECTIONS, POINT_BLOCK
from ...backends.structs import OBJECT
from ...sketch.example.edges import Edges

FEWEST_POINTS = 64  # In a resolution. Between these two limits, it has one point for each pixel of edge.
MOST_POINTS = 1024
# Edges of a rare direction, such as a needle's tip, say most about where an object lies. So they are sampled
# more densely, by up to this factor.
MOST_EMPHASIS = 3.0
MAP_MARGIN_PX = 4  # The margin of a map around its picture.
GROUND_PX = 2  # How far beside an edge the ground is looked for.
GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Resolution:
    """A model's edges at one resolution. `EdgeModel` in cpp/exact/edge_model.h explains the fields."""

    pixel: float
    x: Floats
    y: Floats
    normal_x: Floats
    normal_y: Floats
    step: Floats
    contrast: Floats
    polar: Floats
    ground_side: Floats
    expected: Ints
    zones: Bytes
    corner: Floats
    length: float = 0
    softness: float = 0

    @property
    def places(self) -> Floats:
        return np.stack([self.x, self.y], axis=1)

    @property
    def normals(self) -> Floats:
        return np.stack([self.normal_x, self.normal_y], axis=1)

    def take(self, which: Ints) -> "Resolution":
        names = ("x", "y", "normal_x", "normal_y", "step", "contrast", "polar", "ground_side")
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    def scaled(self, ratio: float) -> "Resolution":
        return replace(
            self,
            pixel=self.pixel * ratio,
            x=self.x * ratio,
            y=self.y * ratio,
            corner=self.corner * ratio,
            length=self.length * ratio,
        )

    def explains(self, places: Floats, normals: Floats) -> Flags:
        """Whether the model has each of these edges, which may be stacked along leading axes."""
        cells = np.floor((places - self.corner) / self.pixel).astype(int)
        x, y = (cells[..., k].clip(0, self.expected.shape[1 - k] - 1) for k in (0, 1))
        known: Flags = (
            (self.expected[y, x] >> direction_of(normals) & 1 == 1)
            & (x == cells[..., 0])
            & (y == cells[..., 1])
        )
        return known


def pixel_indices(places: Floats, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    """The row and column of the pixel that holds each place, or of the nearest in a picture of this shape."""
    x, y = places.astype(int).clip(0, np.subtract(shape[1::-1], 1)).T
    return y, x


def direction_of(normals: Floats) -> Ints:
    turns = np.arctan2(normals[..., 1], normals[..., 0]) / (2 * np.pi)
    directions: Ints = np.round(turns * GRADIENT_DIRECTIONS).astype(np.int32) % GRADIENT_DIRECTIONS
    return directions


def bare_points(edges: Edges, level: int, centre: Floats) -> Resolution:
    """The edges as a resolution with no map. The last point is repeated to fill a block."""
    which = np.minimum(np.arange(-(-len(edges.places) // POINT_BLOCK) * POINT_BLOCK), len(edges.places) - 1)
    padded = edges.take(which)
    columns = (
        *(padded.places - centre).T,
        *padded.normals.T,
        2.0 ** (padded.levels - level),
        0 * padded.weights,
        padded.polar,
    )
    x, y, normal_x, normal_y, step, contrast, polar = (np.array(column, np.float32) for column in columns)
    nothing = np.zeros((1, 1), np.uint8)
    return Resolution(
        2.0**level, x, y, normal_x, normal_y, step, contrast, polar, 0 * polar, nothing, nothing, np.zeros(2)
    )


def spread_order(count: int) -> Ints:
    """The numbers below `count`, so ordered that the first n, for any n, are spread over the whole range."""
    return (np.arange(count) * GOLDEN % 1).argsort().argsort()


def ground_sides(edges: Edges, ground: Flags, level: int) -> Floats:
    """1 where an edge's normal points out of the object, -1 where into it, and else 0."""

    def is_ground(side: float) -> Floats:
        places = (edges.places + side * edges.normals * 2.0 ** edges.levels[:, None]) / 2**level
        return np.asarray(ground[pixel_indices(places, ground.shape)], np.float32)

    return is_ground(GROUND_PX) - is_ground(-GROUND_PX)


def even_sample(edges: Edges, level: int, count: int) -> Ints:
    """Indices of `count` edges, drawn in proportion to weight. The first n are spread over the whole
    model.
    """
    axes = direction_of(edges.normals) % (GRADIENT_DIRECTIONS // 2)
    totals = np.bincount(axes, edges.weights, GRADIENT_DIRECTIONS // 2)
    totals = totals + np.roll(totals, 1) + np.roll(totals, -1)
    weights = edges.weights * np.sqrt(totals.max() / totals[axes]).clip(max=MOST_EMPHASIS)
    # Sort by direction, and then along a Z-order curve. Equal steps of weight are then spread over both the
    # directions and the places.
    x, y = (edges.places / 2**level).clip(0).astype(np.int64).T
    curve = np.sum([(x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1 for bit in range(16)], axis=0)
    order = np.lexsort((curve, axes // 2))
    cumulative = np.cumsum(weights[order])
    chosen: Ints = order[cumulative.searchsorted((spread_order(count) + 0.5) * (cumulative[-1] / count))]
    return chosen


def point_count(edges: Edges) -> int:
    return int(np.clip(edges.weights.sum(), FEWEST_POINTS, MOST_POINTS)) // POINT_BLOCK * POINT_BLOCK


def _spread(bits: Ints, reach: int) -> Ints:
    for _ in range(reach):
        for axis in (0, 1):
            lines = np.moveaxis(bits, axis, 0)
            before = lines.copy()
            lines[1:] |= before[:-1]
            lines[:-1] |= before[1:]
    return bits


def with_map(
    points: Resolution, expected: Edges, zone: Bytes, level: int, centre: Floats, reach: int
) -> Resolution:
    """Adds the map of which edge directions a photo may show at each pixel.

    Each edge is expected up to `reach` pixels from its place. `zone` has the level's size.
    """
    zones = np.pad(np.where(zone == OBJECT, 0, zone), MAP_MARGIN_PX, "edge")
    zones[MAP_MARGIN_PX:-MAP_MARGIN_PX, MAP_MARGIN_PX:-MAP_MARGIN_PX] = zone
    bits: Ints = np.zeros(zones.shape, np.uint16)
    for found_in in np.unique(expected.levels).tolist():
        edges = expected.take(expected.levels == found_in)
        flags = sum(1 << (direction_of(edges.normals) + turn) % GRADIENT_DIRECTIONS for turn in (-1, 0, 1))
        flags = np.where(edges.polar, flags, flags | flags << 8 | flags >> 8).astype(np.uint16)
        x, y = (edges.places / 2**level + MAP_MARGIN_PX).astype(int).T
        layer = np.zeros_like(bits)
        np.bitwise_or.at(layer, (y.clip(0, len(bits) - 1), x.clip(0, len(bits[0]) - 1)), flags)
        bits |= _spread(layer, reach << (found_in - level))
    # A line that the picture's border cuts goes on beyond it, so expect it in the margin too.
    bits |= np.pad(bits[MAP_MARGIN_PX:-MAP_MARGIN_PX, MAP_MARGIN_PX:-MAP_MARGIN_PX], MAP_MARGIN_PX, "edge")
    return replace(points, expected=bits, zones=zones, corner=-centre - MAP_MARGIN_PX * 2**level)


def hull_of(places: Floats) -> Floats:
    return np.asarray(cv2.convexHull(places.astype(np.float32)))[:, 0]
