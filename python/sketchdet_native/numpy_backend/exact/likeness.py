"""Compares a photo's tones and colours with a model's. This is the evidence beside the edges."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...backends.constants import POINT_BLOCK
from ...backends.structs import SWAPPED_ORDER, UNKNOWN_ORDER
from .. import appearance
from ..geometry import Array, Points, nearest_pixels, norm, norm2, point, single
from .cover import Cover
from .edge_model import Poses
from .model import ExactModel
from .photo import Photo
from .profile import read_tones_like
from .regression import regress, weighted_mean


class ColourMatch(NamedTuple):
    """Each has a value for each pose."""

    mismatch: Array
    alike: Array
    colourfulness: Array
    unchanged: Array


class PatchMatch(NamedTuple):
    correlation: float
    similarity: float
    error: float
    worst_error: float
    unchanged: float
    changed: float


def _brightness_and_chroma(colours: Array, dark_level: float) -> tuple[Array, Points]:
    first, second, third = np.moveaxis(colours, -1, 0)
    brightness = (first + second + third) / 3 + dark_level
    return brightness, point((first - second) * 0.7071, (first + second - 2 * third) * 0.4082) / brightness


def compare_colours(
    photo: Photo, model: ExactModel, poses: Poses, order: int, cover: Cover, options: Any
) -> ColourMatch:
    """Compares the swatches that the cover does not hide. A drawn solid is compared with its own mean."""
    nothing = np.zeros_like(poses.scale)
    if not model.has_tones and model.kind != "solid":
        return ColourMatch(nothing, nothing, nothing, nothing)
    places = poses.to_photo(model.swatch_places)
    seen, in_frame = single(nearest_pixels(photo.pixels, places)), photo.in_frame(places)
    weights = in_frame * cover.shows(model.swatch_places)
    covered = in_frame * (1 - cover.with_rim(-model.diagonal).shows(model.swatch_places))
    seen_brightness, seen_chroma = _brightness_and_chroma(seen, options.dark_level)

    def compare(taught: Array, with_chroma: bool) -> ColourMatch:
        brightness, chroma = _brightness_and_chroma(taught, options.dark_level)
        strength, seen_strength = norm(chroma), norm(seen_chroma)
        paler = np.square(strength - seen_strength)
        turned = np.maximum(norm2(chroma - seen_chroma) - paler, 0)
        distance = np.sqrt(paler + options.hue_weight**2 * turned)
        mismatch = with_chroma * np.minimum(distance / (strength + seen_strength + options.grey_chroma), 1)
        relit = (brightness - seen_brightness) / (brightness + seen_brightness)
        alike = np.maximum(1 - np.hypot(mismatch, relit) / options.alike_mismatch, 0)
        colourful = with_chroma * strength / (strength + options.grey_chroma)
        means = [weighted_mean(values, weights) for values in (mismatch, alike, colourful)]
        return ColourMatch._make([*means, (covered * alike**2).mean(axis=-1)])

    if model.kind == "solid":
        mean = weighted_mean(seen.swapaxes(-1, -2), weights[..., None, :])[..., None, :]
        return compare(mean, True)._replace(mismatch=nothing, colourfulness=nothing)
    with_chroma = model.has_colours and photo.has_colour
    same, swapped = (compare(model.swatch_colours[:, ::step], with_chroma) for step in (1, -1))
    is_swapped = swapped.mismatch < same.mismatch if order == UNKNOWN_ORDER else order == SWAPPED_ORDER
    return ColourMatch(*np.where(is_swapped, swapped, same))


def correlate_probes(photo: Photo, model: ExactModel, poses: Poses, cover: Cover) -> Array:
    """The correlation of the model's probes with the photo at each pose, from 0 to 1."""
    places, taught = model.probe_places, model.probe_tones
    tones = read_tones_like(photo.pyramid(model), places, model.probe_pixel, poses, model.polar, taught)
    correlation = regress(taught, tones, cover.shows(places)).correlation
    return np.maximum(correlation, 0) if model.polar else np.abs(correlation)


def _worst_square(values: Array, width: int) -> float:
    """The greatest mean of three by three values in a picture. Squares wrap from one row into the next."""
    columns = values[: -2 * width] + values[width:-width] + values[2 * width :]
    return float(np.convolve(columns, np.ones(3), "valid")[: len(columns) - POINT_BLOCK].max() / 9)


def compare_patch(photo: Photo, model: ExactModel, pose: Poses, cover: Cover, tolerance: float) -> PatchMatch:
    """Compares what is in the frame and not hidden. A pixel is unchanged within `tolerance` grey levels."""
    patch, body = model.patch, model.patch.body_weights
    tones = read_tones_like(photo.pyramid(model), patch.places, patch.pixel, pose, model.polar, model.tones)
    in_frame = photo.in_frame(pose.to_photo(patch.places))
    visible = in_frame * cover.with_rim(model.diagonal).shows(patch.places)
    correlation = float(regress(model.tones, tones, visible * patch.tone_weights).correlation)
    line = regress(model.tones, tones, visible * body)
    errors = np.square(line.tones - tones)
    covered, alike = 1 - cover.shows(patch.places), np.maximum(1 - errors / tolerance**2, 0)
    cells = appearance.describe(tones.reshape(patch.shape))
    cells_visible = photo.in_frame(pose.to_photo(patch.cell_places)) * cover.shows(patch.cell_places)
    return PatchMatch(
        correlation=correlation if model.polar else abs(correlation),
        similarity=appearance.similarity(model.cells, cells, cells_visible * patch.cell_weights, model.polar),
        error=float(line.error),
        worst_error=math.sqrt(_worst_square(visible * body * errors, patch.shape[1])),
        unchanged=float(weighted_mean(covered * alike, in_frame * body)),
        changed=float(weighted_mean(covered * (1 - alike), in_frame * body)),
    )
