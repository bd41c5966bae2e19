"""Photos with one plain object at a known place, and a way to call the command on them."""

import json
import sys

import cv2
import numpy as np
from click.testing import CliRunner
from PIL import Image

from sketchdet_native.cli import main
from tests.sketch.figures import ANIMAL, filled, painted

WIDTH, HEIGHT = 320, 240
COMMAND = [sys.executable, "-m", "sketchdet_native", "detect"]
# The tests count objects, so they leave out weaker fits on pieces of the planted one.
BEST = ["--max-detections", "1"]


def placed(number, shape=ANIMAL):
    """The object's outline in photo `number`. Neighbouring photos have it in clearly different places."""
    return shape * 0.55 + (10 + 37 * number % 140, 5 + 23 * number % 60)


def box(number, shape=ANIMAL):
    outline = placed(number, shape)
    return [*outline.min(axis=0), *outline.max(axis=0)]


def coverage(number, shape=ANIMAL):
    return filled([placed(number, shape)], WIDTH)[:HEIGHT]


def photo(number, shape=ANIMAL):
    return painted(coverage(number, shape), (30, 40, 150), (235, 225, 200))


def blank():
    return np.full((HEIGHT, WIDTH, 3), 200, np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def write_video(name, count, codec="MJPG"):
    video = cv2.VideoWriter(name, cv2.VideoWriter.fourcc(*codec), 10, (WIDTH, HEIGHT))
    for number in range(count):
        video.write(photo(number)[..., ::-1])
    video.release()


def is_at(found, number, shape=ANIMAL):
    return np.allclose(found, box(number, shape), atol=8)


def sketchdet(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def detect(*arguments):
    return sketchdet("detect", *arguments, *BEST)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def is_refusal(result, status, *words):
    """One line on standard error, with these words in it."""
    return (
        result.exit_code == status
        and len(result.stderr.splitlines()) == 1
        and all(str(word) in result.stderr for word in words)
    )
