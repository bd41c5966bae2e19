"""Reads, compares and scans windows of a photo's appearance, and keeps one candidate for each object."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats, Ints
from ..backends.structs import Probe
from .checks import ANY, checked, checked_poses, require
from .deadline import checkpoint
from .describe import CELL_PX, DIRECTIONS, describe_picture

COLOURS, CHANNELS = 3, 3 + DIRECTIONS
MAX_WINDOW_CELLS, MAX_SWEEP_CELLS = 255, 1 << 15


class AppearanceMaps:
    def __init__(self, photo: Bytes, resolutions: Sequence[tuple[float, int, int]], threads: int, /) -> None:
        require(len(resolutions), "resolutions: there is none")
        self._maps = [np.moveaxis(describe_picture(photo, *sizes, threads), 0, 2) for sizes in resolutions]
        self._cells_px = np.array([CELL_PX / scale for scale, _, _ in resolutions])

    @property
    def moments(self) -> Floats:
        moments = [(cells.mean((0, 1), float), cells.var((0, 1), float)) for cells in self._maps]
        return np.array(moments, np.float32)


def _read(maps: AppearanceMaps, frame: Floats, columns: Floats, rows: Floats) -> Floats:
    """The cells of a grid, by row, column and channel."""
    determinant = float(np.linalg.det(frame[:, :2]))
    nearest = np.abs(np.log(maps._cells_px / math.sqrt(abs(determinant)))).argmin()
    cells = maps._maps[nearest]
    last = np.subtract(cells.shape[1::-1], 1)
    points = np.stack(np.meshgrid(columns, rows), axis=-1) @ frame[:, :2].T + frame[:, 2]
    points = (points / maps._cells_px[nearest] - 0.5).clip(0, last)
    first = points.astype(int)
    (left, top), (right, bottom) = np.moveaxis(first, 2, 0), np.moveaxis(np.minimum(first + 1, last), 2, 0)
    across, down = np.moveaxis(points - first, 2, 0)[..., None].astype(np.float32)
    upper, lower = (cells[y, left] + (cells[y, right] - cells[y, left]) * across for y in (top, bottom))
    grid: Floats = upper + (lower - upper) * down
    before, beyond = divmod(math.atan2(frame[1, 0], frame[0, 0]) * DIRECTIONS / (2 * math.pi), 1)
    sources = int(before) + int(math.copysign(1, determinant)) * np.arange(DIRECTIONS)
    near, far = (grid[..., COLOURS + (sources + step) % DIRECTIONS] for step in (0, 1))
    grid[..., COLOURS:] = near * (1 - beyond) + far * beyond
    return grid


def _around(first: int, last: int, window: int) -> Floats:
    """The cells that the windows at these positions cover."""
    return np.arange(first, last + window) - (window - 1) / 2


def _checked_probe(probe: Probe) -> Probe:
    weights = checked(probe.weights, (ANY, ANY), "weights")
    filters = checked(probe.filters, (ANY, *weights.shape, CHANNELS), "filters")
    require(filters.size and max(weights.shape) <= MAX_WINDOW_CELLS, "a window is empty or too large")
    mean, gain, centring = (
        checked(getattr(probe, name), (CHANNELS,), name) for name in ("mean", "gain", "centring")
    )
    require(1e-9 <= probe.least_energy <= 1e6, "least_energy: out of range")
    return probe._replace(filters=filters, weights=weights, mean=mean, gain=gain, centring=centring)


def _likenesses(probe: Probe, grid: Floats) -> Floats:
    """Of each window that fits into the grid, to each filter."""
    cells, shape = (grid - probe.mean) * probe.gain, probe.weights.shape
    squares, means = (
        np.einsum("yxcij,ij->yxc", sliding_window_view(planes, shape, (0, 1)), probe.weights)
        for planes in ((cells * cells).sum(axis=2, keepdims=True), cells)
    )
    products = np.einsum(
        "yxijc,kijc->yxk", sliding_window_view(cells, (*shape, CHANNELS))[:, :, 0], probe.filters
    )
    energy = np.maximum(squares[..., 0] - means**2 @ probe.centring, 0) + probe.least_energy
    likenesses: Floats = products / np.sqrt(energy)[..., None]
    return likenesses


def read_appearance(maps: AppearanceMaps, places: Floats, rows: int, columns: int, /) -> Floats:
    frames = checked_poses(places)
    require(
        0 < min(rows, columns) <= max(rows, columns) <= MAX_WINDOW_CELLS, "a window is empty or too large"
    )
    windows = [_read(maps, frame, _around(0, 0, columns), _around(0, 0, rows)) for frame in frames]
    return np.array(windows, np.float32).reshape(-1, rows, columns, CHANNELS)


def compare_appearance(maps: AppearanceMaps, probe: Probe, places: Floats, threads: int, /) -> Floats:
    probe = _checked_probe(probe)
    windows = read_appearance(maps, places, *probe.weights.shape)
    checkpoint()
    # Stacked, the windows are a grid in which every so many rows one starts.
    grid = windows.reshape(-1, *windows.shape[2:])
    if not len(grid):
        return np.zeros((0, len(probe.filters)), np.float32)
    return _likenesses(probe, grid)[:: windows.shape[1], 0]


def _peaks(maps: AppearanceMaps, probe: Probe, frame: Floats, area: Floats, least: float) -> Floats:
    """Rows of x, y and likeness."""
    span = (area[[[0, 1], [2, 1], [0, 3], [2, 3]]] - frame[:, 2]) @ np.linalg.inv(frame[:, :2]).T
    first, last = np.floor(span.min(axis=0)).astype(int), np.ceil(span.max(axis=0)).astype(int)
    grid = _read(maps, frame, *map(_around, first - 1, last + 1, probe.weights.shape[::-1]))
    heights = _likenesses(probe, grid).max(axis=2)
    middle, highest = heights[1:-1, 1:-1], sliding_window_view(heights, (3, 3)).max(axis=(2, 3))
    y, x = np.nonzero(
        (middle >= np.maximum(highest, least))
        & (middle != heights[1:-1, :-2])
        & (middle != heights[:-2, 1:-1])
    )
    before, after = (
        np.c_[heights[y + 1, x], heights[y, x + 1]],
        np.c_[heights[y + 1, x + 2], heights[y + 2, x + 1]],
    )
    slopes = (after - before) / 2
    shifts = slopes / np.maximum(2 * middle[y, x, None] - before - after, 1e-6)
    places = (np.c_[x, y] + first + shifts) @ frame[:, :2].T + frame[:, 2]
    inside = places.clip(area[:2], area[2:])
    is_near = np.abs(places - inside).max(axis=1) <= math.sqrt(abs(np.linalg.det(frame[:, :2])))
    peaks: Floats = np.c_[inside, middle[y, x] + (slopes * shifts).sum(axis=1) / 2][is_near]
    return peaks


def scan_appearance(
    maps: AppearanceMaps, probe: Probe, frames: Floats, areas: Floats, least: float, threads: int, /
) -> Floats:
    probe, frames = _checked_probe(probe), checked_poses(frames)
    found = [np.zeros((0, 4))]
    for sweep, (frame, area) in enumerate(
        zip(frames, checked(areas, (len(frames), 4), "areas"), strict=True)
    ):
        checkpoint()
        sides, (widest, narrowest) = area[2:] - area[:2], np.linalg.svd(frame[:, :2], compute_uv=False)
        fits = sides.min() >= 0 and sides.max() <= MAX_SWEEP_CELLS * math.sqrt(widest * narrowest)
        require(fits, "areas: one is reversed or too large")
        require(widest**2 - narrowest**2 <= 4 * widest * narrowest, "frames: one is too flat")
        found.append(np.insert(_peaks(maps, probe, frame, area, least), 0, sweep, axis=1))
    return np.concatenate(found).astype(np.float32)


def keep_apart(ellipses: Floats, most_size_ratio: float, /) -> Ints:
    maps = checked_poses(ellipses)
    inverses, areas = np.linalg.inv(maps[:, :, :2]), np.abs(np.linalg.det(maps[:, :, :2]))
    kept, left = [], np.arange(len(maps))
    while len(left):
        checkpoint()
        best, left = left[0], left[1:]
        kept.append(best)
        steps = maps[left, :, 2] - maps[best, :, 2]
        first, second = (
            np.hypot(*inverses[best] @ steps.T),
            np.hypot(*np.einsum("nij,nj->in", inverses[left], steps)),
        )
        ratios = np.maximum(areas[left] / areas[best], areas[best] / areas[left])
        left = left[(first + second < 2 * first * second) | (ratios > most_size_ratio**2)]
    return np.array(kept, np.int32)
