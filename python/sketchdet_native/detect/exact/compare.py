"""Compares a photo with the picture of a good object that has been laid over it.

The good picture is first relit: a tone curve takes up exposure, and a smooth field takes up uneven light. A
pixel then differs if it lies outside the range of the good pixels next to it, which forgives a pixel of
misplacement, by more than both the noise and a share of the object's contrast.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.raster import rim_of, shrunk, square

SMOOTHING_PX = 0.7
LIGHT_CELLS = 48  # Across the diagonal, at which the light is estimated...
LIGHT_WIDTH = 5.0  # ...and the cells over which it is averaged.
CURVE_SAMPLES = 4000
CONTRAST_SHARE = 0.3  # Of the object's weaker edges. A change starts at this...
CONTINUING_SHARE = 0.6  # ...and its box holds what is joined to it and differs by this share of that.
EDGE_SHARE = 0.12  # Of the contrast at a pixel itself, since blur and spread differ between shots.
NOISE_FACTOR = 6.0  # In standard deviations.
FAINTEST = 4.0  # Grey levels.
FEWEST_PIXELS = 2
JOINED_PX = 3  # Changes this near are one.
ONE_SIDED = (
    0.35  # Where one picture has less than this share of the other's edges, a feature has come or gone.
)
EVEN_BACKGROUND = 0.97  # The share of it that must be of one tone, for it to be compared too.

Kind: TypeAlias = Literal["missing", "extra"]


class Change(NamedTuple):
    box: Floats
    kind: Kind


def _grey(pixels: Bytes) -> Bytes:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.transform(pixels, np.full((1, 3), 1 / 3)), np.uint8)


def tones_of(pixels: Bytes) -> Floats:
    return np.asarray(cv2.GaussianBlur(_grey(pixels).astype(np.float32), (3, 3), SMOOTHING_PX))


def mixed_like(colours: Bytes, tones: Floats, counts: Flags) -> Floats:
    """The tones of the mix of channels that is most like another picture's, which is from a grey camera."""
    planes = cv2.GaussianBlur(colours.astype(np.float32), (3, 3), SMOOTHING_PX)
    step = max(np.count_nonzero(counts) // CURVE_SAMPLES, 1)
    rows = planes[counts][::step]
    weights = np.linalg.lstsq(np.c_[rows, np.ones(len(rows))], tones[counts][::step], rcond=None)[0][:3].clip(
        1e-3
    )
    mixed: Floats = planes @ (weights / weights.sum()).astype(np.float32)
    return mixed


def warped(
    pixels: Bytes, to_photo: Floats, shape: tuple[int, ...], colour: bool = False
) -> tuple[Bytes, Flags]:
    """The photo in the frame that `to_photo` maps from, and which of its pixels lie within the photo."""
    scale = math.sqrt(abs(np.linalg.det(to_photo[:2, :2] / to_photo[2, 2])))
    shrink = max(min(int(scale + 0.3), *pixels.shape[:2]), 1)
    small = shrunk(pixels, shrink) if colour else _grey(shrunk(pixels, shrink))
    # OpenCV counts from the centres of pixels.
    to_small = (
        np.array([[1 / shrink, 0, -0.5], [0, 1 / shrink, -0.5], [0, 0, 1]])
        @ to_photo
        @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
    )
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (shape[1], shape[0])
    if to_small[2, :2].any():
        laid = cv2.warpPerspective(small, to_small, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    else:
        laid = cv2.warpAffine(
            small, to_small[:2] / to_small[2, 2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    height, width = small.shape[:2]
    frame = (
        np.array([(0, 0, 1), (width - 1, 0, 1), (width - 1, height - 1, 1), (0, height - 1, 1)])
        @ np.linalg.inv(to_small).T
    )
    in_frame = np.ones(shape[:2], np.uint8)
    if (frame[:, 2] * to_small[2, 2] > 0).all():
        corners = (frame[:, :2] / frame[:, 2:]).clip(-1e6, 1e6).round().astype(np.int32)
        in_frame = np.asarray(cv2.fillConvexPoly(0 * in_frame, corners, 1))
    return np.asarray(laid, np.uint8), in_frame.view(bool)


def _relit(good: Floats, seen: Floats, counts: Flags) -> tuple[Floats, Floats]:
    """The good picture in the photo's light, and the gain of that light by place."""
    step = max(int(math.sqrt(good.size / CURVE_SAMPLES)), 1)
    x, y, weights = (
        np.array(each[step // 2 :: step, step // 2 :: step], np.float32) for each in (good, seen, counts)
    )
    powers = np.stack([np.ones_like(x), x / 255, (x / 255) ** 2], axis=-1)
    light, trust = np.ones_like(x), weights
    width = LIGHT_WIDTH * math.hypot(*x.shape) / LIGHT_CELLS
    for _ in range(4):
        rows = (powers * (light * trust)[..., None]).reshape(-1, 3).astype(float)
        # A picture of two tones says nothing of the curve between them, which then stays straight.
        curve = np.linalg.solve(
            rows.T @ rows + np.diag([1e-6, 1e-6, 1e-3 * trust.sum() + 1e-6]), rows.T @ (y * trust).ravel()
        )
        expected = np.maximum(powers @ curve.astype(np.float32), 1)
        light = _smooth_ratio(y, expected, trust, width)
        errors = np.abs(y - expected * light)
        trust = weights / (1 + (errors / (3 * np.median(errors[weights > 0]) + 1)) ** 2)
    gain = np.asarray(cv2.resize(light, good.shape[::-1], interpolation=cv2.INTER_LINEAR))
    a, b, c = (curve / (1, 255, 255**2)).tolist()
    return np.minimum((a + good * (b + good * c)) * gain, 255), gain


def _smooth_ratio(seen: Floats, expected: Floats, trust: Floats, width: float) -> Floats:
    """A plane, times a local mean of what the plane leaves. The mean alone would sag at the borders."""
    v, u = np.indices(seen.shape, np.float32) / max(seen.shape)
    axes = np.stack([np.ones_like(u), u, v], axis=-1)
    rows = (axes * (expected * trust)[..., None]).reshape(-1, 3).astype(float)
    plane = np.maximum(
        axes
        @ np.linalg.solve(rows.T @ rows + 1e-3 * np.eye(3), rows.T @ (seen * trust).ravel()).astype(
            np.float32
        ),
        0.02,
    )
    lit = expected * plane
    above, below = (cv2.GaussianBlur(trust * lit * each, (0, 0), width) + 1 for each in (seen, lit))
    ratio: Floats = plane * above / below
    return ratio


def differing(good: Floats, seen: Floats, counts: Flags, slack_px: float = 1) -> tuple[Floats, Floats]:
    """For each pixel, its difference over the least that starts a change; and the good picture, relit."""
    relit, gain = _relit(good, seen, counts)
    low, high = cv2.erode(relit, square(3)), cv2.dilate(relit, square(3))
    steps = high - low
    if slack_px < 1:
        low, high = (cv2.addWeighted(each, slack_px, relit, 1 - slack_px, 0) for each in (low, high))
    elif (more := round(slack_px - 1)) > 0:
        low, high = cv2.erode(low, square(2 * more + 1)), cv2.dilate(high, square(2 * more + 1))
    step = max(int(math.sqrt(good.size / (8 * CURVE_SAMPLES))), 1)
    sample = np.s_[::step, ::step]
    own_steps, errors = (
        (steps[sample] / gain[sample])[counts[sample]],
        np.abs(seen[sample] - relit[sample])[counts[sample]],
    )
    noise = 1.48 * float(np.median(errors[own_steps <= np.median(own_steps)]))
    # Three pixels span about two thirds of an edge. Half of the edges' mass is in those weaker than this one.
    ordered = np.sort(own_steps)
    mass = np.cumsum(np.maximum(ordered - 3 * ordered[len(ordered) // 3], 0))
    contrast = 1.5 * float(ordered[mass.searchsorted(mass[-1] / 2)])
    least = (
        np.maximum(CONTRAST_SHARE * contrast * gain, max(NOISE_FACTOR * noise, FAINTEST)) + EDGE_SHARE * steps
    )
    return np.maximum(low - seen, seen - high) / least * counts, relit


def _kind(relit: Floats, seen: Floats, inside: Flags, background: float) -> Kind:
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


def _boxed(excess: Floats, relit: Floats, seen: Floats, reach: Flags, background: float) -> list[Change]:
    if excess.max() <= 1:
        return []
    faint = (excess > CONTINUING_SHARE).view(np.uint8)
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
            (excess[window][inside] > 1).any()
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


def changes(good: Floats, seen: Floats, counts: Flags, reach: Flags, slack_px: float) -> list[Change]:
    """Largest first. Only pixels that `counts` marks are compared, and a change must touch `reach`."""
    if np.count_nonzero(counts) < 0.02 * counts.size:
        return []
    excess, relit = differing(good, seen, counts, slack_px)
    return _boxed(excess, relit, seen, reach, float(np.median(rim_of(relit))))


def changes_inside(drawn: Floats, photo: Bytes, counts: Flags, reach: Flags, slack_px: float) -> list[Change]:
    """Against a drawing that is 255 on the object. A busy background is left out, and a burr with it."""
    body, around = drawn > 250, drawn < 5
    colours = np.atleast_3d(cv2.GaussianBlur(photo.astype(np.float32), (3, 3), SMOOTHING_PX))
    if not (body & counts).any():
        body = drawn > 0.6 * drawn.max()
    if not body.any() or not around.any():
        return []
    own = np.median(colours[body], axis=0)
    contrast = own - np.median(colours[around], axis=0)
    seen = colours @ (
        np.abs(contrast) * np.sign(contrast * contrast.sum() + 1e-9) / (np.abs(contrast).sum() + 1e-9)
    )
    seen = (seen - min(float(seen.min()), 0)).astype(np.float32)
    excess, relit = differing(drawn, seen, counts, slack_px)
    if (
        np.mean(excess[around] < CONTINUING_SHARE) >= EVEN_BACKGROUND
        and np.std((seen - relit)[around]) < 0.15 * np.abs(contrast).max()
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
        distances / least * inside, (255 - drawn) * (least / CONTRAST_SHARE / 255), distances, reach, 255
    )
