"""Tells the marks of a pen from the paper's ruling, holes, folds and edges, with a small U-Net."""

import math
from functools import cache, reduce
from pathlib import Path

import cv2
import numpy as np

from ..polyline import Flags
from ..raster import Raster, square
from .lighting import FILLED, Evened

WEIGHTS = Path(__file__).parent / "weights" / "pen_marks.onnx"
STRIDE_PX = 16  # The stride of the network's coarsest level. The input is padded to a multiple of it.
LIKELY_LOGIT = -1.0  # A pixel above this may be ink. It is low, as a gap harms more than a stub of ruling.
SURE_LOGIT = 2.0  # A connected mark is kept if one of its pixels exceeds this.
DIM_LOGIT = 4.0  # Subtracted from the logits on the desk and in deep shadow.
CORE_SHARE = 0.55  # An ink pixel has more than this share of the darkness of the darkest pixel...
CORE_WINDOW_PX = 5  # ...in a window of this side.
INK_PERCENTILE = 99.5  # This percentile of a page's darkness is taken for the strength of its ink.
LEAST_STRENGTH = 25  # In grey levels. This floor keeps the grain of a blank page from being amplified.


def find_marks(page: Evened) -> Raster:
    """Ones where a pen drew or an area is filled, on a page that is at most about 1,600 pixels long."""
    marks = _pen_lines(page.darkness, page.dim)
    if page.filled.any():
        filled = cv2.resize(page.filled.view(np.uint8), marks.shape[::-1], interpolation=cv2.INTER_NEAREST)
        marks |= filled & (channel_range(page.darkness)[1] > 255 * (1 - FILLED))
    return marks


def _pen_lines(darkness: Raster, dim: Flags) -> Raster:
    height, width = darkness.shape[:2]
    planes = channel_range(darkness)
    margins = (0, 0), (0, -height % STRIDE_PX), (0, -width % STRIDE_PX)
    # A network keeps its buffers, so threads cannot share one.
    network = cv2.dnn.readNetFromONNX(_weights())
    network.setInput(network_input(np.pad(planes, margins), ink_strength(planes))[None])
    # The four outputs of a cell are the logits of its 2x2 pixels.
    cells = network.forward()[0]
    # The network does not see how bright the ground is, and the grain of a desk looks much like ink.
    size = math.ceil(width / 2), math.ceil(height / 2)
    cells[:, : size[1], : size[0]] -= DIM_LOGIT * cv2.resize(dim.astype(np.float32), size)
    likely, sure = (_interleaved(cells > least)[:height, :width] for least in (LIKELY_LOGIT, SURE_LOGIT))
    # Keeping only a line's dark core opens the loops of small letters, and cuts off stubs of ruling.
    likely &= planes[1] > cv2.convertScaleAbs(cv2.dilate(planes[1], square(CORE_WINDOW_PX)), alpha=CORE_SHARE)
    # Remains of ruling have low logits all along, while a pen's line has a high logit somewhere.
    marks = cv2.connectedComponents(likely.view(np.uint8))[1]
    kept = np.zeros(likely.shape, np.uint8)
    kept[likely] = np.isin(marks[likely], marks[sure & likely])
    return kept


def _interleaved(cells: Flags) -> Flags:
    pixels = np.empty((2 * cells.shape[1], 2 * cells.shape[2]), np.bool_)
    pixels[::2, ::2], pixels[::2, 1::2], pixels[1::2, ::2], pixels[1::2, 1::2] = cells
    return pixels


def channel_range(darkness: Raster) -> Raster:
    """Two planes: the least and the greatest darkness over the channels. They ignore the channels' order."""
    channels = cv2.split(darkness)
    return np.stack([reduce(np.minimum, channels), reduce(np.maximum, channels)])


def ink_strength(planes: Raster) -> float:
    return max(float(np.percentile(planes[1, ::3, ::3], INK_PERCENTILE)), LEAST_STRENGTH)


def network_input(planes: Raster, strength: float) -> Raster:
    """Darkness from 0 to 2, where 1 is the page's ink, so that pencil and marker look alike."""
    levels = np.arange(256, dtype=np.float32)
    table = (2 * levels / (levels + strength)).astype(np.float32)
    return cv2.LUT(planes.reshape(-1, planes.shape[-1]), table).reshape(planes.shape)


@cache
def _weights() -> Raster:
    return np.fromfile(WEIGHTS, np.uint8)
