"""Shapes with known geometry, ways to render them, and a distance between sets of lines."""

import cv2
import numpy as np
from scipy.spatial import KDTree

SUPERSAMPLING = 8


def arc(x, y, rx, ry=None, start=0, stop=360, count=181):
    angles = np.radians(np.linspace(start, stop, count))
    points = np.column_stack([x + rx * np.cos(angles), y + (ry or rx) * np.sin(angles)])
    if stop - start == 360:
        points[-1] = points[0]
    return points


def loop(*corners):
    return np.array([*corners, corners[0]], dtype=float)


def turned(points, degrees, about):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (points - about) @ np.array([[c, s], [-s, c]]) + about


def gear(teeth):
    angles = np.arange(4 * teeth) * np.pi / (2 * teeth)
    radii = np.where(np.arange(4 * teeth) % 4 < 2, 120, 95)
    return loop(*(150 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])))


# All fit a canvas of 300 x 300. The animal has a neck with a head, two legs and a tail.
ANIMAL = loop(
    (70, 130), (185, 130), (205, 45), (262, 40), (266, 66), (232, 72), (222, 150), (222, 275), (200, 275),
    (196, 200), (100, 200), (94, 275), (72, 275), (70, 150), (28, 190), (20, 178),
)  # fmt: skip
MUG = [loop((40, 50), (190, 50), (190, 250), (40, 250)), arc(190, 150, 80, 65, -90, 90)]
BRACKET = loop((40, 50), (250, 50), (250, 120), (130, 120), (130, 240), (40, 240))


def dense(lines, spacing=0.05):
    pieces = []
    for line in lines:
        along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])
        where = np.linspace(0, along[-1], int(along[-1] / spacing) + 2)
        pieces.append(np.column_stack([np.interp(where, along, values) for values in line.T]))
    return np.concatenate(pieces)


def misfit(sketch, lines):
    """Distances from the sketch to the lines, and from the lines to the sketch, in one array."""
    ours, theirs = dense([contour.path for contour in sketch.contours]), dense(lines)
    return np.concatenate([KDTree(theirs).query(ours[::10])[0], KDTree(ours).query(theirs[::10])[0]])


def filled(polygons, side=300):
    """Coverage from 0 to 1, even-odd: exact along each of many scan lines per pixel row."""
    y = (np.arange(side * SUPERSAMPLING * 2) + 0.5) / (SUPERSAMPLING * 2)
    starts, ends = (
        np.concatenate([polygon[part] for polygon in polygons]) for part in (np.s_[:-1], np.s_[1:])
    )
    rows, edges = np.nonzero((starts[:, 1] <= y[:, None]) != (ends[:, 1] <= y[:, None]))
    a, b = starts[edges], ends[edges]
    x = a[:, 0] + (y[rows] - a[:, 1]) * (b[:, 0] - a[:, 0]) / (b[:, 1] - a[:, 1])
    order = np.lexsort((x, rows))
    rows, x, sign = rows[order] // (SUPERSAMPLING * 2), x[order], np.resize([1, -1], len(x))
    steps = np.zeros((side, side + 2))
    np.add.at(steps, (rows, x.astype(int)), sign * (1 - x % 1))
    np.add.at(steps, (rows, x.astype(int) + 1), sign * (x % 1))
    return np.clip(steps.cumsum(1)[:, :side] / (SUPERSAMPLING * 2), 0, 1)


def stroked(lines, width, side=300):
    """Coverage from 0 to 1 of a round pen."""
    centres = np.mgrid[:side, :side][::-1].reshape(2, -1).T + 0.5
    away = KDTree(dense(lines, 0.2)).query(centres, distance_upper_bound=width / 2 + 1)[0]
    return np.clip(width / 2 + 0.5 - away, 0, 1).reshape(side, side)


def painted(coverage, ink=0, paper=255):
    """Grey if `ink` and `paper` are numbers, and else with their channels."""
    cover = coverage[..., None] if np.ndim(ink) else coverage
    return np.rint(np.multiply(paper, 1 - cover) + np.multiply(ink, cover)).astype(np.uint8)


def as_jpeg(picture, quality=70):
    return cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], -1)


def photographed(coverage, ink=(40, 45, 90), paper=(235, 228, 210), shadow=False, table=False):
    """A sheet under a lamp at one side, with blur, sensor noise and JPEG."""
    side = len(coverage)
    y, x = np.mgrid[:side, :side] / side
    picture = painted(coverage, ink, paper).astype(np.float32)
    if table:
        picture[(x < 0.03 + 0.02 * y) | (y > 0.97 - 0.02 * x)] = (110, 70, 40)
    light = 1 - 0.45 * x**2 - 0.15 * y
    if shadow:
        light *= 1 - 0.35 / (1 + np.exp((x + 0.5 * y - 0.7) * 80))
    picture = cv2.GaussianBlur(picture * light[..., None], (0, 0), side / 500)
    picture += np.random.default_rng(0).normal(0, 3, picture.shape)
    return as_jpeg(np.clip(picture, 0, 255).astype(np.uint8), 85)
