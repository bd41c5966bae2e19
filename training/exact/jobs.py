"""A job is what a user teaches, with photos in which the right answers are known."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import sketchdet_native as sd

Pixels = NDArray[np.uint8]


class Thing(NamedTuple):
    """An object in a photo. It has either the place of its sketch's origin, or a box."""

    label: str
    place: tuple[float, ...]
    reach_px: float = 0  # How near to that place a right match lies.
    counts: bool = True  # If not, as for one that is mostly hidden, a fit on it is neither right nor wrong.


class Shot(NamedTuple):
    pixels: Pixels
    things: list[Thing]
    lists_cut_things: bool = True  # Whether `things` includes the objects that the frame cuts.


@dataclass
class Job:
    """What is taught, and the photos to search. The final check leaves out one `group` of jobs at a time."""

    group: str
    sketches: dict[str, sd.Sketch]
    options: dict[str, Any]
    shots: list[Shot] = field(default_factory=list)


def photographed(rng: np.random.Generator, image: NDArray[np.float32], harshness: float) -> Pixels:
    """The image as a camera would take it. Exposure, light, focus and noise vary more with `harshness`."""
    height, width = image.shape[:2]
    ramp = np.linspace(-1, 1, width)[None] * rng.normal(0, 0.1) + np.linspace(-1, 1, height)[
        :, None
    ] * rng.normal(0, 0.1)
    lamp = rng.normal(0, 0.55) + rng.normal(0, 0.08, 3)
    lit = image.clip(0) * np.exp(harshness * (ramp[..., None] + lamp)).astype(np.float32)
    soft = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.5, 0.7 + 0.8 * harshness))
    noise = rng.standard_normal((height, width, 1), np.float32) * rng.uniform(0.5, 1.5 + 2 * harshness)
    return np.rint(soft + noise).clip(0, 255).astype(np.uint8)
