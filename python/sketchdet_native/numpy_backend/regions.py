"""Figure and ground: the cues that come from a sketch's probes, and from the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes
from ..backends.constants import CHROMA_STEPS_PER_AXIS
from ..backends.structs import COLOUR_POINT_CUES, COLOUR_WHOLE_CUES, Probes
from ..backends.tuning import CueOptions, ReviewOptions
from .edge_grid import Grids, strength_of
from .geometry import Array, Maps, Points, linear, nearest_pixels, single, within
from .outline import Outline
from .trace import Trace

BRIGHTNESS_SHIFT = 5  # A brightness without so many low bits is its bin in a histogram.
BRIGHTNESSES = 256 >> BRIGHTNESS_SHIFT
CHROMAS = CHROMA_STEPS_PER_AXIS**2  # The bins for each brightness.
ZONES = ("inside", "near", "far")


class Picture(NamedTuple):
    pixels: Bytes
    pixel_px: float


def chroma_bins(red_blue: Array, green: Array, options: CueOptions | ReviewOptions) -> Array:
    faint, strong = options.faint_chroma, options.strong_chroma
    steps = [-strong, -faint, faint + 1, strong + 1]
    return np.asarray(CHROMA_STEPS_PER_AXIS * np.digitize(red_blue, steps) + np.digitize(green, steps))


def _colours(pictures: Sequence[Picture], places: Points, options: CueOptions) -> tuple[Array, Array]:
    """Each place's brightness and two chromas, and its bin. Each candidate reads its own picture."""
    pixels = np.zeros((*places.shape, 4), np.int32)
    for row, (picture, at) in enumerate(zip(pictures, places, strict=True)):
        if picture.pixels.size:
            pixels[row] = nearest_pixels(picture.pixels, at * (1 / np.float32(picture.pixel_px)))
    first, second, third, _ = np.moveaxis(pixels, -1, 0)
    brightness, red_blue, green = (
        (first + 2 * second + third) >> 2,
        (first - third) >> 1,
        second - ((first + third) >> 1),
    )
    bins = (brightness >> BRIGHTNESS_SHIFT) * CHROMAS + chroma_bins(red_blue, green, options)
    return single(np.stack([brightness, red_blue, green], axis=-1)), bins


def _survey(
    probes: Probes,
    fitted: Points,
    affine: Maps,
    grids: Grids,
    pictures: Sequence[Picture],
    options: CueOptions,
) -> tuple[Array, Array, Array]:
    """A zone's histogram of colours, its mean strength of edges, and its texture."""
    places = fitted[:, probes.anchors] + linear(affine[:, None], probes.offsets)
    weights = np.where(
        within(places, 0, 0, grids.frames[:, :1], grids.frames[:, 1:]), 1, options.off_frame_weight
    )
    total, diagonal = weights.sum(axis=1), single([[picture.pixel_px] for picture in pictures]) * (1 + 1j)
    (here, here_bins), (beside, beside_bins) = (
        _colours(pictures, at, options) for at in (places, places + diagonal)
    )
    counts = np.zeros((len(places), BRIGHTNESSES * CHROMAS))
    for bins in (here_bins, beside_bins):
        np.add.at(counts, (np.arange(len(places))[:, None], bins), weights)
    padded = np.hstack([counts[:, :CHROMAS], counts, counts[:, -CHROMAS:]])
    colours = (padded[:, : -2 * CHROMAS] + 4 * counts + padded[:, 2 * CHROMAS :]) / (12 * total[:, None])
    texture = (weights * np.sqrt(np.abs(here - beside)[..., 0])).sum(axis=1)
    return colours, strength_of(grids.at(places)).sum(axis=1) / total, texture / total


def _preference(first: Array, second: Array, bins: Array, unseen_share: float) -> Array:
    """How much more of each of these bins the first histogram has than the second, from 0 to 1."""
    return np.take_along_axis((first + unseen_share) / (first + second + 2 * unseen_share), bins, axis=1)


def _step_cues(
    inside: Array, on: Array, outside: Array, beyond: Array, outline: Outline, faint_step_levels: float
) -> dict[str, Array]:
    steps = inside - outside
    lengths, usual = (
        np.linalg.norm(steps, axis=2),
        (steps * np.abs(outline.inward)[:, None]).sum(axis=1, keepdims=True),
    )
    sides = np.sort([inside[..., 0], outside[..., 0]], axis=0)
    return {
        "colour_step": np.sqrt(lengths),
        "step_agreement": (steps * usual).sum(axis=2)
        / np.sqrt((usual**2).sum(axis=2) + 1)
        / (lengths + faint_step_levels),
        "ridge": np.sqrt(np.maximum(sides[0] - on[..., 0], on[..., 0] - sides[1]).clip(0)),
        "outside_change": np.sqrt(np.linalg.norm(outside - beyond, axis=2)),
    }


def region_cues(
    outline: Outline,
    trace: Trace,
    affine: Maps,
    grids: Grids,
    pictures: Sequence[Picture],
    inward: Points,
    options: CueOptions,
) -> dict[str, Array]:
    surveys = [_survey(probes, trace.fitted, affine, grids, pictures, options) for probes in outline.probes]
    (inside, near, far), edges, textures = zip(*surveys, strict=True)
    depths = (
        np.minimum(outline.inner_room, options.side_depth),
        np.float32(0),
        -np.minimum(outline.outer_room, options.side_depth),
        -np.minimum(outline.outer_room, options.beyond_depth),
    )
    colours, bins = zip(
        *(_colours(pictures, trace.traced + inward * depth, options) for depth in depths), strict=True
    )
    has_picture, ground = np.array([picture.pixels.size > 0 for picture in pictures]), (near + far) / 2
    cues = {
        **_step_cues(colours[0], colours[1], colours[2], colours[3], outline, options.faint_step_levels),
        "inside_figure": _preference(inside, ground, bins[0], options.unseen_share),
        "outside_figure": _preference(inside, ground, bins[2], options.unseen_share),
        "beyond_figure": _preference(inside, ground, bins[3], options.unseen_share),
        "outside_ground": _preference(far, near, bins[2], options.unseen_share),
        "has_picture": has_picture,
        "inside_near_likeness": np.sqrt(inside * near).sum(axis=1),
        "inside_far_likeness": np.sqrt(inside * far).sum(axis=1),
        "near_far_likeness": np.sqrt(near * far).sum(axis=1),
        "inside_uniformity": (inside**2).sum(axis=1),
        "near_uniformity": (near**2).sum(axis=1),
        **{f"{zone}_texture": texture for zone, texture in zip(ZONES, textures, strict=True)},
        **{f"{zone}_edges": strength for zone, strength in zip(ZONES, edges, strict=True)},
    }
    return cues | {name: (cues[name].T * has_picture).T for name in (*COLOUR_POINT_CUES, *COLOUR_WHOLE_CUES)}
