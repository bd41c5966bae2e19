"""Both backends refuse the same tables of the exact matcher in the same words, and stop when told to."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.backends.structs import ExactRequest
from sketchdet_native.detect.exact.pose_grid import Freedom
from sketchdet_native.detect.exact.settings import SETTINGS, method
from tests.kernels.exact_jobs import tables
from tests.kernels.exact_shapes import PLATE, bare_points, edge_points, pose, taught

FEATURES = np.hstack(edge_points(PLATE, 64))
POINTS, FREEDOM = taught(PLATE, 16), Freedom(0.5, 2, 1.3, True)
RESPONSES, SCAN, FIT = SETTINGS.responses, SETTINGS.scan, SETTINGS.fit
MODEL, PLAN = tables("grey crop")[0]
GRID, REQUEST = PLAN.grids[0], ExactRequest([0])


def good_calls(core):
    """The arguments of each kernel, by name."""
    photo, poses = np.zeros((9, 9), np.uint8), [pose()]
    pyramid, model = core.make_pyramid(photo, False, 1), core.EdgeModel([POINTS], 100)
    responses = core.make_responses(pyramid, 0, 2, True, 2, RESPONSES, 1)
    where = {"model": model, "resolution": 0, "pyramid": pyramid, "level": 0, "poses": poses}
    cells = {"pyramid": pyramid, "level": 0, "cell_px": 2, "polar": True, "margin": 2}
    templates = {"features": FEATURES, "variants": [np.eye(2, 3)], "family_ends": [1]}
    exact_model = core.ExactModel(MODEL)
    search = {"photo": photo, "plans": (core.ExactPlan(exact_model, PLAN),), "request": REQUEST}
    threaded = {
        "make_pyramid": {"photo": photo, "colour": False},
        "make_responses": cells | {"options": RESPONSES},
        "scan_responses": {"responses": responses, **templates, "least": 0.5, "most": 9, "options": SCAN},
        "fit_edges": {"model": model, "pyramid": pyramid, "poses": poses, "freedom": FREEDOM, "options": FIT},
        "measure_edges": where | {"nearness": 1.0},
        "find_clutter": where | {"faintest": [1.0]},
        "search_exact": search | {"method": method(core), "checkpoint": lambda: None},
    }
    return {name: arguments | {"threads": 1} for name, arguments in threaded.items()} | {
        "EdgeModel": {"resolutions": [POINTS], "diagonal": 100},
        "ExactModel": {"model": MODEL},
        "ExactPlan": {"model": exact_model, "plan": PLAN},
    }


BAD_CALLS = [
    ("make_pyramid", {"photo": np.zeros((4, 4, 2), np.uint8)}, "photo: must have the shape"),
    ("make_pyramid", {"photo": np.broadcast_to(np.uint8(0), (40000, 40000))}, "photo: is too large"),
    ("make_pyramid", {"photo": np.broadcast_to(np.uint8(0), (2**24 + 4, 1))}, "photo: is too large"),
    ("make_responses", {"level": 4}, "level: is not in the pyramid"),
    ("make_responses", {"cell_px": 4}, "cell_px or margin"),
    ("make_responses", {"margin": 1}, "cell_px or margin"),
    ("make_responses", {"options": replace(RESPONSES, neighbour_share=2)}, "neighbour_share: out of range"),
    ("make_responses", {"options": replace(RESPONSES, noise_slope=3)}, "clear_slope: out of range"),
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
    ("EdgeModel", {"resolutions": [POINTS._replace(step=np.zeros(16))]}, "step: out of range"),
    ("EdgeModel", {"resolutions": [POINTS._replace(contrast=-POINTS.contrast)]}, "contrast: out of range"),
    ("EdgeModel", {"resolutions": [POINTS._replace(normal_x=POINTS.x)]}, "normal_x: out of range"),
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
    ("find_clutter", {"faintest": [1.0, 1.0]}, "faintest: has the wrong shape"),
    ("ExactModel", {"model": MODEL._replace(kind="other")}, "kind: must be shown, solid or lines"),
    (
        "ExactModel",
        {"model": MODEL._replace(hull=np.zeros((0, 2)))},
        "a model needs edges, a hull and a pose",
    ),
    ("ExactModel", {"model": MODEL._replace(resolutions=[POINTS])}, "length: out of range"),
    ("ExactModel", {"model": MODEL._replace(picture=np.zeros((4, 4, 2)))}, "photo: must have the shape"),
    ("ExactModel", {"model": MODEL._replace(to_picture=np.zeros((2, 3)))}, "poses: one is singular"),
    ("ExactModel", {"model": MODEL._replace(twins=np.ones((1, 2, 3)))}, "poses: one is singular"),
    (
        "ExactModel",
        {"model": MODEL._replace(probe_places=np.zeros((8, 2)))},
        "probe_places: has the wrong shape",
    ),
    (
        "ExactModel",
        {"model": MODEL._replace(swatch_colours=-MODEL.swatch_colours)},
        "swatch_colours: out of range",
    ),
    (
        "ExactModel",
        {"model": MODEL._replace(patch=MODEL.patch._replace(width=9))},
        "patch: must hold a multiple",
    ),
    ("ExactModel", {"model": MODEL._replace(patch=None)}, "patch: the field is missing"),
    ("ExactPlan", {"model": None}, "model: is missing"),
    ("ExactPlan", {"plan": PLAN._replace(restarts=np.eye(3))}, "restarts: has the wrong shape"),
    ("ExactPlan", {"plan": PLAN._replace(grids=[GRID._replace(level=25)])}, "level: out of range"),
    (
        "ExactPlan",
        {"plan": PLAN._replace(grids=[GRID._replace(family_ends=[9999])])},
        "family_ends: must divide",
    ),
    ("search_exact", {"photo": np.zeros((0, 4), np.uint8)}, "photo: must have the shape"),
    ("search_exact", {"request": ExactRequest([0, 0])}, "orders: has the wrong shape"),
    ("search_exact", {"request": ExactRequest([3])}, "orders: out of range"),
    ("search_exact", {"request": REQUEST._replace(effort=0)}, "effort: out of range"),
    ("search_exact", {"request": REQUEST._replace(mask=np.ones((9, 8)))}, "mask: has the wrong shape"),
    (
        "search_exact",
        {"request": REQUEST._replace(near_plans=[1], near_poses=[pose()])},
        "near_plans: out of range",
    ),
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
    [
        "make_pyramid",
        "make_responses",
        "scan_responses",
        "fit_edges",
        "measure_edges",
        "find_clutter",
        "search_exact",
    ],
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


def test_a_margin_too_wide_for_the_scans_offsets_is_refused(core):
    plan = core.ExactPlan(core.ExactModel(MODEL), PLAN._replace(grids=[GRID._replace(level=0, margin=1024)]))
    wide = {"photo": np.zeros((1, 1 << 16), np.uint8), "plans": (plan,)}
    with pytest.raises(ValueError, match="cell_px or margin"):
        core.search_exact(*(good_calls(core)["search_exact"] | wide).values())


def test_a_model_is_made_from_a_sequence_that_does_not_keep_its_items(core):
    class Fresh:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return SimpleNamespace(**(POINTS, taught(PLATE, 24))[index]._asdict())

    arguments = good_calls(core)["measure_edges"] | {"model": core.EdgeModel(Fresh(), 100), "resolution": 1}
    assert core.measure_edges(*arguments.values()).offset.shape == (1, 24)
