"""What lies behind the objects: a sheet, open country, buildings, shelves, print, or a heap of things."""

import cv2
import numpy as np

from . import shapes
from .canvas import Canvas
from .textures import log_uniform, smooth_noise


def _rectangle(x0: float, y0: float, x1: float, y1: float) -> shapes.Points:
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def studio(canvas: Canvas) -> None:
    rng = canvas.rng
    colour = rng.uniform(0.93, 1.1) if rng.random() < 0.6 else rng.uniform(0.02, 0.9) + rng.normal(0, 0.12, 3)
    canvas.image[:] = colour
    canvas.image += smooth_noise(rng, canvas.shape, 250)[..., None] * log_uniform(rng, 0.002, 0.08)
    canvas.scatter(rng.integers(0, 3), (10, 0.3 * canvas.shape[1]))


def country(canvas: Canvas) -> None:
    """Bands of sky, wood and ground, with a few bushes and stones."""
    rng, (height, width) = canvas.rng, canvas.shape
    for top in np.sort(rng.uniform(0.1, 0.9, rng.integers(0, 4))) * height:
        ridge = top + rng.normal(0, log_uniform(rng, 0.5, 12), 12).cumsum()
        canvas.paint(
            [
                np.r_[
                    np.c_[np.linspace(-20, width + 20, 12), ridge],
                    [(width + 20, 2 * height), (-20, 2 * height)],
                ]
            ]
        )
    canvas.scatter(
        int(log_uniform(rng, 1, 25)),
        (0.02 * width, 0.25 * width),
        [shapes.blob, shapes.blob, shapes.bar, shapes.creature],
    )


def buildings(canvas: Canvas) -> None:
    rng, (height, width) = canvas.rng, canvas.shape
    for _ in range(rng.integers(1, 5)):
        x0, y0 = rng.uniform(-0.2, 0.8) * width, rng.uniform(-0.2, 0.6) * height
        x1, y1 = x0 + rng.uniform(0.2, 0.7) * width, height * rng.uniform(0.7, 1.2)
        lean = np.array([[1, rng.normal(0, 0.08)], [0, 1]])
        canvas.paint([_rectangle(x0, y0, x1, y1) @ lean])
        pitch = rng.uniform(0.04, 0.2, 2) * width
        pane = _rectangle(0, 0, *pitch * rng.uniform(0.35, 0.85, 2))
        corners = (
            np.mgrid[x0 + 8 : x1 - pitch[0] : pitch[0], y0 + 8 : y1 - pitch[1] : pitch[1]].reshape(2, -1).T
        )
        if len(corners):
            canvas.paint([(pane + corner) @ lean for corner in corners])


def shelves(canvas: Canvas) -> None:
    rng, (height, width) = canvas.rng, canvas.shape
    pitch = rng.uniform(0.22, 0.55) * height
    for floor in np.arange(rng.uniform(0.3, 1) * pitch, height + pitch / 2, pitch):
        x = rng.uniform(-20, 40)
        while x < width:
            ware = [shapes.box, shapes.box, shapes.vessel, shapes.machine][rng.integers(4)](rng)
            low, high = np.concatenate(ware).min(axis=0), np.concatenate(ware).max(axis=0)
            size = pitch * rng.uniform((0.15, 0.4), (0.7, 0.9))
            canvas.paint([(p - low) / (high - low) * size + (x, floor - size[1]) for p in ware])
            x += size[0] + log_uniform(rng, 1, 60)
        canvas.paint([_rectangle(-20, floor, width + 20, floor + 0.07 * pitch)])


def heap(canvas: Canvas) -> None:
    rng, diagonal = canvas.rng, float(np.hypot(*canvas.shape))
    canvas.scatter(rng.integers(1, 5), (0.2 * diagonal, 0.6 * diagonal))
    canvas.scatter(int(log_uniform(rng, 4, 50)), (0.015 * diagonal, 0.22 * diagonal))


def thicket(canvas: Canvas) -> None:
    """Leaves, stalks or pebbles of a few colours, darker the deeper they lie, perhaps below a skyline."""
    rng, (height, width) = canvas.rng, canvas.shape
    country(canvas)
    colours = rng.uniform(60, 200) + rng.normal(0, 22, 3) + rng.normal(0, log_uniform(rng, 4, 35), (3, 3))
    radius, stretch = log_uniform(rng, 0.008, 0.06) * width, log_uniform(rng, 1, 9)
    heading, spread = rng.uniform(0, 180), log_uniform(rng, 10, 150)
    count = int(min(rng.uniform(0.3, 1.5) * height * width / radius**2, 1500))
    layer = np.zeros((height, width, 4), np.uint8)
    for depth, (x, y, size, turn, tone) in zip(
        np.linspace(0.3, 1, count), rng.random((count, 5)), strict=True
    ):
        axes = np.array([stretch**0.5, stretch**-0.5]) * radius * (0.7 + 3 * size**3)
        colour = colours[int(size * 999) % 3] * depth * (0.6 + 0.8 * tone)
        shape = ((x * width, y * height), axes.tolist(), heading + spread * (2 * turn - 1))
        cv2.ellipse(layer, shape, [*colour.tolist(), 255], -1)
    layer = cv2.blur(layer, (2, 2)) / np.float32(255)
    patches = smooth_noise(rng, canvas.shape, rng.uniform(60, 200)) + rng.uniform(-0.3, 2)
    layer *= (patches * 8).clip(0, 1)[..., None]
    light = np.exp(smooth_noise(rng, canvas.shape, 2 * radius) * rng.uniform(0, 0.3))[..., None]
    canvas.image = canvas.image * (1 - layer[..., 3:]) + layer[..., :3] * light
    canvas.owners[layer[..., 3] > 0.5] = 0


def lettering(canvas: Canvas) -> None:
    """A few lines of print, on top of whatever is there."""
    rng, (height, width) = canvas.rng, canvas.shape
    ink, size = np.zeros(canvas.shape, np.uint8), log_uniform(rng, 0.4, 2.5)
    x, y = int(rng.uniform(0, 0.6) * width), rng.uniform(0.05, 1) * height
    for line in range(rng.integers(1, 5)):
        text = "".join(chr(c) if c > 64 else " " for c in rng.integers(58, 123, rng.integers(3, 20)))
        cv2.putText(
            ink, text, (x, int(y + 36 * size * line)), 0, size, 255, max(round(2 * size), 1), cv2.LINE_AA
        )
    canvas.image += (np.float32(rng.random(3) * 0.3 + 0.7 * rng.integers(2)) - canvas.image) * (
        ink[..., None] / np.float32(255)
    )


BACKDROPS = [*[studio] * 3, *[country] * 3, *[thicket] * 3, buildings, shelves, *[heap] * 3]
