"""Figure and ground: the cues that come from a sketch's probes, and from the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes
from ..backends.structs import COLOUR_POINT_CUES, COLOUR_WHOLE_CUES, Probes
from ..backends.tuning import CueOptions, ReviewOptions
from .edge_grid import Grids, strength_of
from .geometry import Array, Maps, Points, linear, single, whole, within
from .outline import Outline
from .trace import Trace

BRIGHTNESSES, CHROMAS = 8, 25
UNSEEN_SHARE = 0.004
OFF_FRAME_WEIGHT = 0.125
FAINT_STEP = 8
ZONES = ("inside", "near", "far")


class Picture(NamedTuple):
    pixels: Bytes
    pixel_px: float


def chroma_bins(red_blue: Array, green: Array, options: CueOptions | ReviewOptions) -> Array:
    faint, strong = options.faint_chroma, options.strong_chroma
    steps = [-strong, -faint, faint + 1, strong + 1]
    return np.asarray(5 * np.digitize(red_blue, steps) + np.digitize(green, steps))


def _colours(pictures: Sequence[Picture], places: Points, options: CueOptions) -> tuple[Array, Array]:
    """Each place's brightness and two chromas, and its bin. Each candidate reads its own picture."""
    pixels = np.zeros((*places.shape, 4), np.int32)
    for row, (picture, at) in enumerate(zip(pictures, places, strict=True)):
        if picture.pixels.size:
            at, (height, width) = at * (1 / np.float32(picture.pixel_px)), picture.pixels.shape[:2]
            pixels[row] = picture.pixels[
                whole(at.imag.clip(0, height - 1)), whole(at.real.clip(0, width - 1))
            ]
    first, second, third, _ = np.moveaxis(pixels, -1, 0)
    brightness, red_blue, green = (
        (first + 2 * second + third) >> 2,
        (first - third) >> 1,
        second - ((first + third) >> 1),
    )
    bins = (brightness >> 5) * CHROMAS + chroma_bins(red_blue, green, options)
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
    weights = np.where(within(places, 0, 0, grids.frames[:, :1], grids.frames[:, 1:]), 1, OFF_FRAME_WEIGHT)
    total, diagonal = weights.sum(axis=1), single([[picture.pixel_px] for picture in pictures]) * (1 + 1j)
    (own, own_bins), (beside, beside_bins) = (
        _colours(pictures, at, options) for at in (places, places + diagonal)
    )
    counts = np.zeros((len(places), BRIGHTNESSES * CHROMAS))
    for bins in (own_bins, beside_bins):
        np.add.at(counts, (np.arange(len(places))[:, None], bins), weights)
    padded = np.hstack([counts[:, :CHROMAS], counts, counts[:, -CHROMAS:]])
    colours = (padded[:, : -2 * CHROMAS] + 4 * counts + padded[:, 2 * CHROMAS :]) / (12 * total[:, None])
    texture = (weights * np.sqrt(np.abs(own - beside)[..., 0])).sum(axis=1)
    return colours, strength_of(grids.at(places)).sum(axis=1) / total, texture / total


def _preference(first: Array, second: Array, bins: Array) -> Array:
    return np.take_along_axis((first + UNSEEN_SHARE) / (first + second + 2 * UNSEEN_SHARE), bins, axis=1)


def _step_cues(inside: Array, on: Array, outside: Array, beyond: Array, outline: Outline) -> dict[str, Array]:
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
        / (lengths + FAINT_STEP),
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
        **_step_cues(colours[0], colours[1], colours[2], colours[3], outline),
        "inside_figure": _preference(inside, ground, bins[0]),
        "outside_figure": _preference(inside, ground, bins[2]),
        "beyond_figure": _preference(inside, ground, bins[3]),
        "outside_ground": _preference(far, near, bins[2]),
        "has_picture": has_picture,
        "inside_near_likeness": np.sqrt(inside * near).sum(axis=1),
        "inside_far_likeness": np.sqrt(inside * far).sum(axis=1),
        "near_far_likeness": np.sqrt(near * far).sum(axis=1),
        "inside_uniformity": (inside**2).sum(axis=1),
        "near_uniformity": (near**2).sum(axis=1),
        **{f"{zone}_texture": own for zone, own in zip(ZONES, textures, strict=True)},
        **{f"{zone}_edges": own for zone, own in zip(ZONES, edges, strict=True)},
    }
    return cues | {name: (cues[name].T * has_picture).T for name in (*COLOUR_POINT_CUES, *COLOUR_WHOLE_CUES)}
