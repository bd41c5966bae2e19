"""Generated pictures of drawings: on ruled, punched and shaded paper, on boards, and as screenshots."""

import cv2
import numpy as np

from sketchdet_native.sketch.raster import SUBCELL_BITS, fixed_point

OVERSAMPLING = 2


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def clouds(rng, shape, cell_px):
    """Smooth noise with a deviation of about 1."""
    coarse = rng.standard_normal((int(shape[0] / cell_px) + 2, int(shape[1] / cell_px) + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def covered(shape, paths, width_px):
    """How much of each pixel the lines cover, from 0 to 1."""
    fine = np.zeros(np.multiply(shape, OVERSAMPLING), np.uint8)
    lines = fixed_point([np.r_[path[:1], path] * OVERSAMPLING for path in paths])
    cv2.polylines(fine, lines, False, 255, max(round(width_px * OVERSAMPLING - 1), 1), 8, SUBCELL_BITS)
    return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)


def ruling(rng, shape):
    """Squares, lines or dots, on a sheet that is askew and not quite flat."""
    y, x = np.indices(shape, np.float32) + rng.uniform(0, 2) ** 2 * clouds(rng, shape, 300)
    turn = rng.normal(0, rng.choice([0, 0.01, 0.05, 0.3], p=[0.2, 0.4, 0.35, 0.05]))
    turn += rng.integers(2) * np.pi / 2
    depth = 1 + (float(rng.normal(0, 4e-5)) * x + float(rng.normal(0, 4e-5)) * y) * (rng.random() < 0.6)
    cosine, sine = float(np.cos(turn)), float(np.sin(turn))
    down, across = (cosine * y + sine * x) / depth, (cosine * x - sine * y) / depth
    kind = rng.choice(["squares", "lines", "dots"], p=[0.55, 0.3, 0.15])
    pitch = log_uniform(rng, 11, 55) * (1.4 if kind == "lines" else 1)
    width = rng.uniform(0.8, 2.6) + (kind == "dots")

    rows, columns = (
        np.clip(width / 2 + 0.5 - np.abs((along + pitch * rng.random()) % pitch - pitch / 2), 0, 1)
        for along in (down, across)
    )
    return {"squares": np.maximum(rows, columns), "lines": rows, "dots": rows * columns}[kind]


def tint(rng, strength):
    """A random dye: how much light it absorbs in each channel. Half of all dyes are grey."""
    hue = rng.uniform(0, 1, 3) if rng.random() < 0.5 else rng.uniform(0.9, 1, 3)
    return (strength * hue / hue.max()).astype(np.float32)


def surroundings(rng, picture):
    """Paint a desk or scanner lid around the sheet, and punch holes. Returns the mask of the sheet."""
    height, width = shape = picture.shape[:2]
    sheet = np.zeros(shape, np.uint8)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    if rng.random() < 0.35:
        inset = rng.uniform(1, 25) + rng.normal(0, rng.choice([0, 2]), (4, 2))
    else:
        inset = (rng.uniform(-0.06, 0.12, 2) + rng.normal(0, 0.03, (4, 2))) * (width, height)
    outline = corners * (width, height) + (1 - 2 * corners) * inset
    cv2.fillPoly(sheet, [outline.astype(np.int32)], 255, cv2.LINE_AA)
    if rng.random() < 0.5:
        side, radius = rng.integers(4), rng.uniform(8, 22)
        start, end = (0.93 * outline + 0.07 * outline.mean(0))[[side, side - 1]]
        for share in np.linspace(0.15, 0.85, rng.choice([2, 3, 4, 9])):
            cv2.circle(sheet, (start + share * (end - start)).astype(int), int(radius), 0, -1, cv2.LINE_AA)
    grain = clouds(rng, (height, int(width / log_uniform(rng, 1, 30)) + 1), log_uniform(rng, 2, 30))
    grain = 1 + rng.uniform(0, 0.55) ** 2 * cv2.resize(grain, (width, height))
    desk = grain[..., None] * (rng.uniform(0, 1) ** 2 * (1 - tint(rng, rng.uniform(0, 0.7))))
    share = sheet[..., None] / np.float32(255)
    picture[:] = picture * share + desk * (1 - share)
    return sheet > 127


def lit(rng, picture):
    """The picture under uneven light, perhaps with a shadow or glare, and with a camera's flaws."""
    shape = picture.shape[:2]
    light = np.exp(
        rng.uniform(0, 0.2) * clouds(rng, shape, 500) + rng.uniform(0, 0.02) * clouds(rng, shape, 25)
    )
    if rng.random() < 0.4:
        light *= 1 - rng.uniform(0.1, 0.55) * np.clip(clouds(rng, shape, 400) * log_uniform(rng, 3, 60), 0, 1)
    picture = picture * (light * rng.uniform(0.5, 1.1))[..., None]
    if rng.random() < 0.2:
        glare = rng.uniform(0.2, 0.6) * np.clip(2 * clouds(rng, shape, 200) - 2, 0, 1)[..., None]
        picture += glare * (1 - picture)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.1))
    if rng.random() < 0.3:  # Phones sharpen.
        picture += rng.uniform(0, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.5))
    picture += log_uniform(rng, 0.002, 0.02) * clouds(rng, shape, rng.uniform(1, 2))[..., None]
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 96))]
    return cv2.imdecode(cv2.imencode(".jpg", as_bytes(picture), quality)[1], cv2.IMREAD_COLOR)


def as_bytes(picture):
    return (255 * np.clip(picture, 0, 1)).astype(np.uint8)


def pictured(rng, paths, shape, width_px):
    """A random picture of the paths, which are in its pixels, and the mask of their ink."""
    kind = rng.choice(["paper", "blackboard", "screenshot"], p=[0.73, 0.07, 0.2])
    picture = np.ones((*shape, 3), np.float32) - tint(rng, rng.uniform(0, 0.5) ** 2)
    strength = rng.uniform(0.5, 1) if kind == "blackboard" else 1.15 - log_uniform(rng, 0.15, 1.03)
    if kind == "screenshot":
        strength = rng.choice([strength, 1])
        for path in (path for path in paths if len(path) > 4 and rng.random() < 0.3):
            cv2.fillPoly(picture, [path.astype(np.int32)], (1 - tint(rng, 0.35 * strength)).tolist())
    elif rng.random() < 0.7:
        fading = 1 + rng.uniform(0, 0.2) * clouds(rng, shape, log_uniform(rng, 4, 200))
        picture *= 1 - (ruling(rng, shape) * fading)[..., None] * tint(rng, strength * rng.uniform(0.1, 0.6))
    ink = np.zeros(shape, bool)
    pens = rng.integers(1, 3) if paths else 0
    for pen in range(pens):
        cover = covered(shape, paths[pen::pens], width_px * (rng.uniform(0.7, 1.6) if pen else 1))
        ink |= cover > 0.4
        if kind == "screenshot":
            cover = cover if rng.random() < 0.5 else np.float32(cover > 0.4)
        else:
            pressure = 0.15 * clouds(rng, shape, 30) + 0.2 * clouds(rng, shape, 2)
            cover *= np.clip(1 + rng.random() * pressure, 0.3, 1.1)
        picture *= 1 - cover[..., None] * tint(rng, strength * (rng.uniform(0.6, 1) if pen else 1))
    if kind == "screenshot":
        return as_bytes(picture), ink
    if kind == "blackboard":
        smears = np.clip(0.04 * clouds(rng, shape, 40), 0, 1)[..., None]
        picture = 1 - picture * rng.uniform(0.65, 0.95) + smears
    if rng.random() < 0.5:
        ink &= surroundings(rng, picture)
    return lit(rng, picture), ink
