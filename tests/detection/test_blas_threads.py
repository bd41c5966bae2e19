"""OpenBLAS's threads spin long after a product that woke them, so no call may wake them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sketchdet_native.arrays import product

JOBS = """
import sys, time
import cv2, numpy as np
import sketchdet_native as sd
from tests.rendering import BRACKET, photo_of, placed

def on_other_threads():
    time.sleep(0.3)  # They also spin when they are started.
    return time.process_time() - time.thread_time()

cv2.setNumThreads(1)
photo = photo_of(placed(BRACKET, 320, 240))[120:360, 180:460]
before = on_other_threads()
swans = sd.Detector("examples/swan.svg", threads=1).detect("examples/lake.jpg")
parts = sd.Detector(photo, rigid=True, scale=1, threads=1).detect(np.tile(photo, (6, 6, 1)[: photo.ndim]))
assert len(swans) and len(parts) == 36
for each in (swans[0], parts[0]):
    each.to_dict()
parts[0].differences
print(on_other_threads() - before)
"""


def test_building_teaching_and_detecting_leave_them_asleep():
    run = subprocess.run(
        [sys.executable, "-c", JOBS],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert float(run.stdout) < 0.01


@pytest.mark.parametrize("shape", [(0, 5, 3), (3, 4, 5), (301, 77, 95), (3, 200_001, 2), (1, 9, 70_001)])
def test_a_product_in_pieces_is_the_whole_one(shape):
    rng = np.random.default_rng(0)
    a, b = rng.random(shape[:2]), rng.random(shape[1:])
    np.testing.assert_allclose(product(a, b), a @ b)
