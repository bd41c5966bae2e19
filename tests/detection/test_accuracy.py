"""Floors under the detection rate. Each lies a few objects below what the detector reaches."""

from dataclasses import replace

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.evaluation import box_iou, find_sketches, read_suite, report, search_suite
from training.scenes.kinds import Kind
from training.scenes.planted import planted_scene
from training.scenes.textures import Materials


def test_generated_classes_are_found_with_few_false_positives():
    rng = np.random.default_rng(77)  # Training uses other seeds.
    kinds, materials = [Kind(seed) for seed in range(500, 512)], Materials(rng, 34)
    detector = sd.Detector({str(kind.seed): kind.sketch(rng, 0.3, doodle=False) for kind in kinds})
    hits, false = [], 0
    for number in range(36):
        image, objects, _ = planted_scene(rng, materials, kinds[number % 4 * 3 :][:3])
        found, present = detector.detect(image), [str(planted.kind.seed) for planted in objects]
        false += sum(label not in present for label in found.labels)
        for planted, label in zip(objects, present, strict=True):
            if planted.visible > 0.8:
                hits.append((box_iou(found[found.labels == label].boxes, planted.box) > 0.5).any())
    assert np.mean(hits) >= 0.66
    assert false / (36 * 9) <= 0.1  # The default score is set for one false find in ten photos.


@pytest.mark.parametrize(
    ("name", "sketches", "every", "options", "fppi", "floor"),
    [
        ("ethz", "sketches", 1, {}, 0.1, 0.93),
        ("ethz", "sketches", 1, {"effort": "fast"}, 0.4, 0.93),
        ("ethz", "freehand", 3, {}, 0.4, 0.62),
        ("inria_horses", "sketches", 2, {}, 0.4, 0.93),
        ("kitchen", "sketches", 1, {}, 1.0, 0.57),
        ("everyday", "sketches", 3, {}, 0.4, 0.68),
    ],
)
def test_real_suites_keep_their_detection_rate(shared_data, name, sketches, every, options, fppi, floor):
    folder = shared_data / "photos" / name
    suite = read_suite(folder)
    suite = replace(suite, photos=suite.photos[::every])
    trials = search_suite(suite, find_sketches(suite, folder / sketches), **options)
    assert report(trials, fppi=[fppi])["mean"]["detection_rate"][str(fppi)] >= floor
