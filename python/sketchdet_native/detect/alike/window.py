"""Windows of appearance cells, and the probes that compare them.

A place is a 2x3 map from a window's cells, counted from its middle, to a picture's pixels. A probe holds
templates as linear filters, with the whitening that the kernels apply to a window before they compare it.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...arrays import Bytes, Floats, Ints
from ...backends import Kernels
from ...backends.structs import Probe
from ...errors import LimitError
from ...io.orientation import Channels
from .settings import SETTINGS

Maps: TypeAlias = Any  # A backend's `AppearanceMaps`.

CELL_PX = 4  # The side of a cell in the resized picture that the kernels describe.
CHANNELS = 11
LIGHTNESS, COLOURS, RED_OVER_BLUE, GRADIENTS = 0, slice(1, 3), 2, slice(3, CHANNELS)
FINEST_CELL_PX = 1.5  # Finer cells would add no detail, so they are interpolated from cells of this size.
MAX_DESCRIBED_PIXELS = 200_000_000
MAX_DESCRIBED_SIDE_PX = 1 << 15
LONGEST_REACH = 40  # A window reaches at most so many cells from its middle.


def maps_of(photo: Bytes, cells_px: Sequence[float], kernels: Kernels, threads: int) -> Maps:
    """The photo's appearance, in cells of each of these sizes."""
    scales = [CELL_PX / max(cell_px, FINEST_CELL_PX) for cell_px in cells_px]
    height, width = photo.shape[:2]
    resolutions = [(scale, math.ceil(height * scale), math.ceil(width * scale)) for scale in scales]
    _, rows, columns = max(resolutions)
    if rows * columns > MAX_DESCRIBED_PIXELS or max(rows, columns) > MAX_DESCRIBED_SIDE_PX:
        raise LimitError(
            f"image: at {width}x{height} pixels it is too large for such small objects; search it in pieces"
        )
    return kernels.AppearanceMaps(photo, resolutions, threads)


def map_sizes(least_px: float, greatest_px: float) -> list[float]:
    """The cell sizes at which to describe a photo, so that windows with cells in this range can be read."""
    ratio = greatest_px / least_px
    count = max(math.ceil(math.log(ratio, SETTINGS.sizes_per_map)), 1)
    return [least_px * ratio ** ((k + 0.5) / count) for k in range(count)]


def cells_across(size_px: float) -> float:
    """A larger example gets more cells, since it shows more detail."""
    cells = SETTINGS.min_cells * math.sqrt(size_px / SETTINGS.size_of_min_cells_px)
    return min(max(cells, SETTINGS.min_cells), SETTINGS.max_cells)


def soft_weights(width: float, height: float) -> Floats:
    """The weights of the cells around an object that is so many cells wide and high. The middle has 1."""
    margin = SETTINGS.margin * math.sqrt(width * height)
    reaches = [min(round((side - 1) / 2 + margin), LONGEST_REACH) for side in (width, height)]
    x, y = (np.arange(-reach, reach + 1) / side for reach, side in zip(reaches, (width, height), strict=True))
    weights: Floats = np.exp(-0.5 * (x**2 + y[:, None] ** 2) / SETTINGS.softness**2)
    return weights


def normalised(weights: Floats) -> Floats:
    kept = np.where(weights < SETTINGS.min_weight * weights.max(), 0, weights + 1e-9)
    shares: Floats = (kept / kept.sum()).astype(np.float32)
    return shares


def middle_window(picture: Bytes, cell_px: Floats, shape: Sequence[int], kernels: Kernels) -> Floats:
    """The cells in the middle of a picture, each so many of its pixels wide and high."""
    place = np.c_[np.diag(cell_px), np.divide(picture.shape[1::-1], 2)]
    maps = maps_of(picture, [math.sqrt(cell_px.prod())], kernels, 1)
    window: Floats = kernels.read_appearance(maps, place[None], *shape)[0]
    return window


def fixed_gain(in_colour: bool) -> Floats:
    gain = np.full(CHANNELS, 1 / SETTINGS.gradient_unit, np.float32)
    gain[LIGHTNESS], gain[COLOURS] = 1 / SETTINGS.lightness_unit, in_colour / SETTINGS.colour_unit
    return gain


def whitening(moments: Floats, in_colour: bool) -> tuple[Floats, Floats]:
    """The mean and the gain by which what is rare in a photo counts most. No direction is preferred."""
    moments = moments.copy()
    moments[:, GRADIENTS] = moments[:, GRADIENTS].mean(axis=1, keepdims=True)
    gain = fixed_gain(in_colour)
    variance = moments[1] * gain**2
    floor = SETTINGS.shared_variance * float(variance.sum()) / CHANNELS + 1e-4
    return moments[0], gain / np.sqrt(variance + floor)


def probe_of(
    templates: Floats, weights: Floats, mean: Floats, gain: Floats, centring: Floats, least_share: float
) -> Probe:
    """Scaled so that a template scores 1. `centring` says how far each channel's mean is ignored."""
    cells, by_cell = (templates - mean) * gain, weights[..., None]
    filters = (cells - centring * (cells * by_cell).sum(axis=(1, 2), keepdims=True)) * by_cell
    energies = (filters * cells).sum(axis=(1, 2, 3), keepdims=True) + 1e-6
    least = min(least_share * float(energies.sum()) / len(energies), 1e6)
    return Probe(filters * (np.sqrt(energies + least) / energies), weights, mean, gain, centring, least)


def likeness_probe(
    templates: Floats, weights: Floats, mean: Floats, gain: Floats, least_share: float
) -> Probe:
    centring = np.zeros(CHANNELS, np.float32)
    centring[LIGHTNESS] = SETTINGS.lightness_centring
    return probe_of(templates, weights, mean, gain, centring, least_share)


def resemblance_probe(template: Floats, weights: Floats, in_colour: bool) -> Probe:
    """Its filters give the correlation with the template, and the change of each mean colour."""
    mean = np.tensordot(weights, template, 2)
    probe = probe_of(
        template[None],
        weights,
        mean,
        fixed_gain(in_colour),
        np.ones(CHANNELS, np.float32),
        SETTINGS.resemblance_energy_floor,
    )
    tints = np.eye(CHANNELS, dtype=np.float32)[COLOURS, None, None] * weights[..., None]
    return probe._replace(filters=np.concatenate([probe.filters, tints]))


class Comparison(NamedTuple):
    """Windows against a probe of resemblance, a row for each."""

    correlation: Floats
    tint: Floats  # The change of mean colour, as a share of the contrast.

    @property
    def resemblance(self) -> Floats:
        values: Floats = self.correlation - SETTINGS.tint_cost * self.tint
        return values

    def presence(self, rows: Ints) -> float:
        """The best resemblance among these rows, with a stricter test of colour.

        Any crowd of small blobs correlates with any other. So the best must also have the example's colour.
        """
        excess = np.maximum(self.tint[rows] - SETTINGS.presence_free_tint, 0)
        return float((self.correlation[rows] - SETTINGS.presence_tint_cost * excess).max(initial=-1))


def compared(maps: Maps, probe: Probe, places: Floats, kernels: Kernels, threads: int) -> Comparison:
    correlation, *tints = kernels.compare_appearance(maps, probe, places, threads).T
    return Comparison(correlation, np.hypot(*tints))


def colour_signs(first: Channels, second: Channels, of_arrays: str | None) -> tuple[int, ...]:
    """1 if two pictures have one order of colours, -1 if red and blue are swapped, and both if unknown."""
    orders = {(of_arrays or order) if order == "array" else order for order in (first, second)}
    if orders == {"rgb", "bgr"}:
        return (-1,)
    return (1,) if len(orders) == 1 and "unknown" not in orders else (1, -1)
