"""No bad part passes: what cannot be compared is a difference too."""

import math

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from tests.rendering import BRACKET, disc, exposed, paste, placed, polygon_sketch

HOLE, OTHER_HOLE = disc(7, 30, 30), disc(7, 85, 45)
MIDDLE = np.array([80, 60])
RED, GROUND = (200, 60, 40), (90, 120, 130)


def shot(
    outline=BRACKET,
    holes=(HOLE,),
    *,
    at=(200, 160),
    angle=25,
    scale=1,
    colour=RED,
    ground=GROUND,
    more=(),
    seed=1,
):
    image = np.full((320, 400, 3), ground, np.float32)
    for polygons, paint in (([outline, *more], colour), (holes, ground)):
        for polygon in polygons:
            paste(image, placed(polygon, *at, angle, scale, origin=MIDDLE), paint)
    return exposed(image, seed)


def example(**options):
    return shot(angle=0, seed=0, **options)[80:240, 100:300]


def taught(kind):
    if kind == "drawing":
        return polygon_sketch(BRACKET, HOLE)
    mask = example()[..., 0] > 145 if kind == "mask" else None
    return sd.Sketch.from_example(example(), mask=mask)


def exact(sketch, **options):
    return sd.Detector(sketch, rigid=True, threads=1, **{"rotation": 180, "scale": 1, **options})


def kinds(detector, image):
    return [difference.kind for difference in detector.detect(image, min_score=0.1)[0].differences]


def reasons(detector, image):
    return " ".join(difference.reason for difference in detector.detect(image, min_score=0.1)[0].differences)


@pytest.fixture(scope="module", params=["drawing", "crop", "mask"])
def detector(request):
    return exact(taught(request.param))


def test_excess_material_fails_however_far_it_reaches(detector):
    longer = BRACKET + np.outer(BRACKET[:, 0] == 160, (34, 0))
    uncut = np.delete(BRACKET, [7, 8, 9, 10], axis=0)
    assert kinds(detector, shot()) == []
    for bad in (shot(longer), shot(uncut), shot(more=[disc(14, 60, -8)]), shot(more=[disc(2.5, 60, -2)])):
        assert "extra" in kinds(detector, bad)


@pytest.mark.parametrize("suffix", ["svg", "png"])
def test_excess_material_fails_against_a_filled_drawing_that_ends_at_its_outline(tmp_path, suffix):
    path = tmp_path / f"bracket.{suffix}"
    if suffix == "svg":
        points = " ".join(map(str, BRACKET.ravel()))
        path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{points}"/></svg>')
    else:
        silhouette = np.full((*(np.ptp(BRACKET, axis=0)[::-1] + 6).astype(int), 3), 255, np.float32)
        paste(silhouette, BRACKET + 3, (0, 0, 0))
        cv2.imwrite(str(path), silhouette.round().astype(np.uint8))
    detector, plain = exact(path), {"holes": (), "colour": (30, 30, 30), "ground": (220, 220, 220)}
    longer = BRACKET + np.outer(BRACKET[:, 0] == 160, (6, 0))
    assert kinds(detector, shot(**plain)) == []
    assert "extra" in kinds(detector, shot(longer, **plain))
    assert "extra" in kinds(detector, shot(more=[disc(4, 60, -2)], **plain))


def test_a_chip_in_the_rim_fails(detector):
    assert kinds(detector, shot(holes=[HOLE, disc(3, 60, 0)]))


def test_a_neighbour_is_no_flaw(detector):
    assert kinds(detector, shot(more=[disc(25, 175, 125)])) == []


@pytest.mark.parametrize("kind", ["drawing", "mask"])
def test_another_ground_is_no_flaw_and_hides_no_burr(kind):
    detector = exact(taught(kind))
    assert kinds(detector, shot(ground=(20, 200, 60))) == []
    assert kinds(detector, shot(ground=(20, 200, 60), more=[disc(3, 60, -2)])) == ["extra"]


def test_a_blot_outside_the_hull_of_a_crops_edges_fails():
    wide = shot(angle=0, seed=0)[10:310, 10:390]
    detector = exact(sd.Sketch.from_example(wide))
    assert kinds(detector, shot(angle=0)) == []
    assert kinds(detector, shot(angle=0, more=[disc(2, -85, -70)])) == ["extra"]


def test_a_part_that_the_frame_cuts_is_unchecked(detector):
    assert kinds(detector, shot(at=(316, 160), angle=0)) == []
    (part,) = detector.detect(shot(at=(335, 160), angle=0))
    assert [(d.kind, d.reason) for d in part.differences] == [("unchecked", "the frame cuts the part")]
    assert part.anomaly == math.inf
    assert part.to_dict(differences=True)["anomaly"] is None


@pytest.mark.parametrize("kind", ["drawing", "crop"])
def test_a_size_that_was_not_asked_for_is_unchecked(kind):
    any_size = exact(taught(kind), scale=None)
    assert kinds(any_size, shot()) == []
    assert "scale of 1.04" in reasons(any_size, shot(scale=1.04))
    assert kinds(exact(taught(kind), scale=(0.9, 1.1)), shot(scale=1.04)) == []
    assert kinds(exact(taught(kind)), shot(scale=1.02))


def test_a_short_part_does_not_pass_for_a_tilted_one():
    detector = exact(taught("drawing"), tilt=35, scale=(0.8, 1.2))
    assert kinds(detector, shot()) == []
    assert "10% too short" in reasons(detector, shot(BRACKET * (0.9, 1), [HOLE * (0.9, 1)]))


def test_a_part_must_be_one_of_its_variants():
    detector = exact([sd.Sketch.from_example(example(holes=[hole])) for hole in (HOLE, OTHER_HOLE)])
    fails = [
        bool(kinds(detector, shot(holes=holes))) for holes in ([HOLE], [OTHER_HOLE], [], [HOLE, OTHER_HOLE])
    ]
    assert fails == [False, False, True, True]


def test_a_part_of_another_colour_fails():
    detector = exact(taught("crop"))
    assert kinds(detector, shot(colour=(170, 85, 45)))
    assert kinds(detector, (shot() * (1.04, 1, 0.96)).astype(np.uint8)) == []


def test_a_pinhole_fails_a_large_part():
    def large(*holes, seed):
        image = np.full((1300, 1700, 3), GROUND, np.float32)
        paste(image, BRACKET * 10 + 50, RED)
        for hole in holes:
            paste(image, hole, GROUND)
        return exposed(image, seed)[..., 0]

    detector = exact(sd.Sketch.from_example(large(seed=0)), rotation=0)
    assert kinds(detector, large(seed=1)) == []
    assert kinds(detector, large(disc(1.5, 600, 400), seed=1)) == ["extra"]


def test_a_drawing_with_no_closed_outline_cannot_vouch_for_a_solid():
    detector = exact(sd.Sketch([sd.Contour(BRACKET, closed=False)]))
    assert "no closed outline" in reasons(detector, shot(holes=[]))


def test_what_only_an_edge_map_shows_is_unchecked():
    edges = cv2.polylines(np.zeros((320, 400), np.uint8), [np.int32(BRACKET + 90)], True, 255, 2)
    part = exact(polygon_sketch(BRACKET)).detect(np.full((320, 400), 90, np.uint8), edges=edges)[0]
    assert [difference.kind for difference in part.differences] == ["unchecked"]


@pytest.mark.parametrize("seed", range(12))
def test_any_detection_of_a_rigid_detector_has_a_verdict(lake, seed):
    rng = np.random.default_rng(seed)
    (x, y), (width, height) = rng.integers((150, 250), (400, 330)), rng.integers(14, 120, 2)
    crop = lake[y : y + height, x : x + width]
    sketch = [taught("drawing"), taught("mask"), crop, crop[..., 1], sd.Sketch.from_example([crop, crop])][
        seed % 5
    ]
    detector = exact(
        sketch,
        scale=(0.3, 2),
        tilt=30 * (seed % 3 == 0),
        polarity=[None, False][seed % 2],
        mirror=True,
        min_visible=0.1,
    )
    photo = [lake, lake[..., 0], shot(at=(380, 20))][seed % 3][
        : rng.integers(60, 480), : rng.integers(60, 640)
    ]
    for part in detector.detect(photo, min_score=0)[:8]:
        assert (part.anomaly > 1) == bool(part.differences)
