"""Exact pictures of polygons at known poses, for tests and benchmarks."""

import cv2
import numpy as np

import sketchdet_native as sd

SUBSAMPLES = 16

# A bracket with a tab and a slot, and with no symmetry. Its diagonal is 200.
BRACKET = np.array(
    [
        (0, 0),
        (110, 0),
        (110, 30),
        (160, 30),
        (160, 55),
        (110, 55),
        (110, 120),
        (70, 120),
        (70, 80),
        (40, 80),
        (40, 120),
        (0, 100),
    ],
    float,
)


def polygon_sketch(*polygons):
    return sd.Sketch([sd.Contour(np.asarray(polygon, float), True) for polygon in polygons])


def placed(polygon, x, y, angle=0.0, scale=1.0, mirrored=False, origin=None):
    """The pose convention, spelt out: mirror, scale, turn counter-clockwise on screen, then move."""
    origin = (polygon.min(axis=0) + polygon.max(axis=0)) / 2 if origin is None else origin
    u, v = ((polygon - origin) * (-scale if mirrored else scale, scale)).T
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return np.stack([x + cos * u + sin * v, y - sin * u + cos * v], axis=1)


def coverage(polygon, height, width):
    """The share of each pixel inside a polygon: exact along x, and sampled along y."""
    rows = (np.arange(height * SUBSAMPLES) + 0.5) / SUBSAMPLES
    steps = np.zeros((height, width + 2))
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        crossed = rows[(rows >= min(y0, y1)) & (rows < max(y0, y1))]
        x = (x0 + (crossed - y0) * (x1 - x0) / ((y1 - y0) or 1)).clip(0, width)
        for column, share in ((x.astype(int), 1 - x % 1), (x.astype(int) + 1, x % 1)):
            np.add.at(steps, (crossed.astype(int), column), share * np.sign(y1 - y0) / SUBSAMPLES)
    return np.abs(steps.cumsum(axis=1)[:, :width]).clip(0, 1)


def paste(image, polygon, colour):
    """Paints into a float image of shape (h, w, 3). `colour` is one colour or an image of the same shape."""
    x0, y0 = np.floor(polygon.min(axis=0)).astype(int).clip(0)
    x1, y1 = np.minimum(np.ceil(polygon.max(axis=0)).astype(int), image.shape[1::-1])
    window = np.s_[y0:y1, x0:x1]
    alpha = coverage(polygon - (x0, y0), y1 - y0, x1 - x0)[..., None]
    image[window] += (np.broadcast_to(colour, image.shape)[window] - image[window]) * alpha


def exposed(image, seed=0, noise=2.0):
    """Through a slightly soft lens and a noisy sensor."""
    soft = (
        cv2.GaussianBlur(image, (0, 0), 0.6)
        + np.random.default_rng(seed).standard_normal(image.shape, np.float32) * noise
    )
    return soft.round().clip(0, 255).astype(np.uint8)


def photo_of(*polygons, height=480, width=640, colour=(200, 60, 40), ground=(90, 120, 130)):
    image = np.full((height, width, 3), ground, np.float32)
    for polygon in polygons:
        paste(image, polygon, colour)
    return exposed(image)


def box_of(polygon):
    return np.r_[polygon.min(axis=0), polygon.max(axis=0)]


def angle_error(angle, truth):
    return abs((angle - truth + 180) % 360 - 180)


def through(homography, points):
    return cv2.perspectiveTransform(np.asarray(points, float)[None], homography)[0]


def reshot(photo, rng, angle, tilt=0.0, noise=3.0):
    """The photo turned, leant by `tilt` degrees, unevenly relit and noisy; and the shot's homography."""
    height, width = photo.shape[:2]
    turn, lean, axis = np.radians([angle, tilt, rng.uniform(0, 360)])
    spin = cv2.Rodrigues(np.array([0, 0, -turn]))[0]
    rotation = cv2.Rodrigues(lean * np.array([np.cos(axis), np.sin(axis), 0]))[0] @ spin
    distance = 2.5 * np.hypot(width, height)  # The middle keeps its scale.
    camera = np.c_[rotation[:, :2], (0, 0, distance)] / [[1], [1], [distance]]
    homography = camera @ [[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]]
    corners = through(homography, [(0, 0), (width, 0), (0, height), (width, height)])
    x, y = rng.uniform(10, 11, 2) - corners.min(axis=0)
    homography = [[1, 0, x], [0, 1, y], [0, 0, 1]] @ homography
    size = np.ceil(np.ptp(corners, axis=0) + 22).astype(int)
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV counts from the centres of pixels.
    ground = np.median(photo[:, [0, -1]], axis=(0, 1)).tolist()
    shot = cv2.warpPerspective(photo, np.linalg.inv(half) @ homography @ half, size, borderValue=ground)
    shot = np.atleast_3d(shot.astype(np.float32))
    shot *= np.linspace(*rng.permutation([0.65, 1.15]), size[0], dtype=np.float32)[:, None]
    shot += 10 + noise * rng.standard_normal(shot.shape, np.float32)
    return shot.round().clip(0, 255).astype(np.uint8).reshape(*size[::-1], *photo.shape[2:]), homography


def disc(radius, x=0.0, y=0.0):
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return np.c_[x + radius * np.cos(turn), y + radius * np.sin(turn)]


# Each is 3 pixels across, but for the tooth, which is 3 high.
FLAWS = {"extra hole": "extra", "missing tooth": "missing", "burr": "extra", "broken tip": "missing"}
KEYED_BORE = np.array(
    [(-15, -15), (15, -15), (15, -4), (21, -4), (21, 4), (15, 4), (15, 15), (-15, 15)], float
)


def gear_outline(flaw=None):
    """Eleven small teeth and a pointer, on a radius of 70."""
    polar = []
    for k in range(12):
        height = 0 if (flaw, k) == ("missing tooth", 3) else 3
        tooth = (
            [(-5, 70), (0, 90), (5, 70)]
            if k == 0
            else [(-4, 70), (-3, 70 + height), (3, 70 + height), (4, 70)]
        )
        polar += [(30 * k + angle, radius) for angle, radius in (*tooth, (10, 70), (15, 70), (20, 70))]
    angles, radii = np.array(polar, float).T
    outline = radii[:, None] * np.c_[np.cos(np.radians(angles)), np.sin(np.radians(angles))]
    return np.r_[outline[:1], [(85, -1.5), (85, 1.5)], outline[2:]] if flaw == "broken tip" else outline


def gear_sketch():
    return polygon_sketch(gear_outline(), KEYED_BORE).with_origin(0, 0)


def gear_photo(rng, flaw=None):
    """The gear at a random pose, in random tones and uneven light; and where its flaw lies."""
    pose = (*rng.uniform((110, 110, -180), (150, 150, 180)), 1, False, np.zeros(2))
    ground, colour = rng.permutation([rng.uniform(20, 80, 3), rng.uniform(140, 220, 3)])
    image = np.full((260, 260, 3), ground, np.float32)
    place = {"extra hole": (-40, 20), "missing tooth": (0, 71.5), "burr": (-50.5, -50.5)}.get(flaw, (86, 0))
    paste(image, placed(gear_outline(flaw), *pose), colour)
    paste(image, placed(KEYED_BORE, *pose), ground)
    if flaw == "extra hole":
        paste(image, placed(disc(1.5, *place), *pose), ground)
    if flaw == "burr":
        radial = np.array([(-1.5, 68), (1.5, 68), (1.5, 73), (-1.5, 73)])
        paste(image, placed(placed(radial, 0, 0, -135, origin=np.zeros(2)), *pose), colour)
    image *= np.linspace(*rng.uniform(0.75, 1.1, 2), 260, dtype=np.float32)[:, None]
    return exposed(image, rng.integers(1 << 30)), placed(np.array([place], float), *pose)[0]
