"""Models and photos for the exact matcher's kernels, made from geometry alone."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

UNKNOWN, OBJECT, SURROUNDINGS = range(3)
# Convex, with no symmetry, clockwise on screen.
PLATE = np.array([[-40.0, -25], [20, -30], [42, 0], [25, 28], [-35, 22]])
SQUARE = np.array([[-20.0, -20], [20, -20], [20, 20], [-20, 20]])


class Resolution(NamedTuple):
    pixel: float
    x: np.ndarray
    y: np.ndarray
    normal_x: np.ndarray
    normal_y: np.ndarray
    step: np.ndarray
    polar: np.ndarray
    contrast: np.ndarray
    ground_side: np.ndarray
    expected: np.ndarray
    zones: np.ndarray
    corner: np.ndarray
    length: float = 0.0
    softness: float = 0.0


def bare_points(places, normals, step=1, polar=1, pixel=1.0):
    """A resolution with no map."""
    places = np.asarray(places, float)
    columns = np.broadcast_arrays(*places.T, *np.transpose(normals), step, polar, 1, 0)
    nothing = np.zeros((1, 1), np.uint8)
    return Resolution(pixel, *np.float32(columns), nothing.astype(np.uint16), nothing, np.zeros(2))


def sides_of(polygon):
    """The vector along each side, and its outward normal."""
    sides = np.roll(polygon, -1, axis=0) - polygon
    return sides, sides[:, ::-1] * (1, -1) / np.hypot(*sides.T)[:, None]


def edge_points(polygon, count):
    """Places and outward normals, away from the corners. Every prefix is spread over all sides."""
    sides, normals = sides_of(polygon)
    side, along = np.arange(count) % len(polygon), 0.15 + 0.7 * (np.arange(count) * 0.618034 % 1)
    return polygon[side] + sides[side] * along[:, None], normals[side]


def side_distances(polygon, places):
    """How far outside each side the places lie, along a new last axis."""
    normals = sides_of(polygon)[1]
    return places @ normals.T - (polygon * normals).sum(axis=1)


def pixel_centres(height, width):
    return np.indices((height, width))[::-1].transpose(1, 2, 0) + 0.5


def taught(polygon, count=128, polar=1, pixel=1.0):
    """A dark polygon. Its map reaches 12 pixels beyond it, and expects each side within 3."""
    corner = polygon.min(axis=0) - 12 * pixel
    width, height = np.ceil(np.ptp(polygon, axis=0) / pixel).astype(int) + 24
    distances = side_distances(polygon, corner + pixel_centres(height, width) * pixel) / pixel
    outside, normals = distances.max(axis=-1), sides_of(polygon)[1]
    directions = np.round(np.arctan2(normals[:, 1], normals[:, 0]) / (np.pi / 8)).astype(int)
    bits = sum(1 << (directions + turn) % 16 for turn in (-1, 0, 1))
    expected = np.bitwise_or.reduce(bits * (np.abs(distances) < 3), axis=-1) * (outside < 3)
    return bare_points(*edge_points(polygon, count), polar=polar, pixel=pixel)._replace(
        expected=expected.astype(np.uint16),
        zones=np.uint8(np.where(outside < 0, OBJECT, SURROUNDINGS)),
        corner=corner,
    )


def pose(x=0.0, y=0.0, degrees=0.0, scale=1.0, slant=(0, 0), spread=0.0):
    """`scale` is one number, or one for each of the model's axes."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.float32(np.r_[np.c_[np.array([[cos, -sin], [sin, cos]]) * scale, [x, y]], [[*slant, spread]]])


def mapped(matrix, places):
    return places / (1 + places @ matrix[2, :2])[:, None] @ matrix[:2, :2].T + matrix[:2, 2]


def cover(polygon, matrix, shape, blur=0.8):
    """From 0 to 1: the polygon at a pose, grown by its spread, with edges that have a Gaussian blur."""
    corners = mapped(matrix, polygon)[:: 1 if np.linalg.det(matrix[:2, :2]) > 0 else -1]
    return ndtr((matrix[2, 2] - side_distances(corners, pixel_centres(*shape)).max(axis=-1)) / blur)


def painted(covered, dark=50, light=200):
    """Grey, or in colour if the tones are."""
    return np.uint8(np.round(light + np.multiply.outer(covered, np.subtract(dark, light))))


def photo_of(polygon, *matrices, shape=(150, 200), blur=0.8):
    return painted(np.max([cover(polygon, matrix, shape, blur) for matrix in matrices], axis=0))
