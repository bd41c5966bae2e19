"""The sizes and angles at which a look is sought. A sweep is one scan of the photo, in one such pose."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats
from ..options import SMALLEST_PHOTO_SIZE_PX, Poses
from ..results import Detection
from .look import Look
from .settings import SETTINGS
from .window import map_sizes

SMALLEST_DEFAULT_SHARE = 0.1  # By default, the search goes down to this share of the photo's diagonal.
LARGEST_OVER_PHOTO = 1.5  # An object's diagonal is at most this multiple of the photo's.
NEAR_REACH = 0.5  # With `near`, how far an object may have gone, as a share of its diagonal.
FINEST_WINDOW_CELL_PX = 0.75  # No size is sought at which a window's cells are smaller than this.
MAP_SLACK = 0.15  # The map of the usual size reaches further each way, by this share of a map's range.
STEP_SLACK = 0.25  # A range may be longer than a whole number of size steps by this share of one.


class Sweeps(NamedTuple):
    """A row for each pose. Sizes are those of a window's cell, in the photo's pixels."""

    frames: Floats  # The place of a sweep's first window. The others lie whole cells from it.
    log_sizes: Floats
    degrees: Floats
    usual_log_size: float  # The examples' size or, if that was not asked for, the middle of the range.
    is_usual: Flags  # The sweeps whose size is nearest to the usual one.
    size_range: tuple[float, float]
    angle_range: tuple[float, float]
    map_sizes: list[float]
    usual_map: int


def turned(degrees: Floats) -> Floats:
    """The 2x2 maps that turn counter-clockwise, on a screen."""
    cosines, sines = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.stack([cosines, sines, -sines, cosines], axis=-1).reshape(-1, 2, 2)


def _size_range(look: Look, poses: Poses, photo_diagonal: float) -> tuple[float, float]:
    taught, diagonal = [sample.size / look.cells for sample in look.samples], math.hypot(*look.sides)
    if poses.scale:
        least, greatest = poses.scale[0] * min(taught), poses.scale[1] * max(taught)
    elif poses.size:
        least, greatest = poses.size[0] / diagonal, poses.size[1] / diagonal
    else:
        smallest = SMALLEST_DEFAULT_SHARE * photo_diagonal / diagonal
        least = min(SETTINGS.smallest_default_scale * min(taught), smallest)
        greatest = photo_diagonal / diagonal
    finest = max(SETTINGS.smallest_default_scale * SMALLEST_PHOTO_SIZE_PX / diagonal, FINEST_WINDOW_CELL_PX)
    return max(least, finest), min(max(greatest, finest), LARGEST_OVER_PHOTO * photo_diagonal / diagonal)


def _steps(first: float, last: float) -> Floats:
    """Log sizes that are evenly spaced, and hardly further apart than the size step."""
    count = math.ceil(abs(last - first) / math.log(SETTINGS.size_step) - STEP_SLACK)
    return np.linspace(first, last, count + 1)


def _map_sizes(least: float, usual: float, greatest: float) -> list[float]:
    """One map has cells of the usual size, so that it is as sharp as the example's own description."""
    reach = SETTINGS.sizes_per_map ** (0.5 + MAP_SLACK)
    finer = map_sizes(least, usual / reach) if least < usual / reach else []
    coarser = map_sizes(usual * reach, greatest) if greatest > usual * reach else []
    return [*finer, usual, *coarser]


def sweeps_of(look: Look, poses: Poses, photo_diagonal: float) -> Sweeps | None:
    """None if no size that is asked for fits the photo."""
    least, greatest = _size_range(look, poses, photo_diagonal)
    if least > greatest:
        return None
    usual = float(np.mean([math.log(sample.size / look.cells) for sample in look.samples]))
    if not math.log(least) <= usual <= math.log(greatest):
        usual = math.log(least * greatest) / 2
    sizes = np.exp(np.r_[_steps(usual, math.log(least))[:0:-1], _steps(usual, math.log(greatest))])
    start, end = poses.rotation
    count = max(math.ceil((end - start) / SETTINGS.angle_step_degrees), 1)
    # A full turn starts upright. Otherwise each angle is in the middle of its share of the range.
    angles = start + (np.arange(count) + 0.5 * (end - start < 360)) * (end - start) / count
    size, degrees, sense = (axis.ravel() for axis in np.meshgrid(sizes, angles, [1, -1][: 1 + poses.mirror]))
    frames = np.zeros((len(size), 2, 3), np.float32)
    frames[:, :, :2], frames[:, :, 2] = turned(degrees) * size[:, None, None], size[:, None] / 2
    frames[:, :, 0] *= sense[:, None]
    remoteness, maps = np.abs(np.log(size) - usual), _map_sizes(least, math.exp(usual), greatest)
    usual_map = int(np.abs(np.log(maps) - usual).argmin())
    is_usual = remoteness == remoteness.min()
    return Sweeps(
        frames, np.log(size), degrees, usual, is_usual, (least, greatest), poses.rotation, maps, usual_map
    )


def areas_around(near: Sequence[Detection] | None, width: int, height: int) -> Floats:
    """The box in which each earlier detection's middle may now lie, or else the whole frame."""
    if near is None:
        return np.array([[0, 0, width, height]], np.float32)
    boxes = np.array([detection.box for detection in near]).reshape(-1, 4)
    reach = NEAR_REACH * np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T)[:, None]
    areas: Floats = np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2) + reach * (-1, -1, 1, 1)
    return areas.clip(0, (width, height) * 2)
