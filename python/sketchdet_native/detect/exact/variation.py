"""Learns from further examples of a good object what varies between them, such as glints and print."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import cv2
import numpy as np

from ...arrays import Bytes, Flags
from ...errors import InputError
from ...sketch.example.example import Example
from ...sketch.raster import square
from .compare import CONTINUING, differing
from .model import ExactModel
from .overlay import tones_of, warped
from .pose_grid import Reach
from .poses import homographies_of
from .pyramids import Pyramids
from .search import Search

SCALES = (0.9, 1.1)
LEAST_SCORE = 0.3  # What varies has not been left out yet.
# Of the diagonal. Other print falls between and beside the marks that were seen to vary.
JOINED, GROWN = 0.06, 0.012


def varying(example: Example, model: ExactModel, others: Sequence[Bytes], strict: bool) -> Flags:
    """The example's `ignore`, and wherever one of the others differs from it.

    `strict` demands a match in each.
    """
    anyhow = copy(model)
    anyhow.poses = replace(model.poses, scale=SCALES, rotation=(-180, 180))
    good, varies = tones_of(example.pixels), np.zeros(example.pixels.shape[:2], np.uint8)
    to_sketch = np.array([[1, 0, example.corner[0]], [0, 1, example.corner[1]], [0, 0, 1]])
    for number, pixels in enumerate(others):
        reach, photo = Reach(anyhow, float(np.hypot(*pixels.shape[:2]))), Pyramids(pixels, model.kernels, 1)
        found = Search(anyhow, reach, photo, 0, True).everywhere("balanced")
        fits = [fit for each in found for fit in zip(each.verdicts.scores, each.poses, strict=True)]
        score, pose = max(fits, key=lambda fit: fit[0], default=(0, np.eye(3)))
        if score < LEAST_SCORE:
            if strict:
                raise InputError(
                    f"from_example: the object of the first example is not found in example {number + 2}"
                )
            continue
        seen, in_frame = warped(pixels, homographies_of(pose[None], model)[0] @ to_sketch, good.shape)
        varies |= (
            differing(good, tones_of(seen), in_frame if example.mask is None else in_frame & example.mask)[0]
            > CONTINUING
        )
    joined, grown = (square(2 * max(round(share * model.diagonal), 2) + 1) for share in (JOINED / 2, GROWN))
    ignore: Flags = cv2.dilate(cv2.morphologyEx(varies, cv2.MORPH_CLOSE, joined), grown) > 0
    return ignore if example.ignore is None else ignore | example.ignore
