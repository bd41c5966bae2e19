"""Silhouettes with their limbs turned, pasted into real photos: `python -m bench.articulation`."""

from dataclasses import dataclass

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import box_iou
from tests.rendering import angle_error, box_of, exposed, placed
from training.scenes import shapes
from training.scenes.textures import Materials

from .data import background, background_paths, silhouettes

MOST_TURN_DEGREES = 35.0
SCENES_PER_SHAPE = 3
BACKGROUNDS = 30  # This many photos set the threshold. The shapes are pasted into the others.


@dataclass(frozen=True)
class Case:
    image: np.ndarray
    box: np.ndarray
    turns: np.ndarray  # Of each part, in degrees.


def posed(sketch: sd.Sketch, rng: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
    """Turns each limb, with its own parts, at its joint. Gives polygons, and each part's turn in degrees."""
    tree = sd.decompose(sketch)
    limbs, turns, polygons = [0], [0.0], []
    for index, part in enumerate(tree.parts[1:], 1):
        limbs.append(index if part.parent == 0 else limbs[part.parent])
        turns.append(
            rng.uniform(-MOST_TURN_DEGREES, MOST_TURN_DEGREES) if part.parent == 0 else turns[part.parent]
        )
    for limb in set(limbs):
        joint = tree.parts[limb].joint
        points = np.concatenate([s.points for s in tree.segments if limbs[s.part] == limb])
        cut = np.argmax(np.hypot(*(points - np.roll(points, 1, axis=0)).T))
        polygons.append(placed(points, *joint, turns[limb], origin=joint))
        if limb:  # Fills the wedge that opens at the joint.
            polygons.append(np.concatenate([points[[cut - 1, cut]], polygons[-1][[cut, cut - 1]]]))
    return polygons, np.array(turns)


def cases() -> list[tuple[sd.Sketch, list[Case]]]:
    rng, paths, cases_by_sketch = np.random.default_rng(0), background_paths()[BACKGROUNDS:], []
    materials = Materials(rng, 34)
    for path in silhouettes():
        sketch = sd.Sketch(
            [max(sd.Sketch.from_picture(path, filled=True).contours, key=lambda contour: contour.length)]
        )
        if len(sd.decompose(sketch).parts) < 2:
            continue
        sketch_cases = []
        for _ in range(SCENES_PER_SHAPE):
            polygons, turns = posed(sketch, rng)
            x, y, size = rng.uniform((200, 190, 200), (440, 290, 380))
            polygons = [
                placed(p, x, y, 0, size / sketch.diagonal, origin=np.array(sketch.origin)) for p in polygons
            ]
            alpha = cv2.resize(
                shapes.fill([2 * p for p in polygons], (960, 1280)), (640, 480), interpolation=cv2.INTER_AREA
            )[..., None] / np.float32(255)
            skin = 255 * materials.surface(rng, (480, 640), rng.uniform(0.1, 0.9, 3).astype(np.float32), 0.06)
            image = background(int(rng.integers(len(paths))), paths) * (1 - alpha) + skin * alpha
            sketch_cases.append(
                Case(exposed(image), box_of(np.concatenate(polygons)).clip(0, (640, 480) * 2), turns)
            )
        cases_by_sketch.append((sketch, sketch_cases))
    return cases_by_sketch


def measure(
    cases_by_sketch: list[tuple[sd.Sketch, list[Case]]], effort: str = "balanced"
) -> dict[str, float]:
    """The percentage found, and the median error of a limb's angle in degrees.

    Each shape's threshold lets through 0.1 false positives per background photo.
    """
    paths = background_paths()
    scenes = [sd.Scene(background(k, paths)) for k in range(BACKGROUNDS)]
    found, errors = [], []
    for sketch, sketch_cases in cases_by_sketch:
        detector = sd.Detector(sketch, effort=effort, threads=1)
        false = np.sort(np.concatenate([detector.detect(scene, min_score=0).scores for scene in scenes]))
        for case in sketch_cases:
            detections = detector.detect(case.image, min_score=0)
            hits = detections[
                (box_iou(detections.boxes, case.box)[:, 0] > 0.5)
                & (detections.scores > false[-1 - BACKGROUNDS // 10])
            ]
            found.append(len(hits) > 0)
            for hit in hits[:1]:
                errors += [
                    angle_error(hit.pose.angle + part.angle, turn)
                    for part, turn in zip(hit.parts[1:], case.turns[1:], strict=False)
                ]
    return {"cases": len(found), "found": 100 * np.mean(found), "limb angle error": np.median(errors)}


if __name__ == "__main__":
    print({name: round(float(value), 1) for name, value in measure(cases()).items()})
