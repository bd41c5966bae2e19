"""Groups the result of a comparison into the differences that a user sees.

A block's strength is how far it departs from the good parts, as a multiple of its limit.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.raster import square
from ..results import Difference, corners_of, through
from .pixels import BLOCK_PX

CONTINUING = 0.6  # Hysteresis: a difference grows into blocks that reach this share of the tolerance.
CORE_SHARE = 0.75  # A region's box covers the blocks that reach this share of its greatest strength.
# A differing region within this share of the picture's side from differing pixels is the same flaw.
EXPLAINED_SHARE = 0.1
REACH_PX = 3  # A difference is on the part if it comes this near to it, beyond the slack of the edges.
ONE_SIDED = 0.35  # Where one picture has less than this share of the other's edges, a feature came or went.
LIKE_GROUND = 0.35  # A colour counts as the ground's if it is off by less than this share of the change.
SAMPLED_PX = 64  # To tell its kind, a larger difference is subsampled to this side.


class Departure(NamedTuple):
    """How a photo departs from what was expected. All pictures are in one frame, with a channel axis."""

    seen: Bytes
    expected: Bytes
    excess: Bytes  # Grey levels by which each pixel lies outside its allowed range.
    peaks: Bytes  # The greatest excess in each block.
    limits: Floats  # The peak at which a block's strength is 1.
    part: Flags  # Where the part is, widened by `with_reach`.
    knows_ground: bool  # Whether what lies around the part is compared too.
    ground: Floats  # The expected colour of what lies around the part.
    to_photo: Floats  # A homography.
    region_strengths: Floats | None = None  # For each block, from the comparison of regions.


class UncheckedError(Exception):
    """The part cannot be compared. The message says why."""


def moved(x: float, y: float, scale: float = 1) -> Floats:
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])


def magnification(homography: Floats, point: Floats) -> float:
    (xx, xy), (yx, yy) = np.diff(through(homography, point + np.array([(1, 0), (0, 0), (0, 1)])), axis=0)
    return math.sqrt(abs(xx * yy - xy * yx))


def with_reach(part: Bytes, slack_px: float) -> Flags:
    near: Flags = cv2.dilate(part, square(2 * (REACH_PX + round(slack_px)) + 1)) > 0
    return near


def _kind(expected: Bytes, seen: Bytes, inside: Flags, ground: Floats) -> str:
    step = -(-max(inside.shape) // SAMPLED_PX) if inside.sum() > SAMPLED_PX**2 else 1
    expected, seen = (np.ascontiguousarray(picture[::step, ::step]) for picture in (expected, seen))
    inside = np.ascontiguousarray(inside[::step, ::step])
    if not inside.any():
        return "changed"
    near = cv2.dilate(inside.view(np.uint8), square(3))
    lost, new = (
        sum(cv2.mean(cv2.morphologyEx(p, cv2.MORPH_GRADIENT, square(3)), near)) for p in (expected, seen)
    )
    if min(lost, new) < ONE_SIDED * max(lost, new):
        return "missing" if new < lost else "extra"
    # An edge has moved, or a colour has changed. The part is what differs from the ground.
    before, after = expected[inside].mean(axis=0), seen[inside].mean(axis=0)
    was, now = np.linalg.norm(before - ground), np.linalg.norm(after - ground)
    if abs(was - now) < (1 - LIKE_GROUND) * np.linalg.norm(before - after):
        return "changed"
    return "missing" if now < was else "extra"


class _Spot(NamedTuple):
    """A connected group of differing blocks. `blocks` is its bounding box, and `chosen` its mask there."""

    blocks: tuple[slice, slice]
    chosen: Flags
    touches_border: bool

    @property
    def pixels(self) -> tuple[slice, slice]:
        rows, columns = (slice(axis.start * BLOCK_PX, axis.stop * BLOCK_PX) for axis in self.blocks)
        return rows, columns


def _spots(strengths: Floats, tolerance: float) -> Iterator[_Spot]:
    if float(strengths.max()) <= tolerance:
        return
    faint = strengths > CONTINUING * tolerance
    joined = cv2.dilate(faint.view(np.uint8), square(3))
    left, top, width, height = cv2.boundingRect(joined)
    busy = np.s_[top : top + height, left : left + width]
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined[busy])
    for label in np.unique(labels[strengths[busy] > np.full(1, tolerance)]).tolist():
        x, y, width, height = boxes[label, :4].tolist()
        is_labelled = labels[y : y + height, x : x + width] == label
        x, y = x + left, y + top
        blocks = np.s_[y : y + height, x : x + width]
        chosen = is_labelled & faint[blocks]
        yield _Spot(blocks, chosen, min(x, y) == 0 or y + height == len(faint) or x + width == faint.shape[1])


def _enlarged(blocks: Bytes, shape: tuple[int, ...]) -> Bytes:
    whole = cv2.resize(blocks, None, fx=BLOCK_PX, fy=BLOCK_PX, interpolation=cv2.INTER_NEAREST)
    return np.asarray(whole[: shape[0], : shape[1]])


def _described(departure: Departure, spot: _Spot, inside: Flags, strength: float) -> Difference:
    """`inside` marks the spot's pixels that differ."""
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    corners = corners_of((-1, -1, width + 1, height + 1))
    corners += (spot.pixels[1].start + left, spot.pixels[0].start + top)
    x, y = through(departure.to_photo, corners).T.tolist()
    kind = _kind(departure.expected[spot.pixels], departure.seen[spot.pixels], inside, departure.ground)
    area = int(np.count_nonzero(inside)) * magnification(departure.to_photo, corners[0]) ** 2
    return Difference((min(x), min(y), max(x), max(y)), kind, strength, area)


def differences_of(departure: Departure, tolerance: float) -> tuple[list[Difference], Floats]:
    """The differences; and each block's strength, without those of things that only lie beside the part."""
    by_pixel, by_region = departure.peaks / departure.limits, departure.region_strengths
    found: list[Difference] = []
    owners = np.full(by_pixel.shape, -1, np.int32)  # Each block's index in `found`.
    for spot in _spots(by_pixel, tolerance):
        excess = np.maximum.reduce(cv2.split(departure.excess[spot.pixels]))
        least = np.where(spot.chosen, CONTINUING * tolerance * departure.limits[spot.blocks], 255)
        inside = excess > _enlarged(least.astype(np.uint8), excess.shape)
        may_be_another = spot.touches_border or not departure.knows_ground
        if may_be_another and not (inside & departure.part[spot.pixels]).any():
            by_pixel[spot.blocks][spot.chosen] = 0
            continue
        owners[spot.blocks][spot.chosen] = len(found)
        found.append(_described(departure, spot, inside, float(by_pixel[spot.blocks][spot.chosen].max())))
    if by_region is None:
        return found, by_pixel
    for spot in _spots(by_region, tolerance):
        strength = float(by_region[spot.blocks][spot.chosen].max())
        core = spot.chosen & (by_region[spot.blocks] > CORE_SHARE * strength)
        owned = np.where(spot.chosen, owners[spot.blocks], -1)
        away = cv2.distanceTransform((owned < 0).view(np.uint8), cv2.DIST_C, 3)
        if owned.max() >= 0 and away[core].max() <= EXPLAINED_SHARE * math.sqrt(owners.size):
            # Both comparisons found this flaw, and that of the pixels has the more exact box.
            k = int(np.bincount(owned[owned >= 0]).argmax())
            found[k] = replace(found[k], strength=max(found[k].strength, strength))
            continue
        inside = _enlarged(core.view(np.uint8), departure.seen[spot.pixels].shape) > 0
        found.append(_described(departure, spot, inside, strength))
    return found, np.maximum(by_pixel, by_region)
