"""Rigid parts at known poses over real photos: `python -m bench.pose`."""

import time

import numpy as np

import sketchdet_native as sd
from tests.rendering import BRACKET, angle_error, exposed, paste, photo_of, placed, polygon_sketch

from .data import background, background_paths, silhouettes

SIZE_PX = 200
SCENES_PER_PART = 12
# Silhouettes with no symmetry, so that the angle has one answer.
PARTS = ("key", "hammer", "fork", "car", "shoe", "guitar", "camel")


def parts() -> list[np.ndarray]:
    polygons = [BRACKET]
    for path in silhouettes():
        if path.stem.rpartition("-")[0].lower() in PARTS:
            outer = max(
                sd.Sketch.from_picture(path, filled=True).contours, key=lambda contour: contour.length
            ).points
            polygons.append(outer * SIZE_PX / np.hypot(*np.ptp(outer, axis=0)))
    return polygons


def occluder(rng: np.random.Generator, polygon: np.ndarray, share: float) -> np.ndarray:
    """A card that hides `share` of the outline, from a random side."""
    dense = np.concatenate(
        [
            np.linspace(a, b, int(np.hypot(*(b - a)) * 4) + 1)
            for a, b in zip(polygon, np.roll(polygon, -1, 0), strict=True)
        ]
    )
    turn = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    along, across = axes @ dense.T
    near, far, low, high = (
        np.quantile(along, 1 - share),
        along.max() + 20,
        across.min() - 20,
        across.max() + 20,
    )
    return np.array([[near, low], [far, low], [far, high], [near, high]]) @ axes


def errors(hidden: float) -> None:
    rng, paths, rows = np.random.default_rng(0), background_paths(), []
    for polygon in parts():
        detector = sd.Detector(polygon_sketch(polygon), rigid=True, rotation=180, size=SIZE_PX, threads=1)
        for _ in range(SCENES_PER_PART):
            image = background(len(rows), paths).astype(np.float32)
            x, y, angle = rng.uniform((110, 110, -180), (530, 370, 180))
            outline = placed(polygon, x, y, angle)
            paste(image, outline, rng.uniform(0, 255, 3))
            if hidden:
                paste(image, occluder(rng, outline, hidden), rng.uniform(0, 255, 3))
            poses = [d.pose for d in detector.detect(exposed(image, len(rows)))]
            misses = [(np.hypot(p.x - x, p.y - y), angle_error(p.angle, angle)) for p in poses]
            right = [miss for miss in misses if miss[0] < 5 and miss[1] < 5]
            rows.append((*(right[0] if right else (np.nan, np.nan)), len(poses) - len(right[:1])))
    shift, turn, extra = np.array(rows).T
    print(
        f"{hidden:.0%} hidden: found {np.isfinite(shift).sum()} of {len(rows)}, {extra.sum():.0f} others; "
        f"median error {np.nanmedian(shift):.3f} px, {np.nanmedian(turn):.3f} deg; "
        f"95th percentile {np.nanpercentile(shift, 95):.3f} px, {np.nanpercentile(turn, 95):.3f} deg"
    )


def tray() -> None:
    rng = np.random.default_rng(0)
    places = [
        (55 + 100 * c + rng.uniform(-4, 4), 55 + 100 * r + rng.uniform(-4, 4))
        for r in range(10)
        for c in range(20)
    ]
    image = photo_of(
        *(placed(BRACKET, x, y, rng.uniform(0, 360), 0.45) for x, y in places), height=1010, width=2010
    )
    detector = sd.Detector(polygon_sketch(BRACKET), rigid=True, rotation=180, size=90, threads=1)
    start = time.process_time()
    found = detector.detect(image)
    seconds = time.process_time() - start
    near = sum(any(np.hypot(d.pose.x - x, d.pose.y - y) < 0.5 for d in found) for x, y in places)
    print(
        f"tray of 200: {len(found)} detections, {near} parts located within 0.5 px, in {seconds * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    errors(0)
    errors(0.3)
    tray()
