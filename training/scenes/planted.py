"""Whole scenes with members of known classes planted among clutter."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from . import shapes
from .backdrops import BACKDROPS, lettering, studio
from .canvas import Canvas
from .kinds import Kind, Member
from .lighting import cast_shadow, light
from .textures import Materials, log_uniform, smooth_noise

MASK_STEP_PX = 4  # The side of a cell of the coarse masks that measure how much of an object is hidden.
RELIEF = [shapes.blob, shapes.blob, shapes.polygon, shapes.box, shapes.box, shapes.bar, shapes.disc]
VARIETY = (0.3, 1.5)  # The range of `variety` in a class that is not rigid; see bench/variation.py.


@dataclass(frozen=True)
class Planted:
    kind: Kind
    box: NDArray[np.float64]  # Within the frame.
    visible: float
    variety: float


class Scene(NamedTuple):
    pixels: NDArray[np.uint8]
    objects: list[Planted]
    owners: NDArray[np.uint8]  # The number of the thing, planted or not, that shows at each pixel; or 0.


def _add_relief(canvas: Canvas, low: shapes.Points, high: shapes.Points, contrast: float) -> None:
    """Facets, creases, shadows and highlights within a box."""
    rng, size = canvas.rng, float(np.hypot(*(high - low)))
    relief = np.full((*canvas.shape, 3), 128, np.uint8)
    colourful, upright = log_uniform(rng, 2, 30), rng.random() < 0.5
    for radius in sorted(
        (log_uniform(rng, 0.015, 0.3) * size for _ in range(int(log_uniform(rng, 15, 140)))), reverse=True
    ):
        turn = shapes.rotation(rng.integers(4) * np.pi / 2 if upright else rng.uniform(0, 7))
        (polygon,) = RELIEF[rng.integers(len(RELIEF))](rng)
        points = np.int32((polygon @ turn * radius + rng.uniform(low, high)) * 8)
        tone = (128 + rng.normal(0, 45) + rng.normal(0, colourful, 3)).tolist()
        if rng.random() < 0.7:
            cv2.fillPoly(relief, [points], tone, cv2.LINE_AA, 3)
        else:
            cv2.polylines(
                relief,
                [points[: len(points) * 2 // 3 + 1]],
                False,
                tone,
                int(1 + rng.random() * size / 90),
                cv2.LINE_AA,
                3,
            )
    soft = cv2.blur(relief, (int(rng.choice([1, 1, 3])),) * 2)
    canvas.image += (soft - np.float32(128)) * np.float32(contrast / 255) * (0.6 + 0.6 * canvas.image)


def _add_markings(canvas: Canvas, size: float) -> None:
    """Patches, spots or stripes of another colour, as on a coat or a label."""
    rng = canvas.rng
    noise = smooth_noise(
        rng, canvas.shape, max(log_uniform(rng, 0.025, 0.2) * size, 2), log_uniform(rng, 0.3, 3)
    )
    cover = ((noise - rng.uniform(0, 1.2)) * rng.uniform(2, 12)).clip(0, 1) * np.float32(rng.uniform(0.4, 1))
    colour = np.float32(rng.uniform(0, 1) + rng.normal(0, 0.1, 3)).clip(0, 1)
    canvas.image += (colour - canvas.image) * cover[..., None]


def _paint_object(canvas: Canvas, member: Member, relief_share: float) -> None:
    """Paints its silhouette and, within that, pieces of other colours, fittings and stray markings."""
    rng = canvas.rng
    if rng.random() < 0.7:
        canvas.change_palette(tone_spread=1.5)
    solid = not canvas.drawn and rng.random() < 0.6
    if solid and rng.random() < 0.4:
        cast_shadow(canvas, member.pieces)
    canvas.paint(member.pieces, whole=True)
    every = np.concatenate(member.pieces)
    low, high = every.min(axis=0), every.max(axis=0)
    plain, owners = canvas.image.copy(), canvas.owners.copy()
    inner = [[p] for p in member.pieces if rng.random() < 0.3][:4] if rng.random() < 0.45 else []
    fittings = member.fittings * (rng.random() < 0.85)
    if rng.random() < 0.4:
        fittings = fittings + [p * (high - low) / 2 + (high + low) / 2 for p in shapes.fittings(rng)]
    inner += [fittings[k::3] for k in range(min(len(fittings), 3))]
    for polygons in inner:
        canvas.paint([p.clip(low - 20, high + 20) for p in polygons])
    if rng.random() < relief_share:
        _add_relief(canvas, low, high, rng.uniform(0.5, 2))
    if rng.random() < 0.3:
        _add_markings(canvas, float(np.hypot(*(high - low))))
    if solid:
        light(canvas, member.pieces + fittings * (rng.random() < 0.5))
    canvas.owners = owners
    alpha = cv2.blur(shapes.fill(member.pieces, canvas.shape), (3, 3))[..., None] / np.float32(255)
    canvas.image = plain + (canvas.image - plain) * alpha**2


def planted_scene(
    rng: Generator, materials: Materials, kinds: list[Kind], rigid_share: float = 0.33
) -> Scene:
    """Sizes are uniform in their logarithm and places are uniform, so neither gives an object away."""
    width = int(log_uniform(rng, 260, 600))
    shape = (width * 3 // 4, width)
    diagonal, frame = float(np.hypot(*shape)), np.array(shape[::-1])
    canvas = Canvas(rng, materials, shape, zoom=log_uniform(rng, 0.8, 2.6))
    backdrop = BACKDROPS[rng.integers(len(BACKDROPS))]
    backdrop(canvas)
    if backdrop is not studio and rng.random() < 0.65:
        _add_relief(canvas, np.zeros(2), frame, rng.uniform(0.3, 1.4))
    if rng.random() < 0.15:
        lettering(canvas)
    if rng.random() < 0.15:
        canvas.defocus()

    def coarse(polygons: list[shapes.Points]) -> NDArray[np.uint8]:
        return shapes.fill(
            [p / MASK_STEP_PX for p in polygons], (shape[0] // MASK_STEP_PX, width // MASK_STEP_PX)
        )

    owner, placed = np.zeros_like(coarse([])), []
    sizes = sorted((log_uniform(rng, 0.11, 0.95) * diagonal for _ in kinds), reverse=True)
    for kind, size in zip(kinds, sizes, strict=True):
        variety = 0.0 if rng.random() < rigid_share else rng.uniform(*VARIETY)
        turn = shapes.rotation(np.clip(rng.normal(0, 0.1), -0.25, 0.25))
        member = Member(*([p @ turn * size for p in group] for group in kind.member(rng, variety)))
        polygons = member.pieces
        margin = np.minimum(np.abs(np.concatenate(polygons)).max(axis=0) * 0.8, frame / 2)
        centres = rng.uniform(margin, frame - margin, (6, 2))
        masks = [coarse([p + centre for p in polygons]) for centre in centres]
        freest = int(np.argmin([np.count_nonzero(owner[mask > 0]) for mask in masks]))
        member = Member(*([p + centres[freest] for p in group] for group in member))
        _paint_object(canvas, member, relief_share=0.8 if variety else 0.5)
        every = np.concatenate(member.pieces).clip(0, frame)
        placed.append(
            (kind, np.r_[every.min(axis=0), every.max(axis=0)], np.count_nonzero(masks[freest]), variety)
        )
        owner[masks[freest] > 0] = len(placed)
    for _, box, _, variety in placed:
        for _ in range(rng.binomial(2, 0.07 if variety else 0.45)):  # Things in front of it.
            make = shapes.CLUTTER[rng.integers(len(shapes.CLUTTER))]
            radius, centre = (
                np.hypot(*(box[2:] - box[:2])) * rng.uniform(0.15, 0.4),
                rng.uniform(box[:2], box[2:]),
            )
            polygons = [p @ shapes.rotation(centre[0]) * radius + centre for p in make(rng)]
            canvas.paint(polygons)
            owner[coarse(polygons) > 0] = 0
    objects = [
        Planted(kind, box, np.count_nonzero(owner == k + 1) / max(area, 1), variety)
        for k, (kind, box, area, variety) in enumerate(placed)
    ]
    # Cameras spread a scene's tones over their whole range.
    low, high = np.percentile(canvas.image[::8, ::8], (1, 99))
    if backdrop is not studio and high - low > 0.2:
        canvas.image += ((canvas.image - low) / (high - low) - canvas.image) * np.float32(rng.uniform(0, 1.1))
    return Scene(canvas.photograph(), objects, canvas.owners)
