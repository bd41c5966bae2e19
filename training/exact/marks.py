"""Generated jobs with flat marks: icons and buttons on a screen, and symbols on a drawing sheet."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

import sketchdet_native as sd
from sketchdet_native.sketch.sketch import as_example
from training.scenes import shapes
from training.scenes.textures import log_uniform

from .jobs import Job, Pixels, Shot, Thing

FINE = 4  # Marks are drawn so many times larger, and then shrunk.
LETTERS = list("aaabcdeeeefghiiklmnnooprrssttuvwy")
Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Mark:
    """Strokes within the square from -0.5 to 0.5, each filled or not, and perhaps a word."""

    strokes: list[tuple[shapes.Points, bool]]
    word: str = ""
    aspect: float = 1
    ink: Colour | None = None  # None to take the colour of the page's ink.


def _stroke(rng: Generator, radius: float, centre: shapes.Points) -> tuple[shapes.Points, bool]:
    choice = rng.integers(5)
    if choice < 3:
        corners = [24, 4, rng.integers(3, 7)][choice]
        turns = (np.arange(corners + 1) + 0.5 * (corners == 4)) * 2 * np.pi / corners + rng.integers(
            4
        ) * np.pi / 2
        points = (
            np.c_[np.cos(turns), np.sin(turns)] * rng.choice([1, 1, 0.7], 2) * (1.3 if corners == 4 else 1)
        )
    else:
        points = rng.permutation(np.mgrid[-2:3, -2:3].reshape(2, -1).T)[: rng.integers(2, 6)] / 2
    return points * radius + centre, bool(choice < 3 and rng.random() < 0.2)


def _emblem(rng: Generator) -> list[tuple[shapes.Points, bool]]:
    return [
        _stroke(rng, rng.uniform(0.18, 0.35), rng.integers(-1, 2, 2) * 0.15)
        for _ in range(rng.integers(1, 4))
    ]


def _word(rng: Generator) -> str:
    return "".join(rng.choice(LETTERS, rng.integers(2, 8))).capitalize()


def _family(rng: Generator, has_words: bool) -> list[Mark]:
    """A mark, and others that share its frame."""
    if has_words:
        frame = shapes.rounded_box(0.5, 0.5, rng.uniform(0, 0.3))
        strokes = [(np.r_[frame, frame[:1]], False)] * (rng.random() < 0.8)
        aspect = rng.uniform(2.4, 3.5)
        return [Mark(strokes, _word(rng), aspect) for _ in range(4)]
    outer = _stroke(rng, 0.45, np.zeros(2))[0]
    family = [Mark([(outer, False), *_emblem(rng)]) for _ in range(3)]
    if rng.random() < 0.15:
        return [Mark([(outer, True)]), *family[:2], Mark([(outer, False)])]
    return [*family, Mark([(outer, rng.random() < 0.4)])]


def _redrawn(rng: Generator, mark: Mark) -> Mark:
    """With each stroke a little larger or smaller, and out of place."""
    strokes = [
        (points * np.exp(rng.normal(0, 0.05, 2)) + rng.normal(0, 0.01, 2), is_filled)
        for points, is_filled in mark.strokes
    ]
    return replace(mark, strokes=strokes)


def _draw(picture: Image.Image, mark: Mark, matrix: shapes.Points, pen_px: float, ink: Colour) -> None:
    pen, ink = ImageDraw.Draw(picture), mark.ink or ink
    for points, is_filled in mark.strokes:
        path = ((points * (mark.aspect, 1) @ matrix[:, :2].T + matrix[:, 2]) * FINE - 0.5).ravel().tolist()
        pen.line(path, ink, max(round(pen_px * FINE), 2), "curve")
        if is_filled:
            pen.polygon(path, ink)
    if mark.word:
        font = ImageFont.load_default(0.5 * FINE * np.hypot(*matrix[:, 1]))
        pen.text((matrix[:, 2] * FINE).tolist(), mark.word, ink, font, "mm")


def _pixels(picture: Image.Image) -> Pixels:
    return np.array(picture.reduce(FINE))


def _crop(rng: Generator, mark: Mark, size: float, pen_px: float, ink: Colour, paper: Colour) -> sd.Sketch:
    sides = np.ceil(np.array([mark.aspect, 1]) * size * 1.2 + rng.uniform(2, 6)).astype(int)
    picture = Image.new("RGB", (sides * FINE).tolist(), paper)
    _draw(picture, mark, np.c_[np.eye(2) * size, sides / 2], pen_px, ink)
    teach = as_example if rng.random() < 0.5 else sd.Sketch.from_example  # A bare picture, or a stated crop.
    return teach(_pixels(picture)).with_origin(*sides / 2)


def _print(rng: Generator, picture: Image.Image, rows: range, height_px: float, ink: Colour) -> None:
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(height_px * FINE)
    for top in rows:
        pen.text((8, top * FINE), " ".join(_word(rng).lower() for _ in range(16)), ink, font)


def printed_page(rng: Generator) -> Pixels:
    picture, height_px = Image.new("RGB", (480 * FINE, 360 * FINE), (240,) * 3), rng.uniform(12, 30)
    _print(rng, picture, range(0, 360, round(height_px)), height_px, (20,) * 3)
    return _pixels(picture)


def _cells(rng: Generator, frame: tuple[int, int], cell: shapes.Points) -> shapes.Points:
    counts = np.maximum(frame // cell, 1).astype(int)
    return rng.permutation((np.indices(counts).reshape(2, -1).T + 0.5) * cell)


def screen_job(rng: Generator) -> Job:
    """An icon or a button among similar ones and text, at other display scales and in other themes."""
    has_words = rng.random() < 0.3
    size = rng.uniform(24, 36) if has_words else log_uniform(rng, 11, 44)
    pen_px = 1 if has_words else max(size * rng.uniform(0.04, 0.1), 1)
    mark, *others = _family(rng, has_words)
    polarity = [None, False][rng.integers(2)]
    if polarity is None and rng.random() < 0.4:
        ink = (210, *rng.integers(20, 90, 2).tolist())
        mark, others = (
            replace(mark, ink=ink),
            [*others, *(replace(mark, ink=tuple(np.roll(ink, k).tolist())) for k in (1, 2))],
        )
    light, dark = (int(rng.integers(225, 256)),) * 3, (int(rng.integers(0, 70)),) * 3
    job = Job(
        "generated screens",
        {"mark": _crop(rng, mark, size, pen_px, dark, light)},
        {"rotation": 0, "polarity": polarity},
    )
    for _ in range(3):
        zoom = rng.choice([1, 1, 1.25, 1.5, 2, 0.5 if size > 28 else 1, 0.75 if size > 20 else 1])
        ink, paper = (light, dark) if polarity is False and rng.random() < 0.4 else (dark, light)
        if rng.random() < 0.2:  # Dimmed.
            ink = tuple((np.add(ink, paper) // 2).tolist())
        picture, things = Image.new("RGB", (560 * FINE, 320 * FINE), paper), []
        _print(rng, picture, range(240, 310, round(18 * zoom)), 13 * zoom, ink)
        shown = [mark] * (rng.random() < 0.7) + others + [_family(rng, has_words)[0] for _ in range(14)]
        cells = _cells(rng, (560, 236), np.array([mark.aspect, 1]) * size * zoom * rng.uniform(1.5, 2))
        for drawn, place in zip(shown, cells, strict=False):
            _draw(picture, drawn, np.c_[np.eye(2) * size * zoom, place], pen_px * zoom, ink)
            things += [Thing("mark", tuple(place), max(0.1 * size * zoom, 2))] * (drawn is mark)
        job.shots.append(Shot(_pixels(picture), things))
    return job


def sheet_job(rng: Generator) -> Job:
    """A symbol in other pens, with lines that run into it or across it."""
    size, (mark, *others) = log_uniform(rng, 28, 130), _family(rng, False)
    pen_px = max(size * log_uniform(rng, 0.012, 0.06), 1.2)
    if rng.random() < 0.4 and not any(is_filled for _, is_filled in mark.strokes):
        sketch = sd.Sketch.from_strokes([points * size for points, _ in mark.strokes]).with_origin(0, 0)
    else:
        sketch = _crop(rng, mark, size, pen_px, (0, 0, 0), (255, 255, 255))
    stretch = rng.choice([1, 1.3]).item()
    job = Job(
        "generated sheets", {"mark": sketch}, {"rotation": 180, "scale": (0.75, 1.35), "stretch": stretch}
    )
    for _ in range(2):
        picture, things = Image.new("RGB", (640 * FINE, 480 * FINE), (int(rng.integers(190, 256)),) * 3), []
        _print(rng, picture, range(440, 470, 20), 17, (0, 0, 0))
        shown = [mark] * rng.integers(4) + others + [_family(rng, False)[0] for _ in range(6)]
        for drawn, place in zip(shown, _cells(rng, (640, 440), np.full(2, 1.65 * size)), strict=False):
            turn = shapes.rotation(rng.integers(4) * np.pi / 2 if rng.random() < 0.6 else rng.uniform(0, 7))
            linear = (
                turn * stretch ** (rng.uniform(-0.4, 0.4) * np.array([1, -1])) * size * rng.uniform(0.8, 1.25)
            )
            matrix, pen = np.c_[linear, place], pen_px * log_uniform(rng, 0.75, 1.4)
            _draw(picture, _redrawn(rng, drawn) if stretch > 1 else drawn, matrix, pen, (0, 0, 0))
            end = drawn.strokes[0][0][rng.integers(len(drawn.strokes[0][0]))]
            wall = np.add([(-0.8, 0), (0.8, 0)], (0, drawn.strokes[0][0][:, 1].max() + 0.05))
            for path, width in (
                (np.array([end, end * 1.8]), pen),
                (wall, 0.12 * size),
                (rng.uniform(-0.7, 0.7, (2, 2)), 1),
            ):
                if rng.random() < 0.3:
                    _draw(picture, Mark([(path, False)]), matrix, width, (0, 0, 0))
            things += [Thing("mark", tuple(place), 0.1 * size)] * (drawn is mark)
        grey = cv2.GaussianBlur(_pixels(picture)[..., 0], (0, 0), rng.uniform(0.2, 0.8))
        job.shots.append(Shot(grey, things))
    return job
