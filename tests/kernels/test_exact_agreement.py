"""The exact matcher's kernels give the same on any backend, instruction set and number of threads."""

import hashlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.detect.exact.pose_grid import Freedom
from sketchdet_native.detect.exact.settings import CUES, SETTINGS
from tests.kernels.exact_jobs import JOBS, searched
from tests.kernels.exact_shapes import PLATE, cover, edge_points, pose, taught

ROOT = Path(__file__).resolve().parents[2]
FEATURES = np.hstack(edge_points(PLATE, 64))


def cluttered_photo():
    """Plates on coloured blobs, large enough to be shared among threads."""
    rng, shape = np.random.default_rng(0), (301, 421)
    photo = ndimage.zoom(rng.uniform(90, 255, (43, 61, 3)), (7, 7, 1), order=1)[:, : shape[1]]
    for at in (pose(70, 60, 30), pose(290, 200, 200, 1.1), pose(400, 50, 100), pose(120, 220, 0, (1, 0.9))):
        photo *= 1 - 0.8 * cover(PLATE, at, shape)[..., None]
    return np.uint8(photo)


def stages(backend, colour, threads=1):
    """Every output of the single stages by name. Most candidates are false, and so fit erratically."""
    core, pixels = load_backend(backend), (1.0, 2.0, 4.0)
    pyramid, cell_px = core.make_pyramid(cluttered_photo(), colour, threads), 2 + colour
    responses = core.make_responses(pyramid, 1, cell_px, not colour, 16, SETTINGS.responses, threads)
    starts = np.array([pose(degrees=angle) for angle in range(0, 360, 10)])
    variants = starts[:, :2] / (2 * cell_px)
    peaks = core.scan_responses(
        responses, FEATURES, variants, range(4, 37, 4), 0.3, 400, SETTINGS.scan, threads
    )
    starts = starts[peaks.variants]
    starts[:, :2, 2] = (peaks.cells + 0.5) * 2 * cell_px
    resolutions = [taught(PLATE, 136, np.arange(136) % 3 > 0, pixel) for pixel in pixels]
    model, count = core.EdgeModel(resolutions, 100), len(starts)
    freedom = Freedom(0.5, 2, 1.3, True) if colour else Freedom(1, 1, 1, False)
    fits = core.fit_edges(model, pyramid, starts, freedom, SETTINGS.fit, threads)
    # The later stages take the starts, so that a difference in one stage does not spread to the others.
    starts[:, 2] = 0.001, -0.002, 0.4
    profiles = core.measure_edges(model, 0, pyramid, 0, starts, 2.0, threads)
    clutter = core.find_clutter(model, 1, pyramid, 1, starts, np.linspace(0, 9, count), threads)
    assert 4 <= fits.complete.sum() < count
    structs = {"peaks": peaks, "fits": fits, "profiles": profiles, "clutter": clutter}
    return {
        f"{name}.{field}": values
        for name, struct in structs.items()
        for field, values in struct._asdict().items()
    }


@pytest.mark.parametrize("colour", [False, True])
def test_the_backends_agree_at_every_stage(colour):
    native, python = (stages(backend, colour) for backend in MODULES)
    for name, values in native.items():
        tolerance = 0 if name.startswith("peaks") else 1e-4
        assert values.dtype == python[name].dtype
        np.testing.assert_allclose(values, python[name], rtol=tolerance, atol=tolerance, err_msg=name)


@cache
def compared(job):
    """Every fit of the native search and of NumPy's, and for each of the first, whether NumPy has it too."""
    native, python = (searched(job, backend, keep_losers=True) for backend in MODULES)
    same = np.ones((len(native.poses), len(python.poses)), bool)
    for name in ("owners", "poses", "figures", "cues"):
        close = np.isclose(getattr(native, name)[:, None], getattr(python, name), rtol=0, atol=0.002)
        same &= close.reshape(*same.shape, -1).all(axis=2)
    return native, python, same.any(axis=1)


@pytest.mark.parametrize("job", JOBS)
def test_the_backends_agree_on_the_poses_cues_and_scores_of_sure_fits(job):
    native, python, agrees = compared(job)
    assert [(a.dtype, a.ndim) for a in native] == [(b.dtype, b.ndim) for b in python]
    assert native.cues.shape[1] == len(CUES)
    sure, sure_too = native.scores >= 0.5, python.scores >= 0.5
    assert sure.sum() == sure_too.sum() > 0
    assert agrees[sure].all()
    assert native.seen[sure].sum() == pytest.approx(python.seen[sure_too].sum(), rel=0.002)


def test_the_backends_try_the_same_doubtful_fits():
    """Such a fit magnifies any rounding, so some end elsewhere, as they do with NumPy 1."""
    results = [compared(job) for job in JOBS]
    agrees = np.concatenate([agrees[native.scores < 0.5] for native, _, agrees in results])
    assert len(agrees) > 30
    assert agrees.mean() >= 0.7
    assert sum((python.scores < 0.5).sum() for _, python, _ in results) == pytest.approx(len(agrees), rel=0.1)


def digest(threads):
    outputs = [values for colour in (False, True) for values in stages("native", colour, threads).values()]
    outputs += [values for job in JOBS for values in searched(job, "native", threads, keep_losers=True)]
    return hashlib.sha256(b"".join(values.tobytes() for values in outputs)).hexdigest()


def test_any_number_of_threads_gives_the_same_bits():
    assert digest(1) == digest(2) == digest(7)


@pytest.mark.parametrize("cap", ["avx2", "baseline"])
def test_every_instruction_set_gives_the_same_bits(cap):
    program = f"import runpy; print(runpy.run_path({__file__!r})['digest'](1))"
    environment = os.environ | {"SKETCHDET_SIMD": cap}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=environment, text=True)
    assert printed.strip() == digest(1)
