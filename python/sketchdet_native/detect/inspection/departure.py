"""From the strengths of one comparison to the differences that a user sees."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.raster import rim_of, square
from ..results import Difference, through
from .pixels import BLOCK_PX

CONTINUING = 0.6  # Of the tolerance. A difference takes in what is joined to it and is as strong as this.
REACH_PX = 3  # A difference is on the part if it comes this near to it, beyond the slack.
ONE_SIDED = 0.35  # Where one picture has less than this share of the other's edges, a feature came or went.
LIKE_GROUND = 0.35  # A colour is the ground's if it is off by less than this share of the change.
SAMPLED_PX = 64  # Across a difference, to tell its kind.


class Departure(NamedTuple):
    """How a photo departs from what was expected. All pictures are in one frame, with a channel axis."""

    seen: Bytes
    expected: Bytes
    excess: Bytes
    limits: Floats  # On the excess, by block.
    strengths: Floats  # By block: the excess over its limit or, if that is more, the strength of the region.
    part: Flags  # Where the part is, with its reach.
    knows_ground: bool  # Whether what lies around the part is compared too.
    to_photo: Floats  # A homography.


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
    expected, seen, inside = (np.ascontiguousarray(array[::step, ::step]) for array in (expected, seen, inside))
    if not inside.any():
        return "changed"
    near = cv2.dilate(inside.view(np.uint8), square(3))
    lost, new = (sum(cv2.mean(cv2.morphologyEx(p, cv2.MORPH_GRADIENT, square(3)), near)) for p in (expected, seen))
    if min(lost, new) < ONE_SIDED * max(lost, new):
        return "missing" if new < lost else "extra"
    # An edge has moved, or a colour has changed. The part is what differs from the ground.
    before, after = expected[inside].mean(axis=0), seen[inside].mean(axis=0)
    was, now = np.linalg.norm(before - ground), np.linalg.norm(after - ground)
    if abs(was - now) < (1 - LIKE_GROUND) * np.linalg.norm(before - after):
        return "changed"
    return "missing" if now < was else "extra"


def differences_of(departure: Departure, tolerance: float) -> tuple[list[Difference], Floats]:
    """The differences, and the strengths without those of things that only lie beside the part."""
    strengths, least = departure.strengths, CONTINUING * tolerance
    if float(strengths.max()) <= tolerance:
        return [], strengths
    strengths, faint = strengths.copy(), strengths > least
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(faint.view(np.uint8), square(3)))
    ground, found = np.median(rim_of(departure.expected), axis=0), []
    for label in np.unique(labels[strengths.astype(float) > tolerance]).tolist():
        x, y, width, height = boxes[label, :4].tolist()
        blocks = np.s_[y : y + height, x : x + width]
        window = np.s_[y * BLOCK_PX : (y + height) * BLOCK_PX, x * BLOCK_PX : (x + width) * BLOCK_PX]
        chosen = (labels[blocks] == label) & faint[blocks]
        inside = _pixels_of(departure.excess[window], chosen, least * departure.limits[blocks])
        comes_from_outside = min(x, y) == 0 or y + height == len(labels) or x + width == labels.shape[1]
        if (comes_from_outside or not departure.knows_ground) and not (inside & departure.part[window]).any():
            strengths[blocks][chosen] = 0
            continue
        left, top, across, down = cv2.boundingRect(inside.view(np.uint8))
        corners = np.array([(-1, -1), (across + 1, -1), (-1, down + 1), (across + 1, down + 1)], float)
        corners += (x * BLOCK_PX + left, y * BLOCK_PX + top)
        placed = through(departure.to_photo, corners)
        found.append(
            Difference(
                (*placed.min(axis=0).tolist(), *placed.max(axis=0).tolist()),
                _kind(departure.expected[window], departure.seen[window], inside, ground),
                float(strengths[blocks][chosen].max()),
                np.count_nonzero(inside) * magnification(departure.to_photo, corners[0]) ** 2,
            )
        )
    return found, strengths


def _pixels_of(excess: Bytes, chosen: Flags, limits: Floats) -> Flags:
    """The pixels of the chosen blocks that differ; or, if only their region does, all of them."""

    def enlarged(blocks: Bytes) -> Bytes:
        whole = cv2.resize(blocks, None, fx=BLOCK_PX, fy=BLOCK_PX, interpolation=cv2.INTER_NEAREST)
        return np.asarray(whole[: excess.shape[0], : excess.shape[1]])

    greatest = np.maximum.reduce(cv2.split(excess))
    inside = greatest > enlarged(np.where(chosen, np.minimum(limits, 255), 255).astype(np.uint8))
    return inside if inside.any() else enlarged(chosen.view(np.uint8)) > 0
