"""The exact matcher's kernels give the same on any backend, instruction set and number of threads."""

import hashlib
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.detect.exact.pose_grid import Freedom
from sketchdet_native.detect.exact.settings import COMPETE, FIT, RESPONSES, SCAN
from tests.kernels.exact_shapes import PLATE, bare_points, cover, edge_points, pose, taught

ROOT = Path(__file__).resolve().parents[2]
FEATURES = np.hstack(edge_points(PLATE, 64))
POINTS, FREEDOM = taught(PLATE, 16), Freedom(0.5, 2, 1.3, True)


def cluttered_photo():
    """Plates on coloured blobs, large enough to be shared among threads."""
    rng, shape = np.random.default_rng(0), (301, 421)
    photo = ndimage.zoom(rng.uniform(90, 255, (43, 61, 3)), (7, 7, 1), order=1)[:, : shape[1]]
    for at in (pose(70, 60, 30), pose(290, 200, 200, 1.1), pose(400, 50, 100), pose(120, 220, 0, (1, 0.9))):
        photo *= 1 - 0.8 * cover(PLATE, at, shape)[..., None]
    return np.uint8(photo)


def stages(backend, colour, threads=1):
    """Every output of a search by name. Most of its candidates are false, and so fit erratically."""
    core, pixels = load_backend(backend), (1.0, 2.0, 4.0)
    pyramid, cell_px = core.make_pyramid(cluttered_photo(), colour, threads), 2 + colour
    responses = core.make_responses(pyramid, 1, cell_px, not colour, 16, RESPONSES, threads)
    starts = np.array([pose(degrees=angle) for angle in range(0, 360, 10)])
    variants = starts[:, :2] / (2 * cell_px)
    peaks = core.scan_responses(responses, FEATURES, variants, range(4, 37, 4), 0.3, 400, SCAN, threads)
    starts = starts[peaks.variants]
    starts[:, :2, 2] = (peaks.cells + 0.5) * 2 * cell_px
    resolutions = [taught(PLATE, 136, np.arange(136) % 3 > 0, pixel) for pixel in pixels]
    model, count = core.EdgeModel(resolutions, 100), len(starts)
    fits = core.fit_edges(
        model, pyramid, starts, FREEDOM if colour else Freedom(1, 1, 1, False), FIT, threads
    )
    # The later stages take the starts, so that a difference in one stage does not spread to the others.
    starts[:, 2] = 0.001, -0.002, 0.4
    profiles = core.measure_edges(model, 0, pyramid, 0, starts, 2.0, threads)
    clutter = core.find_clutter(model, 1, pyramid, 1, starts, np.linspace(0, 9, count), threads)
    seen = profiles.slope[:, :64] > 5
    winners = core.compete((model,) * count, np.arange(count) % 3, starts, seen, peaks.scores, COMPETE)
    assert 4 <= fits.complete.sum() < len(winners) < count
    structs = {"peaks": peaks, "fits": fits, "profiles": profiles, "clutter": clutter}
    outputs = {
        f"{name}.{field}": getattr(own, field) for name, own in structs.items() for field in own._fields
    }
    return outputs | {"winners": winners, "tones": core.read_tones(model, 1, pyramid, 1, starts, threads)}


@pytest.mark.parametrize("colour", [False, True])
def test_the_backends_agree_at_every_stage(colour):
    native, python = (stages(backend, colour) for backend in MODULES)
    for name, values in native.items():
        tolerance = 0 if name.startswith("peaks") else 1e-4
        assert values.dtype == python[name].dtype
        np.testing.assert_allclose(values, python[name], rtol=tolerance, atol=tolerance, err_msg=name)


def digest(threads):
    outputs = [stages("native", colour, threads) for colour in (False, True)]
    return hashlib.sha256(
        b"".join(values.tobytes() for own in outputs for values in own.values())
    ).hexdigest()


def test_any_number_of_threads_gives_the_same_bits():
    assert digest(1) == digest(2) == digest(7)


@pytest.mark.parametrize("cap", ["avx2", "baseline"])
def test_every_instruction_set_gives_the_same_bits(cap):
    program = f"import runpy; print(runpy.run_path({__file__!r})['digest'](1))"
    environment = os.environ | {"SKETCHDET_SIMD": cap}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=environment, text=True)
    assert printed.strip() == digest(1)


def good_calls(core):
    """The arguments of each kernel, by name."""
    photo, poses = np.zeros((9, 9), np.uint8), [pose()]
    pyramid, model = core.make_pyramid(photo, False, 1), core.EdgeModel([POINTS], 100)
    responses = core.make_responses(pyramid, 0, 2, True, 2, RESPONSES, 1)
    where = {"model": model, "resolution": 0, "pyramid": pyramid, "level": 0, "poses": poses}
    cells = {"pyramid": pyramid, "level": 0, "cell_px": 2, "polar": True, "margin": 2}
    templates = {"features": FEATURES, "variants": [np.eye(2, 3)], "family_ends": [1]}
    claims = {"models": (model,), "resolutions": [0], "poses": poses, "seen": np.ones((1, 64), bool)}
    threaded = {
        "make_pyramid": {"photo": photo, "colour": False},
        "make_responses": cells | {"options": RESPONSES},
        "scan_responses": {"responses": responses, **templates, "least": 0.5, "most": 9, "options": SCAN},
        "fit_edges": {"model": model, "pyramid": pyramid, "poses": poses, "freedom": FREEDOM, "options": FIT},
        "measure_edges": where | {"nearness": 1.0},
        "read_tones": where,
        "find_clutter": where | {"faintest": [1.0]},
    }
    return {name: arguments | {"threads": 1} for name, arguments in threaded.items()} | {
        "EdgeModel": {"resolutions": [POINTS], "diagonal": 100},
        "compete": claims | {"scores": [1.0], "options": COMPETE},
    }


BAD_CALLS = [
    ("make_pyramid", {"photo": np.zeros((4, 4, 2), np.uint8)}, "photo: must have the shape"),
    ("make_pyramid", {"photo": np.broadcast_to(np.uint8(0), (40000, 40000))}, "photo: is too large"),
    ("make_pyramid", {"photo": np.broadcast_to(np.uint8(0), (2**24 + 4, 1))}, "photo: is too large"),
    ("make_responses", {"level": 4}, "level: is not in the pyramid"),
    ("make_responses", {"cell_px": 4}, "cell_px or margin"),
    ("make_responses", {"margin": 1}, "cell_px or margin"),
    ("make_responses", {"options": replace(RESPONSES, neighbour_share=2)}, "neighbour_share: out of range"),
    ("make_responses", {"options": replace(RESPONSES, noise_slope=3)}, "clear_slope or margin"),
    ("make_responses", {"options": SCAN}, "noise_slope: the field is missing"),
    ("scan_responses", {"features": FEATURES[1:]}, "features: has the wrong shape"),
    ("scan_responses", {"variants": np.full((1, 2, 3), np.nan)}, "variants: holds NaN"),
    ("scan_responses", {"family_ends": [2]}, "family_ends: must divide"),
    ("scan_responses", {"family_ends": [1, 1]}, "family_ends: must divide"),
    ("scan_responses", {"variants": np.ones((257, 2, 3)), "family_ends": [257]}, "family_ends: must divide"),
    ("scan_responses", {"least": np.nan}, "least_score or most"),
    ("scan_responses", {"most": -1}, "least_score or most"),
    ("EdgeModel", {"resolutions": []}, "a model needs points and a size"),
    ("EdgeModel", {"diagonal": 0.5}, "a model needs points and a size"),
    ("EdgeModel", {"resolutions": [bare_points(np.ones((9, 2)), (1, 0))]}, "x: must hold a multiple of 8"),
    ("EdgeModel", {"resolutions": [POINTS._replace(polar=np.ones(8))]}, "polar: has the wrong shape"),
    ("EdgeModel", {"resolutions": [POINTS._replace(step=np.zeros(16))]}, "step: must be at least 1"),
    ("EdgeModel", {"resolutions": [POINTS._replace(zones=POINTS.zones.T)]}, "zones: has the wrong shape"),
    ("EdgeModel", {"resolutions": [POINTS._replace(expected=POINTS.expected[:0])]}, "expected: is empty"),
    ("EdgeModel", {"resolutions": [POINTS._replace(pixel=0.0)]}, "pixel: out of range"),
    ("fit_edges", {"poses": [pose(scale=(1, 0))]}, "poses: one is singular"),
    ("fit_edges", {"poses": [np.eye(2, 3)]}, "poses: has the wrong shape"),
    ("fit_edges", {"freedom": Freedom(2, 1, 1, False)}, "greatest_scale: out of range"),
    ("fit_edges", {"options": replace(FIT, middle_points=7)}, "middle_points: out of range"),
    ("measure_edges", {"resolution": 1}, "resolution: is not one of the model's"),
    ("measure_edges", {"level": -1}, "level: is not in the pyramid"),
    ("measure_edges", {"nearness": np.nan}, "nearness: is out of range"),
    ("read_tones", {"level": 9}, "level: is not in the pyramid"),
    ("find_clutter", {"faintest": [1.0, 1.0]}, "faintest: has the wrong shape"),
    ("compete", {"poses": [pose()] * 2}, "poses: must be as many as the models"),
    ("compete", {"resolutions": [-1]}, "resolution: is not one of the model's"),
    ("compete", {"seen": np.ones((1, 63), bool)}, "seen: has the wrong shape"),
]


@pytest.mark.parametrize(("kernel", "bad", "problem"), BAD_CALLS)
def test_bad_input_gets_the_same_error(kernel, bad, problem):
    errors = set()
    for core in map(load_backend, MODULES):
        with pytest.raises((ValueError, TypeError), match=problem) as refusal:
            getattr(core, kernel)(*(good_calls(core)[kernel] | bad).values())
        errors.add(repr(refusal.value))
    assert len(errors) == 1


@pytest.mark.parametrize(
    "kernel",
    ["make_pyramid", "make_responses", "scan_responses", "fit_edges", "measure_edges", "find_clutter"],
)
def test_a_kernel_stops_at_the_time_limit(core, kernel):
    arguments = good_calls(core)[kernel].values()
    core.set_time_limit(0.0)
    try:
        with pytest.raises(TimeoutError):
            getattr(core, kernel)(*arguments)
    finally:
        core.set_time_limit(None)
    getattr(core, kernel)(*arguments)


def test_a_model_is_made_from_a_sequence_that_does_not_keep_its_items(core):
    class Fresh:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return SimpleNamespace(**(POINTS, taught(PLATE, 24))[index]._asdict())

    arguments = good_calls(core)["measure_edges"] | {"model": core.EdgeModel(Fresh(), 100), "resolution": 1}
    assert core.measure_edges(*arguments.values()).offset.shape == (1, 24)
