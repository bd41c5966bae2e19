"""Whole scenes with members of known classes planted among clutter."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from . import shapes
from .canvas import Canvas
from .kinds import Kind
from .textures import Materials, log_uniform

MASK_STEP_PX = 4


@dataclass(frozen=True)
class Planted:
    kind: Kind
    box: NDArray[np.float64]  # Within the frame.
    visible: float
    variety: float


def _markings(canvas: Canvas, mask: NDArray[np.uint8]) -> None:
    """Labels and patches that lie within an object."""
    rng, room = canvas.rng, cv2.distanceTransform(mask, cv2.DIST_L2, 3) * MASK_STEP_PX
    places = np.argwhere(room > 8)
    for y, x in places[rng.integers(len(places), size=rng.integers(1, 5))] if len(places) else []:
        make = shapes.CLUTTER[rng.integers(len(shapes.CLUTTER) - 2)]
        canvas.paint(
            [p * room[y, x] * rng.uniform(0.6, 1.3) + np.array([x, y]) * MASK_STEP_PX for p in make(rng)]
        )


def planted_scene(
    rng: Generator, materials: Materials, kinds: list[Kind], rigid_share: float = 0.33
) -> tuple[NDArray[np.uint8], list[Planted]]:
    width = int(rng.uniform(340, 640))
    shape = (width * 3 // 4, width)
    diagonal, frame = float(np.hypot(*shape)), np.array(shape[::-1])
    canvas = Canvas(rng, materials, shape, zoom=log_uniform(rng, 0.8, 1.8))
    canvas.scatter(rng.integers(1, 5), (0.2 * diagonal, 0.6 * diagonal))
    canvas.scatter(int(log_uniform(rng, 4, 50)), (0.015 * diagonal, 0.22 * diagonal))
    if rng.random() < 0.15:
        canvas.defocus()

    def coarse(polygons: list[shapes.Points]) -> NDArray[np.uint8]:
        return shapes.fill(
            [p / MASK_STEP_PX for p in polygons], (shape[0] // MASK_STEP_PX, width // MASK_STEP_PX)
        )

    owner, placed = np.zeros_like(coarse([])), []
    sizes = sorted((log_uniform(rng, 0.11, 0.95) * diagonal for _ in kinds), reverse=True)
    for kind, size in zip(kinds, sizes, strict=True):
        variety = 0.0 if rng.random() < rigid_share else rng.uniform(0.3, 1.3)
        turn = shapes.rotation(np.clip(rng.normal(0, 0.1), -0.25, 0.25))
        polygons = [p @ turn * size for p in kind.member(rng, variety)]
        margin = np.minimum(np.abs(np.concatenate(polygons)).max(axis=0) * 0.8, frame / 2)
        centres = rng.uniform(margin, frame - margin, (6, 2))
        masks = [coarse([p + centre for p in polygons]) for centre in centres]
        freest = int(np.argmin([np.count_nonzero(owner[mask > 0]) for mask in masks]))
        polygons = [p + centres[freest] for p in polygons]
        canvas.paint(polygons, whole=True)
        if rng.random() < 0.45:
            _markings(canvas, masks[freest])
        every = np.concatenate(polygons).clip(0, frame)
        placed.append(
            (kind, np.r_[every.min(axis=0), every.max(axis=0)], np.count_nonzero(masks[freest]), variety)
        )
        owner[masks[freest] > 0] = len(placed)
    for _, box, _, variety in placed:
        if rng.random() < (0.2 if variety else 0.6):
            make = shapes.CLUTTER[rng.integers(len(shapes.CLUTTER))]
            radius, centre = (
                np.hypot(*(box[2:] - box[:2])) * rng.uniform(0.18, 0.45),
                rng.uniform(box[:2], box[2:]),
            )
            polygons = [p @ shapes.rotation(centre[0]) * radius + centre for p in make(rng)]
            canvas.paint(polygons)
            owner[coarse(polygons) > 0] = 0
    objects = [
        Planted(kind, box, np.count_nonzero(owner == k + 1) / max(area, 1), variety)
        for k, (kind, box, area, variety) in enumerate(placed)
    ]
    return canvas.photograph(), objects
