"""Line drawings, such as plans and diagrams: symbols in ink, among walls and wires."""

import cv2
import numpy as np
from numpy.random import Generator

import sketchdet_native as sd

from . import shapes
from .kinds import Kind, warped
from .planted import Planted, Scene
from .textures import log_uniform


def open_symbol(rng: Generator) -> shapes.Points:
    """One stroke of two to four lines and arcs, with a corner between each two."""
    heading, headings = rng.integers(4) * np.pi / 2, []
    for _ in range(rng.integers(2, 5)):
        bend = rng.choice([0, 0, 1, -1]) * rng.uniform(0.8, 2.5)
        headings.append(heading + np.linspace(0, bend, rng.integers(12, 30)))
        heading += bend + rng.choice([1, 1, -1]) * rng.uniform(0.9, 2.2)
    along = np.concatenate(headings)
    return np.c_[np.cos(along), np.sin(along)].cumsum(axis=0) / 40


def drawn_scene(rng: Generator, symbols: dict[Kind, sd.Sketch]) -> Scene:
    """Each symbol is drawn once, much as it was sketched. Some have a thick line that ends at them."""
    width = int(log_uniform(rng, 400, 800))
    frame = np.array([width, width * 3 // 4])
    ink, objects = np.zeros(frame[::-1], np.uint8), []
    owners = np.zeros_like(ink)

    def draw(lines: list[shapes.Points], nib: int) -> None:
        cv2.polylines(ink, [np.int32(points * 8) for points in lines], False, 255, nib, cv2.LINE_AA, 3)

    for _ in range(rng.integers(0, 9)):
        start, end = rng.uniform(0, frame, (2, 2))
        draw([np.array([start, (start[0], end[1]), end])], rng.choice([1, 1, 2, 4, 7]))
    for _ in range(rng.integers(0, 6)):
        radius, make = log_uniform(rng, 0.02, 0.2) * width, shapes.CLUTTER[rng.integers(len(shapes.CLUTTER))]
        centre = rng.uniform(0, frame)
        draw([np.r_[p, p[:1]] * radius + centre for p in make(rng)], rng.choice([1, 2]))
    for kind, sketch in symbols.items():
        size, middle = (
            log_uniform(rng, 0.11, 0.5) * np.hypot(*frame),
            np.reshape(sketch.box, (2, 2)).mean(axis=0),
        )
        lines = [
            (np.r_[c.points, c.points[: int(c.closed)]] - middle) / sketch.diagonal for c in sketch.contours
        ]
        turn, centre = (
            shapes.rotation(rng.normal(0, 0.08)) * size,
            rng.uniform(0.35 * size, frame - 0.35 * size),
        )
        lines = [p @ turn + centre for p in warped(rng, lines, max(rng.uniform(-0.02, 0.03), 0))]
        every = np.concatenate(lines).clip(0, frame)
        box = np.r_[every.min(axis=0), every.max(axis=0)]
        draw(lines, rng.choice([1, 1, 2, 3]))
        for end in lines[0][[0, -1]][: rng.integers(3)]:
            axis = np.abs(end - centre).argmax() if rng.random() < 0.5 else rng.integers(2)
            draw(
                [np.array([end, end + np.eye(2)[axis] * np.sign(end - centre) * width])],
                rng.choice([1, 4, 7]),
            )
        objects.append(Planted(kind, box, 1.0, 1.0))
        figure = shapes.fill(lines, ink.shape)
        owners[figure > 0] = len(objects)
    paper, pen = (rng.uniform(200, 270), rng.uniform(-20, 100))[:: 1 if rng.random() < 0.85 else -1]
    grey = paper + (pen - paper) * ink / 255 + rng.normal(0, max(rng.uniform(-3, 4), 0), ink.shape)
    return Scene(np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3), objects, owners)
