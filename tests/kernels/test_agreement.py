"""The backends give the same results, stage by stage and end to end, and so do the instruction sets."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.backends.structs import Region
from sketchdet_native.backends.tuning import SCAN
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.detect.options import Poses
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.view import View
from sketchdet_native.detect.template import Model
from tests.rendering import BRACKET, photo_of, placed, polygon_sketch
from training.scenes.kinds import Kind
from training.scenes.planted import planted_scene
from training.scenes.textures import Materials

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def scenes():
    """Cluttered pictures, each with a sketch of something in it."""
    rng = np.random.default_rng(0)
    materials, kinds = Materials(rng, 12), [Kind(seed) for seed in range(3)]
    return [
        (kind.sketch(rng, 0.3, doodle=kind.seed == 1), planted_scene(rng, materials, [kind])[0])
        for kind in kinds
    ]


def stages(backend, sketch, photo, scale):
    """What each stage gives: those that must have the same bits, and those that may round differently."""
    core, effort = load_backend(backend), EFFORTS["balanced"]
    view, model = (
        View(photo, None, (0, 0), scale, core, 1),
        Model(sketch, Poses(None, (-30, 30), True), effort, core),
    )
    search, level = Chain([model], view, (60, 500), effort, 1), view.level(0, 1)
    starts = search.propose(np.array([70]))
    striped = search.propose(np.array([20]), Region(np.tile(np.uint8([0, 1]), (9, 5)), 40.0))
    drawn = core.level_from_lines(level.lines, 90, 120, 2.0)
    exact = [
        view.picture(0, 2),
        view.picture(2, 2),
        view.boundary_map(1, 1),
        level.edgels,
        level.starts,
        level.lines,
        drawn.edgels,
        drawn.starts,
        core.scores_as_drawn((model.templates,), search.layers, search.scans, SCAN, 2),
    ]
    search.keep_cues = True
    fits, outline = search.fit(starts), model.layout.outline
    reviews = search.review(fits.take(fits.log_odds > -np.inf), [0])
    # A byte of a crop may round the other way, which moves a grown box by a fraction of a pixel.
    reviews = reviews._replace(crops=reviews.crops / 64, boxes=reviews.boxes / 16)
    # The map of a part with a point or two is ill-conditioned, but not where it puts them.
    fits = fits._replace(
        part_maps=np.einsum(
            "npij,pj->npi", fits.part_maps[:, outline.part], np.c_[outline.points, np.ones(len(outline.part))]
        )
    )
    return [*exact, *starts, *striped], [search.match_parts(starts.take(slice(20))), *fits, *reviews]


@pytest.mark.parametrize(("number", "scale"), [(0, 1.0), (1, 0.71), (2, 1.3)])
def test_the_backends_agree_at_every_stage(scenes, number, scale):
    native, python = (stages(backend, *scenes[number], scale) for backend in MODULES)
    for a, b in zip(native[0], python[0], strict=True):
        assert a.size
        np.testing.assert_array_equal(a, b, strict=True)
    for a, b in zip(native[1], python[1], strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        # Rounding can move a sample into the next cell, which changes that one candidate a little.
        close = np.isclose(a, b, rtol=0, atol=0.02).reshape(len(a), -1)
        assert close.all(axis=1).mean() >= 0.95
        assert close.mean() >= 0.98


def compare_detections(sketch, photos, **options):
    """The number of detections, once the backends are seen to agree on them."""
    detectors, count = [sd.Detector(sketch, backend=backend, threads=1, **options) for backend in MODULES], 0
    for photo in photos:
        native, python = (detector.detect(photo, min_score=0.05) for detector in detectors)
        assert len(native) == len(python)
        for a, b in zip(native, python, strict=True):
            assert a.score == pytest.approx(b.score, abs=0.03)
            assert a.box == pytest.approx(b.box, abs=1)
            assert (a.pose.x, a.pose.y, a.pose.angle) == pytest.approx(
                (b.pose.x, b.pose.y, b.pose.angle), abs=0.5
            )
            assert (a.pose.scale, a.pose.mirrored) == (pytest.approx(b.pose.scale, rel=0.01), b.pose.mirrored)
        count += len(native)
    return count


@pytest.mark.parametrize("rigid", [False, True])
def test_detections_agree_on_generated_scenes(scenes, rigid):
    assert sum(compare_detections(sketch, [photo], rigid=rigid) for sketch, photo in scenes) >= 1
    photo = photo_of(placed(BRACKET, 180, 200, 70, 0.9), placed(BRACKET, 450, 280, -140, 1.2, mirrored=True))
    assert compare_detections(polygon_sketch(BRACKET), [photo], rigid=rigid, rotation=180, mirror=True) >= 2


def test_both_backends_find_nothing_in_blank_and_tiny_pictures():
    photos = [np.zeros(shape, np.uint8) for shape in ((1, 1), (1, 300), (200, 3), (90, 120))]
    assert compare_detections(polygon_sketch(BRACKET), photos) == 0


def test_detections_agree_on_real_photos(shared_data):
    suite, count = shared_data / "photos" / "ethz", 0
    for folder in sorted((suite / "sketches").iterdir()):
        photos = sorted((suite / "images").glob(f"{folder.name}_*"))[:2]
        count += compare_detections(next(folder.iterdir()), photos)
    assert count >= 3


@pytest.mark.parametrize(("job", "objects"), [("clips", 3), ("valve", 1)])
def test_rigid_detections_agree_on_factory_images(shared_data, job, objects):
    crop = next((shared_data / "factory/examples" / job).iterdir())
    image = shared_data / f"factory/images/{job}.png"
    assert compare_detections(crop, [image], rigid=True, rotation=180, scale=1) >= objects


def printed_bits(cap):
    program = """
import hashlib, sketchdet_native as sd
from sketchdet_native.backends import _core
digest, count = hashlib.sha256(), 0
for rigid in (False, True):
    for d in sd.Detector("examples/swan.svg", rigid=rigid).detect("examples/lake.jpg", min_score=0):
        numbers = d.score, d.box, d.pose.matrix.tolist(), [c.tolist() for c in d.contours]
        digest.update(repr(numbers).encode())
        count += 1
print(_core.instruction_set(), count, digest.hexdigest())
"""
    environment = os.environ | {"SKETCHDET_SIMD": cap}
    return subprocess.check_output(
        [sys.executable, "-c", program], cwd=ROOT, env=environment, text=True
    ).split()


def test_every_instruction_set_gives_the_same_bits():
    best, vnni, avx2, baseline = map(printed_bits, ("", "avx2-vnni", "avx2", "baseline"))
    assert not baseline[0].startswith("avx")
    assert "vnni" not in avx2[0]
    assert not vnni[0].startswith("avx512")
    assert int(best[1]) > 0
    assert best[1:] == vnni[1:] == avx2[1:] == baseline[1:]
