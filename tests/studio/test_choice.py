"""Which way of finding the page offers after a box."""

import numpy as np
import pytest

from sketchdet_native.studio.choice import better_way

PHOTO = np.random.default_rng(0).integers(0, 256, (90, 90, 3), np.uint8)
SHEET = np.full((90, 90), 250, np.uint8)
SHEET[::30] = 0


@pytest.mark.parametrize(
    ("exact_scores", "similar", "pixels", "better"),
    [
        pytest.param([1], 200, PHOTO, "similar", id="only the example is found exactly"),
        pytest.param([1, 0.7, 0.6], 9, PHOTO, "similar", id="a few are found exactly, and barely"),
        pytest.param([], 9, PHOTO, "similar", id="the example has no edges"),
        pytest.param([1, 0.97, 0.95], 90, PHOTO, "exact", id="copies among things that look like them"),
        pytest.param([1, 0.7, 0.7], 3, PHOTO, "exact", id="both find the same"),
        pytest.param([1, 0.7, 0.7], 4, PHOTO, None, id="neither is clearly better"),
        pytest.param([1, 0.7], 600, SHEET, "exact", id="symbols among lines"),
        pytest.param([1], 600, SHEET, None, id="a lone symbol among lines"),
        pytest.param([1], 600, 255 - SHEET, "similar", id="a dark field is no paper"),
    ],
)
def test_finding_more_is_better_only_where_the_objects_are_no_copies(exact_scores, similar, pixels, better):
    assert better_way(exact_scores, similar, 1, pixels) == better
