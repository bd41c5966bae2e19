"""What the exact matcher's tests share: plain scenes whose answers are known."""

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from bench.data import DATA
from tests.rendering import (
    BRACKET,
    photo_of,
    placed,
)

ELL = np.array(
    [(0, 0), (110, 0), (110, 55), (110, 120), (70, 120), (70, 80), (40, 80), (40, 120), (0, 100)], float
)
DARK, LIGHT = (50, 50, 50), (200, 200, 200)
needs_data = pytest.mark.skipif(not (DATA / "factory").is_dir(), reason="needs the benchmark data")


def dark_parts(*polygons, **size):
    return photo_of(*polygons, colour=DARK, ground=LIGHT, **size)[..., 0].copy()


def crop_of(polygon=BRACKET):
    return dark_parts(placed(polygon, 100, 80), height=160, width=200)


def exact(sketch, **options):
    return sd.Detector(sketch, rigid=True, **{"rotation": 180, **options})


def page(*marks, shape=(300, 700)):
    """Each mark is (points, x, y, whether it is filled), in black ink on white paper."""
    paper = np.full(shape, 255, np.uint8)
    for points, x, y, is_filled in marks:
        path = [np.int32((np.add(points, (x, y)) - 0.5) * 16)]
        cv2.polylines(paper, path, True, 0, 2, cv2.LINE_AA, 4)
        if is_filled:
            cv2.fillPoly(paper, path, 0, cv2.LINE_AA, 4)
    return paper
