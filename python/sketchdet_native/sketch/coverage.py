"""Separates ink from paper: how much of each pixel is covered, from 0 to 255."""

import cv2
import numpy as np

from ..errors import InputError
from .polyline import Raster


def ink_coverage(pixels: Raster, name: str) -> Raster:
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        pixels = pixels[..., 3] if pixels[..., 3].min() < 128 else pixels[..., :3]
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY)
    paper = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
    contrast = cv2.absdiff(pixels, np.full_like(pixels, paper))
    if contrast.max() == 0:
        raise InputError(f"{name}: is blank, nothing is drawn on it")
    return cv2.convertScaleAbs(contrast, alpha=255 / float(contrast.max()))
