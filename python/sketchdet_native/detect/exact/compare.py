"""Compares a photo with the picture of a good object that has been laid over it.

The good picture is first relit. A pixel then differs if it lies outside the range of the good pixels next to
it, which forgives a pixel of misplacement, by more than both the noise and a share of the object's contrast.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.raster import rim_of, square
from .overlay import as_bytes, smoothed
from .relight import relight

NOISE_SAMPLES = 16000
CONTRAST_SHARE = 0.3  # Of the object's weaker edges. A change starts at this...
STARTING = 40  # ...which counts as this excess...
CONTINUING = 24  # ...and its box holds what is joined to it and has this.
EDGE_SHARE = 0.12  # Of the contrast at a pixel itself, since blur and spread differ between shots.
NOISE_FACTOR = 6.0  # In standard deviations.
FAINTEST = 4.0  # Grey levels.
FEWEST_PIXELS = 2
JOINED_PX = 3  # Changes this near are one.
ONE_SIDED = (
    0.35  # Where one picture has less than this share of the other's edges, a feature has come or gone.
)
EVEN_BACKGROUND = 0.97  # The share of it that must be of one tone, for it to be compared too.

Tones: TypeAlias = Bytes | Floats
Kind: TypeAlias = Literal["missing", "extra"]


class Change(NamedTuple):
    box: Floats
    kind: Kind


def _noise_and_contrast(steps: Floats, errors: Floats) -> tuple[float, float]:
    """The photo's standard deviation where the good picture is calm; and the height of its weaker edges."""
    ordered = np.sort(steps)
    calm = np.bincount(errors[steps <= ordered[len(ordered) // 2]])
    # The errors were rounded, so their median is read between the whole numbers.
    median = np.interp(calm.sum() / 2, np.r_[0, calm.cumsum()], np.r_[0, np.arange(len(calm)) + 0.5])
    # Three pixels span about two thirds of an edge. Half of the edges' mass is in those weaker than this one.
    mass = np.cumsum(np.maximum(ordered - 3 * ordered[len(ordered) // 3], 0))
    return 1.48 * float(median), 1.5 * float(ordered[mass.searchsorted(mass[-1] / 2)])


def differing(good: Bytes, seen: Bytes, counts: Flags, slack_px: float = 1) -> tuple[Bytes, Bytes]:
    """Each pixel's excess, which is `STARTING` for the least change; and the good picture, relit."""
    relit, gain, gain_unit = relight(good, seen, counts)
    low, high = cv2.erode(relit, square(3)), cv2.dilate(relit, square(3))
    steps = cv2.subtract(high, low)
    if slack_px < 1:
        low, high = (cv2.addWeighted(each, slack_px, relit, 1 - slack_px, 0) for each in (low, high))
    elif (more := round(slack_px - 1)) > 0:
        low, high = cv2.erode(low, square(2 * more + 1)), cv2.dilate(high, square(2 * more + 1))
    step = max(int(math.sqrt(good.size / NOISE_SAMPLES)), 1)
    sample = np.flatnonzero(counts[::step, ::step])
    own_steps, own_gain, own_seen, own_relit = (
        each[::step, ::step].take(sample) for each in (steps, gain, seen, relit)
    )
    noise, contrast = _noise_and_contrast(
        own_steps / (gain_unit * np.maximum(own_gain, 1)), np.abs(own_seen.astype(int) - own_relit)
    )
    by_gain = np.maximum(
        CONTRAST_SHARE * contrast * gain_unit * np.arange(256), max(NOISE_FACTOR * noise, FAINTEST)
    )
    least = cv2.addWeighted(cv2.LUT(gain, as_bytes(by_gain)), 1, steps, EDGE_SHARE, 0)
    outside = cv2.max(cv2.subtract(low, seen), cv2.subtract(seen, high))
    return np.asarray(cv2.divide(outside, least, scale=STARTING) * counts), relit


def _kind(relit: Tones, seen: Tones, inside: Flags, background: float) -> Kind:
    near = cv2.dilate(inside.view(np.uint8), square(3)) > 0
    lost, new = (
        float(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, square(3))[near].sum()) for each in (relit, seen)
    )
    if min(lost, new) < ONE_SIDED * max(lost, new):
        return "missing" if new < lost else "extra"
    # An edge has moved. The object is what differs from the background.
    return (
        "missing"
        if abs(seen[inside].mean() - background) < abs(relit[inside].mean() - background)
        else "extra"
    )


def _boxed(excess: Tones, relit: Tones, seen: Tones, reach: Flags, background: float) -> list[Change]:
    if excess.max() <= STARTING:
        return []
    faint = (excess > CONTINUING).view(np.uint8)
    found = []
    for border in cv2.findContours(
        cv2.dilate(faint, square(2 * JOINED_PX - 1)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]:
        x, y, width, height = cv2.boundingRect(border)
        window = np.s_[y : y + height, x : x + width]
        enclosed = np.zeros((height, width), np.uint8)
        cv2.fillPoly(enclosed, [border - (x, y)], 1)
        inside = (faint[window] & enclosed).view(bool)
        if (
            (excess[window][inside] > STARTING).any()
            and np.count_nonzero(inside) >= FEWEST_PIXELS
            and reach[window][inside].any()
        ):
            left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
            box = np.array([x + left - 1, y + top - 1, x + left + width + 1, y + top + height + 1], float)
            found.append(
                (
                    float(excess[window][inside].sum()),
                    Change(box, _kind(relit[window], seen[window], inside, background)),
                )
            )
    return [change for _, change in sorted(found, key=lambda each: -each[0])]


def changes(good: Bytes, seen: Bytes, counts: Flags, reach: Flags, slack_px: float) -> list[Change]:
    """Largest first. Only pixels that `counts` marks are compared, and a change must touch `reach`."""
    if np.count_nonzero(counts) < 0.02 * counts.size:
        return []
    excess, relit = differing(good, seen, counts, slack_px)
    return _boxed(excess, relit, seen, reach, float(np.median(rim_of(relit))))


def changes_inside(drawn: Bytes, photo: Bytes, counts: Flags, reach: Flags, slack_px: float) -> list[Change]:
    """Against a drawing that is 255 on the object. A busy background is left out, and a burr with it."""
    body, around = drawn > 250, drawn < 5
    colours = np.atleast_3d(smoothed(photo)).astype(np.float32)
    if not (body & counts).any():
        body = drawn > 0.6 * drawn.max()
    if not body.any() or not around.any():
        return []
    own = np.median(colours[body], axis=0)
    contrast = own - np.median(colours[around], axis=0)
    seen = colours @ (
        np.abs(contrast) * np.sign(contrast * contrast.sum() + 1e-9) / (np.abs(contrast).sum() + 1e-9)
    )
    seen = as_bytes(seen - min(float(seen.min()), 0))
    excess, relit = differing(drawn, seen, counts, slack_px)
    if (
        np.mean(excess[around] < CONTINUING) >= EVEN_BACKGROUND
        and np.std(seen[around].astype(int) - relit[around]) < 0.15 * np.abs(contrast).max()
    ):
        return _boxed(excess, relit, seen, reach, float(np.median(relit[around])))
    distances = np.linalg.norm(colours - own, axis=2)
    inside = body & counts & (cv2.erode((drawn > 127).view(np.uint8), square(5)) > 0)
    if not inside.any():
        return []
    least = max(
        CONTRAST_SHARE * float(np.median(distances[around])),
        4 * float(np.median(distances[inside])),
        FAINTEST,
    )
    return _boxed(
        STARTING * distances / least * inside,
        (255 - drawn) * (least / CONTRAST_SHARE / 255),
        distances,
        reach,
        255,
    )
