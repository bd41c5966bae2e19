"""Brings a photo and its examples to the same size and the same channels."""

import math
from typing import TypeAlias

import cv2
import numpy as np

from ...arrays import Bytes, Flags

Mix: TypeAlias = tuple[float, float, float]

# How a grey camera may weigh three channels, in either order.
MIXES: tuple[Mix, ...] = (
    (1 / 3, 1 / 3, 1 / 3),
    (0.299, 0.587, 0.114),
    (0.114, 0.587, 0.299),
    (1, 0, 0),
    (0, 1, 0),
    (0, 0, 1),
)


def resized(picture: Bytes, shape: tuple[int, ...]) -> Bytes:
    """By area, and with a channel axis. Halving is many times as fast as any other ratio."""
    while all(side >= 2 * wanted for side, wanted in zip(picture.shape, shape[:2], strict=False)):
        picture = np.asarray(cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2)))
    return np.atleast_3d(cv2.resize(picture, shape[1::-1], interpolation=cv2.INTER_AREA))


def wholly(flags: Flags, shape: tuple[int, ...]) -> Flags:
    """Resized, and true only where all that a pixel covers is."""
    if flags.all():
        return np.ones(shape[:2], bool)
    return np.asarray(resized(flags * np.uint8(255), shape)[..., 0] == 255)


def shape_of_area(shape: tuple[int, ...], pixels: float) -> tuple[int, int]:
    """No larger than it is."""
    zoom = min(math.sqrt(pixels / shape[0] / shape[1]), 1)
    return max(round(shape[0] * zoom), 1), max(round(shape[1] * zoom), 1)


def mixed(picture: Bytes, mix: Mix | None) -> Bytes:
    """In one channel or, with no mix, in three."""
    picture = np.atleast_3d(picture)
    if picture.shape[2] == 1:
        return picture if mix else np.asarray(cv2.merge([picture] * 3))
    return np.atleast_3d(cv2.transform(picture, np.array([mix], np.float32))) if mix else picture


def swapped(picture: Bytes) -> Bytes:
    """Red for blue."""
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))


def best_mix(colours: Bytes, tones: Bytes, counts: Flags) -> Mix:
    """The one that makes a picture most like a grey one, or like its negative."""
    if colours.shape[2] == 1 or not counts.any():
        return MIXES[0]
    trials, wanted = colours[counts] @ np.transpose(MIXES), tones[counts].mean(axis=1)
    trials -= trials.mean(axis=0)
    return MIXES[int(np.argmax(np.abs(wanted @ trials) / (np.linalg.norm(trials, axis=0) + 1e-6)))]
