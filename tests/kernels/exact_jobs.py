"""Small searches that together reach every branch of the exact matcher, and the tables taught for them."""

import math
from collections import namedtuple
from dataclasses import fields, is_dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.backends import load_backend
from sketchdet_native.backends.structs import SWAPPED_ORDER, UNKNOWN_ORDER
from sketchdet_native.detect.exact.search import search
from sketchdet_native.detect.exact.teach import Taught
from sketchdet_native.detect.options import Poses
from tests.kernels.exact_shapes import pose
from tests.rendering import BRACKET, coverage, disc, exposed, paste, placed, polygon_sketch, through

HEIGHT, WIDTH = 170, 260
PART = BRACKET * 0.4
ROD = np.array([(0, 0), (90, 0), (100, 7), (90, 14), (0, 14)], float)
KEYED = np.r_[disc(50)[1:], [(50, -1.5), (45, -1.5), (45, 1.5), (50, 1.5)]]
TILE, DOT = np.array([(-22, -22), (22, -22), (22, 22), (-22, 22)], float), disc(3)
LEFT, RIGHT = (70, 80, 20), (185, 90, -25)  # Where the two parts of a photo lie, and their angles.
RED, BLUE, GROUND = (130, 30, 20), (20, 30, 130), (190, 200, 195)
UPRIGHT, TURNING = Poses(None, (-30, 30), False, (1, 1)), Poses(None, (-180, 180), True, (0.9, 1.1))
MODEL_FIELDS = (
    "kind resolutions diagonal radius hull origin colour_gradients polar has_tones has_colours has_ground "
    "picture to_picture patch probe_pixel probe_places swatch_places swatch_colours twins keys"
)
PLAN_FIELDS = "freedom middle_angle most_turn restarts grids"


class Job(NamedTuple):
    sketches: list[sd.Sketch]
    poses: Poses
    photo: np.ndarray
    asked: dict  # Fields of the request.


def picture(*shapes, size=(HEIGHT, WIDTH), ground=GROUND, blobs=25):
    """Of polygons and their colours, on a blotchy ground."""
    blotches = np.random.default_rng(0).uniform(-blobs, blobs, (size[0] // 8, size[1] // 8, 1))
    image = np.float32(cv2.resize(blotches, size[::-1], interpolation=cv2.INTER_CUBIC)[..., None] + ground)
    for polygon, colour in shapes:
        paste(image, polygon, colour)
    return exposed(image)


def pair(polygon, *others, colours=(RED, RED), **options):
    """The polygon at `LEFT` and at `RIGHT`, under any other shapes."""
    parts = zip((placed(polygon, *LEFT), placed(polygon, *RIGHT)), colours, strict=True)
    return picture(*parts, *others, **options)


def crop(polygon, *others, colour=RED, **options):
    width, height = np.ptp(polygon, axis=0).astype(int) // 2 * 2 + 16
    shape = placed(polygon, width / 2, height / 2), colour
    return picture(shape, *others, size=(height, width), blobs=0, **options)


def _jobs():
    example, red, parts = sd.Sketch.from_example, crop(PART), pair(PART)
    masked = example(red, mask=coverage(placed(PART, 40, 32), *red.shape[:2]) > 0.5)
    red_and_blue, grey = pair(PART, colours=(RED, BLUE)), np.ascontiguousarray(parts[..., 1])
    yield "grey crop", Job([example(red[..., 1])], UPRIGHT, grey, {})
    yield "colour crop", Job([example(red)], TURNING, red_and_blue, {})
    yield "colour crop in grey", Job([example(red)], UPRIGHT, grey, {})
    yield "swapped order", Job([example(red)], UPRIGHT, red_and_blue, {"orders": [SWAPPED_ORDER]})
    yield "unknown order", Job([example(red)], UPRIGHT, red_and_blue, {"orders": [UNKNOWN_ORDER]})
    dull = {"ground": (30, 90, 60)}  # As bright as the part.
    yield "equal brightness", Job([example(crop(PART, **dull))], UPRIGHT, pair(PART, **dull, blobs=9), {})
    yield "masked example", Job([masked], UPRIGHT, parts, {})
    yield "drawing", Job([polygon_sketch(PART)], Poses(None, (-30, 30), False, (0.9, 1.1), 1.1), parts, {})
    inked = picture(ground=(230,) * 3)
    outlines = [np.int32(placed(PART, *at) * 16 - 8) for at in (LEFT, RIGHT)]
    cv2.polylines(inked, outlines, True, (20, 20, 20), 2, cv2.LINE_AA, 4)
    yield "line art", Job([polygon_sketch(PART)], UPRIGHT, inked, {})
    cover = np.array([(200, 20), (250, 20), (250, 160), (200, 160)], float), (20, 160, 20)
    yield "hidden part", Job([masked], UPRIGHT, pair(PART, cover), {"min_visible": 0.95})
    yield "cut by the frame", Job([example(red)], UPRIGHT, parts[:, :200], {})
    yield "hidden rod", Job([example(crop(ROD))], UPRIGHT, pair(ROD, (cover[0] + (12, 0), GROUND)), {})
    keyed = picture((placed(KEYED, 70, 80, 130), RED), (placed(KEYED, 185, 90, -70), RED))
    yield "keyed disc", Job([example(crop(KEYED))], TURNING, keyed, {})
    leant = through(np.array([[1, 0.05, 0], [0, 0.9, 12], [0.0004, 0, 0.97]]), placed(PART, *LEFT))
    yield (
        "tilt",
        Job([example(red)], Poses(None, (-30, 30), False, (1, 1), tilt=30), picture((leant, RED)), {}),
    )
    dots = [np.add(DOT, (x, 0)) for x in (-2, 2)]
    tiles = [crop(TILE, (dot + 30, BLUE)) for dot in dots]
    marks = [(placed(dots[k], *at, origin=np.zeros(2)), BLUE) for k, at in enumerate((LEFT, RIGHT))]
    marked = pair(TILE, *marks)
    yield "two labels", Job([example(tile) for tile in tiles], UPRIGHT, marked, {})
    in_any_order = {"orders": [UNKNOWN_ORDER] * 2}
    yield (
        "two labels in BGR",
        Job([example(tile) for tile in tiles], UPRIGHT, marked[..., ::-1], in_any_order),
    )
    yield "two labels in grey", Job([example(tile[..., 0]) for tile in tiles], UPRIGHT, marked[..., 0], {})
    places = [(x, y) for x in range(20, 250, 22) for y in range(20, 160, 22)]
    crowd = picture(*((placed(PART / 6, *at), RED) for at in places), blobs=9)
    yield "tiny crowd", Job([example(crop(PART / 6))], UPRIGHT, crowd, {})
    just_past_left = np.tile(np.uint8(np.arange(WIDTH) > LEFT[0] + 3), (HEIGHT, 1))
    yield "mask", Job([example(red)], UPRIGHT, parts, {"mask": just_past_left})
    earlier = {"near_plans": [0], "near_poses": [pose(LEFT[0] + 6, LEFT[1] - 9, -LEFT[2])]}
    yield "near", Job([example(red)], Poses(None, (-30, 30), False, (0.4, 2)), parts, earlier)


JOBS = dict(_jobs())


@cache
def plans(job, backend):
    sketches, poses, photo, _ = JOBS[job]
    labels = [Taught("part", sketch, poses, backend) for sketch in sketches]
    return [label.plan(model, math.hypot(*photo.shape[:2])) for label in labels for model in label.models]


def searched(job, backend, threads=1, **asked):
    """Taught and searched by one backend."""
    return search(
        JOBS[job].photo, plans(job, backend), load_backend(backend), threads, **JOBS[job].asked | asked
    )


def as_tuples(value, names=None):
    """Dataclasses, or an object's fields of these names, as named tuples, whose fields can be replaced."""
    if names is None and not is_dataclass(value):
        return list(map(as_tuples, value)) if isinstance(value, list) else value
    table = namedtuple("Table", names or [field.name for field in fields(value)])
    return table(*(as_tuples(getattr(value, name)) for name in table._fields))


@cache
def tables(job):
    """What `ExactModel` and `ExactPlan` read, for each of a job's models."""
    return [
        (as_tuples(plan.model, MODEL_FIELDS), as_tuples(plan, PLAN_FIELDS)) for plan in plans(job, "native")
    ]
