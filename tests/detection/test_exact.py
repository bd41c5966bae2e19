"""The exact matcher, on generated scenes whose answers are known and on real factory images."""

import json
import pickle

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from bench.data import DATA
from bench.rigid import factory_jobs, random_boxes, region_errors, tally
from sketchdet_native.io.photo import read_photo
from tests.rendering import (
    BRACKET,
    angle_error,
    disc,
    exposed,
    paste,
    photo_of,
    placed,
    polygon_sketch,
    reshot,
    through,
)

ELL = np.array(
    [(0, 0), (110, 0), (110, 55), (110, 120), (70, 120), (70, 80), (40, 80), (40, 120), (0, 100)], float
)
DARK, LIGHT = (50, 50, 50), (200, 200, 200)
needs_data = pytest.mark.skipif(not (DATA / "factory").is_dir(), reason="needs the benchmark data")


def dark_parts(*polygons, **size):
    return photo_of(*polygons, colour=DARK, ground=LIGHT, **size)[..., 0].copy()


def crop_of(polygon=BRACKET):
    return dark_parts(placed(polygon, 100, 80), height=160, width=200)


def exact(sketch, **options):
    return sd.Detector(sketch, rigid=True, **{"rotation": 180, **options})


def page(*marks, shape=(300, 700)):
    """Each mark is (points, x, y, whether it is filled), in black ink on white paper."""
    paper = np.full(shape, 255, np.uint8)
    for points, x, y, is_filled in marks:
        path = [np.int32((np.add(points, (x, y)) - 0.5) * 16)]
        cv2.polylines(paper, path, True, 0, 2, cv2.LINE_AA, 4)
        if is_filled:
            cv2.fillPoly(paper, path, 0, cv2.LINE_AA, 4)
    return paper


def test_a_crop_is_found_at_any_angle_and_its_border_is_no_edge():
    sketch = sd.Sketch.from_example(crop_of())
    assert sketch.box == pytest.approx((20, 20, 180, 140), abs=1)
    (found,) = exact(sketch, scale=1).detect(dark_parts(placed(BRACKET, 300.3, 220.6, 117)))
    corners = through(found.pose.homography, placed(BRACKET, 100, 80))
    np.testing.assert_allclose(corners, placed(BRACKET, 300.3, 220.6, 117), atol=0.1)
    assert found.pose.scale == pytest.approx(1, abs=1e-6)
    assert found.score > 0.95
    assert (found.coverage, found.clutter, found.residual) == pytest.approx((1, 0, 0.1), abs=0.1)


def test_a_region_with_no_object_is_found_in_a_turned_and_relit_shot(lake):
    box = (200, 150, 400, 300)
    shot, homography = reshot(lake, np.random.default_rng(0), 70)
    found = exact(sd.Sketch.from_example(lake, box=box), scale=1).detect(shot)[0]
    corners = np.reshape(box, (2, 2))
    np.testing.assert_allclose(
        through(found.pose.homography, corners), through(homography, corners), atol=0.25
    )


def test_an_examples_own_size_is_among_the_default_sizes():
    small = BRACKET * 0.2
    image = dark_parts(placed(small, 700, 500, 40), height=1200, width=1600)
    (found,) = exact(dark_parts(placed(small, 24, 20), height=40, width=48)).detect(image)
    assert (found.pose.x, found.pose.y, found.pose.scale) == pytest.approx((700, 500, 1), abs=0.2)


@pytest.mark.parametrize("taught", [polygon_sketch(BRACKET), crop_of()], ids=["drawn", "crop"])
def test_a_look_alike_scores_less_and_a_hidden_part_still_passes(taught):
    detector, part = exact(taught, scale=1), placed(BRACKET, 320, 240, 25)

    def top(image):
        return detector.detect(image, min_score=0)[0].score

    holed, hidden = (np.full((480, 640, 3), 200, np.float32) for _ in range(2))
    for image, cover, tone in (
        (holed, disc(12, 300, 230), 200),
        (hidden, [(200, 120), (275, 120), (300, 360), (200, 360)], 120),
    ):
        paste(image, part, 50)
        paste(image, np.array(cover, float), tone)
    perfect = top(dark_parts(part))
    assert perfect > 0.95
    assert top(dark_parts(placed(ELL, 320, 240, 25, origin=np.array([80, 60])))) < perfect - 0.1
    assert top(exposed(holed)) < perfect - 0.1
    assert top(exposed(hidden)) > 0.5


def test_coverage_and_clutter_tell_what_is_lacking_from_what_is_extra():
    detector = exact(crop_of(), scale=1)
    image = np.full((480, 640, 3), 200, np.float32)
    paste(image, placed(BRACKET, 160, 240), 50)
    paste(image, disc(15, 130, 215), 200)
    paste(image, placed(ELL, 480, 240, origin=np.array([80, 60])), 50)
    holed, short = sorted(detector.detect(exposed(image)), key=lambda d: d.pose.x)
    assert (holed.coverage, holed.clutter) == pytest.approx((1, 94 / (94 + 600)), abs=0.04)
    assert short.coverage == pytest.approx(1 - 125 / 600, abs=0.06)


def test_labels_compete_and_a_symbol_is_not_found_inside_a_larger_one():
    bow, wedge = np.array([(0, 0), (60, 36), (60, 0), (0, 36)]), np.array([(0, 0), (30, 18), (0, 36)])
    marks = {"bow": (bow, False), "filled bow": (bow, True), "wedge": (wedge, False)}
    crops = {label: page((points, 6, 6, full), shape=(48, 72)) for label, (points, full) in marks.items()}
    sheet = page(*((points, 80 + 200 * k, 130, full) for k, (points, full) in enumerate(marks.values())))
    found = exact({label: sd.Sketch.from_example(crop) for label, crop in crops.items()}, scale=1).detect(
        sheet
    )
    assert [d.label for d in sorted(found, key=lambda d: d.pose.x)] == list(marks)
    assert len(exact(sd.Sketch.from_example(crops["bow"]), scale=1).detect(sheet[:, 200:400])) == 0
    assert len(exact(crops["filled bow"], scale=1).detect(sheet[:, :200])) == 0


def test_an_svg_keeps_its_fills(tmp_path):
    bow = np.array([(0, 0), (120, 72), (120, 0), (0, 72)])
    for name, fill in (("hollow", "none"), ("filled", "black")):
        shape = f'<polygon points="0,0 120,72 120,0 0,72" fill="{fill}" stroke="black" stroke-width="2"/>'
        (tmp_path / f"{name}.svg").write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-9 -9 140 90">{shape}</svg>'
        )
    sheet = page((bow, 60, 100, False), (bow, 300, 100, True), (bow, 500, 100, False))
    found = exact({path.stem: path for path in tmp_path.iterdir()}, scale=1).detect(sheet)
    assert [(d.label, round(d.pose.x)) for d in sorted(found, key=lambda d: d.pose.x)] == [
        ("hollow", 120),
        ("filled", 360),
        ("hollow", 560),
    ]


@pytest.mark.parametrize("inverted", [False, True])
def test_a_drawing_is_found_as_lines_of_either_tone(inverted):
    sheet = page((BRACKET, 60, 90, False), (BRACKET * 1.2, 400, 70, False))
    found = exact(polygon_sketch(BRACKET), size=(150, 300)).detect(~sheet if inverted else sheet)
    poses = sorted((d.pose.x, d.pose.y, d.pose.scale * 100) for d in found)
    np.testing.assert_allclose(poses, [(140, 150, 100), (496, 142, 120)], atol=0.3)


def test_a_picture_of_an_outline_still_finds_a_solid_part():
    (found,) = exact(page((BRACKET, 20, 20, False), shape=(160, 200))).detect(
        photo_of(placed(BRACKET, 300, 200, 50))
    )
    assert (found.pose.x, found.pose.y, found.pose.angle) == pytest.approx((300, 200, 50), abs=0.5)


@pytest.mark.parametrize(("polarity", "count"), [(None, 0), (True, 0), (False, 1)])
def test_polarity(polarity, count):
    detector = exact(sd.Sketch.from_example(crop_of()), scale=1, polarity=polarity)
    assert len(detector.detect(~dark_parts(placed(BRACKET, 300, 200, 50)))) == count


def test_colours_of_equal_brightness_are_told_apart_in_either_channel_order():
    tones = {"colour": (200, 90, 50), "ground": (50, 90, 200)}
    sketch = sd.Sketch.from_example(photo_of(placed(BRACKET, 100, 80), height=160, width=200, **tones))
    image = photo_of(placed(BRACKET, 300, 200, 50), **tones)
    for pixels in (image, image[..., ::-1]):
        (found,) = exact(sketch, scale=1).detect(pixels)
        np.testing.assert_allclose(through(found.pose.homography, [(100, 80)]), [(300, 200)], atol=0.05)


RED, GREEN, BLUE = (190, 50, 40), (40, 190, 50), (40, 50, 190)


def coloured_parts(*colours, ground=LIGHT, lamp=1.0):
    image = np.full((200, 200 * len(colours), 3), ground, np.float32)
    for k, colour in enumerate(colours):
        paste(image, placed(BRACKET, 100 + 200 * k, 100, 0, 0.8), colour)
    return exposed(image * np.float32(lamp))


@pytest.mark.parametrize("how", ["crop", "box", "mask"])
@pytest.mark.parametrize("other", [GREEN, (93, 93, 93), (130, 130, 20)])
def test_a_part_of_another_colour_is_not_the_part(how, other):
    example = coloured_parts(RED)
    where = {"crop": {}, "box": {"box": (25, 40, 175, 160)}, "mask": {"mask": example[..., 1] < 125}}[how]
    detector = exact(sd.Sketch.from_example(example, **where), scale=1)
    assert [round(d.pose.x, -2) for d in detector.detect(coloured_parts(other, RED, other))] == [300]
    assert len(detector.detect(coloured_parts(other))) == 0


@pytest.mark.parametrize(
    "image",
    [
        coloured_parts(RED, lamp=0.3),
        coloured_parts(RED, lamp=(0.6, 1, 1.2)),
        coloured_parts(RED, ground=(120, 240, 160)),
        coloured_parts(RED)[..., ::-1],
        coloured_parts(RED).mean(axis=2).astype(np.uint8),
    ],
    ids=["dim", "other lamp", "other ground", "BGR", "grey camera"],
)
def test_a_coloured_part_keeps_its_score_in_other_light(image):
    (found,) = exact(sd.Sketch.from_example(coloured_parts(RED)), scale=1).detect(image)
    assert found.score > 0.95


def test_small_icons_on_a_grey_screen_are_told_by_their_colour():
    screen = np.full((1080, 1920, 3), 235, np.uint8)
    for x, colour in ((300, RED), (600, GREEN), (900, RED)):
        cv2.circle(screen, (x, 85), 11, colour, cv2.FILLED, cv2.LINE_AA)
    found = exact(screen[69:102, 284:317], scale=1).detect(screen)
    assert sorted(round(d.pose.x, -1) for d in found) == [300, 900]


def test_labels_that_differ_only_in_colour_are_told_apart():
    colours = {"red": RED, "green": GREEN, "blue": BLUE}
    detector = exact({label: coloured_parts(colour) for label, colour in colours.items()}, scale=1)
    found = detector.detect(coloured_parts(*colours.values()))
    assert [d.label for d in sorted(found, key=lambda d: d.pose.x)] == list(colours)


def test_a_crop_with_pieces_of_its_neighbours_finds_the_parts_that_have_fewer():
    image = np.full((260, 340, 3), 220, np.float32)
    centres = [(50 + 46 * c + 23 * (r % 2), 50 + 40 * r) for r in range(5) for c in range(5)]
    for x, y in centres:
        for radius, tone in ((23, 40), (19, 140), (15, 40), (6, 220)):
            paste(image, disc(radius, x, y), tone)
    image = exposed(image)[..., 0]
    found = exact(sd.Sketch.from_example(image[98:162, 110:174]), scale=1).detect(image)
    assert sorted((round(d.pose.x), round(d.pose.y)) for d in found) == sorted(centres)


def test_a_crop_out_of_dense_print_finds_itself():
    sheet = np.full((300, 600), 255, np.uint8)
    for row, text in enumerate(("WHOLE BAND", "MAKES A FIG", "OR THE QUAY")):
        cv2.putText(sheet, text, (60, 80 + 22 * row), 0, 0.9, 0, 1, cv2.LINE_AA)
    for x in range(70, 170, 9):
        found = exact(sd.Sketch.from_example(sheet[70:92, x : x + 24]), scale=1).detect(sheet)
        assert any(np.allclose(d.pose.matrix[:, 2], (x, 70), atol=0.3) for d in found)


def test_mottled_parts_are_found_by_their_contrast_with_the_ground():
    rng, image = np.random.default_rng(0), np.full((160, 640, 3), 50, np.float32)
    for x in range(80, 640, 160):
        grain = cv2.GaussianBlur(rng.standard_normal(image.shape[:2]), (0, 0), 1.5)[..., None]
        paste(image, disc(45, x, 80), 150 + 120 * grain)
    image = exposed(image)
    found = exact(sd.Sketch.from_example(image[20:140, 20:140]), scale=1).detect(image)
    assert sorted(round(d.pose.x, -1) for d in found) == [80, 240, 400, 560]


def test_a_masked_object_is_found_on_another_background():
    mask = dark_parts(placed(BRACKET, 100, 80), height=160, width=200) < 125
    example = photo_of(placed(BRACKET, 100, 80), height=160, width=200, colour=(120,) * 3, ground=LIGHT)
    image = photo_of(placed(BRACKET, 300, 200, 50), colour=(120,) * 3, ground=DARK)
    (found,) = exact(sd.Sketch.from_example(example, mask=mask)).detect(image)
    assert found.score > 0.9


def test_stretch():
    wide = placed(BRACKET * (1.2, 1 / 1.2), 300, 220, 30)
    image = dark_parts(wide)
    (found,) = exact(polygon_sketch(BRACKET), scale=1, stretch=1.5).detect(image)
    np.testing.assert_allclose(through(found.pose.homography, BRACKET), wide, atol=0.2)
    assert exact(polygon_sketch(BRACKET), scale=1).detect(image).scores.max(initial=0) < 0.7


def test_a_tilted_object_gets_its_homography_and_no_high_score_without(lake):
    box, corners = (150, 120, 450, 340), [(150, 120), (450, 120), (150, 340), (450, 340)]
    sketch, (shot, homography) = (
        sd.Sketch.from_example(lake, box=box),
        reshot(lake, np.random.default_rng(1), 40, 30),
    )
    found = exact(sketch, scale=1, tilt=35).detect(shot)[0]
    np.testing.assert_allclose(
        through(found.pose.homography, corners), through(homography, corners), atol=0.5
    )
    assert exact(sketch).detect(shot).scores.max(initial=0) < 0.75


@needs_data
def test_tilted_regions_of_long_tracks_do_not_slide_along_them():
    board, rng = read_photo(DATA / "factory/boards/10.jpg"), np.random.default_rng(0)
    errors = [
        row[0] for row in region_errors(board, random_boxes(board.shape, rng, 12, 400, 300), rng, 35, scale=1)
    ]
    assert max(errors) < 3  # One shows only half a hole, far from two of its corners.


@pytest.mark.parametrize("count", [6, 7, 10])
def test_a_grid_of_pins_is_found_once(count):
    pins = [disc(8, 30 * i, 30 * j) - 15 * (count - 1) for i in range(count) for j in range(count)]
    image = dark_parts(*(placed(pin, 300, 240, 10, origin=np.zeros(2)) for pin in pins))
    (found,) = exact(polygon_sketch(*pins), scale=1).detect(image)
    assert (found.pose.x, found.pose.y, found.pose.angle) == pytest.approx((300, 240, 10), abs=0.1)


@pytest.mark.parametrize("angle", [20, 150, -100])
def test_a_small_key_decides_the_angle_of_a_round_part(angle):
    keyed = np.r_[disc(70)[1:], [(69.6, -5), (62, -5), (62, 5), (69.6, 5)]]
    (found,) = exact(polygon_sketch(keyed, disc(30)), scale=1).detect(_ring(keyed, angle))
    assert angle_error(found.pose.angle, angle) < 0.5


def _ring(outline, angle):
    image = np.full((300, 400, 3), 200, np.float32)
    paste(image, placed(outline, 200, 150, angle, origin=np.zeros(2)), 50)
    paste(image, disc(30, 200, 150), 200)
    return exposed(image)


def test_a_needle_is_placed_along_its_length():
    needle = np.array([(-150, -3), (110, -3), (150, 0), (110, 3), (-150, 3)], float)
    (found,) = exact(polygon_sketch(needle), size=300).detect(dark_parts(placed(needle, 320, 240, 35)))
    assert (found.pose.x, found.pose.y) == pytest.approx((320, 240), abs=0.5)


@pytest.mark.parametrize("angle", range(10, 360, 45))
def test_a_slender_part_with_a_hidden_end_is_found_over_print(angle):
    hammer = np.array(
        [(0, -7), (150, -5), (150, -28), (178, -22), (178, 30), (150, 24), (150, 5), (0, 7)], float
    )
    image = np.full((400, 400, 3), 245, np.uint8)
    for row in range(22):
        cv2.putText(image, "the quick brown fox jumps over " * 2, (-7 * row, 18 * row), 0, 0.6, (20,) * 3, 2)
    image, pose = image.astype(np.float32), (200, 200, angle, 1, False, np.array([89, 1]))
    paste(image, placed(hammer, *pose), (90, 170, 230))
    paste(image, placed(np.array([(162, -50), (200, -50), (200, 50), (162, 50)]), *pose), (200, 60, 60))
    found = exact(polygon_sketch(hammer), scale=1).detect(exposed(image))[0]
    assert (found.pose.x, found.pose.y) == pytest.approx((200, 200), abs=1)


def test_a_part_far_out_of_focus_is_found():
    image = cv2.GaussianBlur(dark_parts(placed(BRACKET, 300, 250, 72)).astype(np.float32), (0, 0), 8)
    (found,) = exact(polygon_sketch(BRACKET), size=200).detect(exposed(image))
    assert (found.pose.x, found.pose.y) == pytest.approx((300, 250), abs=2)


@pytest.mark.parametrize("effort", ["fast", "balanced", "thorough"])
def test_a_crowd_is_counted_in_full_at_every_effort(effort):
    rng = np.random.default_rng(0)
    parts = [
        placed(BRACKET, 25 + 46 * c, 25 + 46 * r, rng.uniform(0, 360), 0.21)
        for r in range(15)
        for c in range(20)
    ]
    crop = dark_parts(placed(BRACKET, 21, 17, 0, 0.21), height=34, width=42)
    assert len(exact(crop, scale=1, effort=effort).detect(dark_parts(*parts, height=700, width=930))) == 300


def test_what_is_ignored_counts_neither_way():
    def printed(text):
        return cv2.putText(crop_of(), text, (30, 85), 0, 1.2, 200, 3, cv2.LINE_AA)

    ignore = np.zeros((160, 200), bool)
    ignore[50:95, 26:115] = True
    image = np.pad(printed("V7A"), 60, "edge")
    assert exact(sd.Sketch.from_example(printed("108")), scale=1).detect(image).scores.max(initial=0) < 0.8
    (found,) = exact(sd.Sketch.from_example(printed("108"), ignore=ignore), scale=1).detect(image)
    assert found.score > 0.95
    assert found.differences == []


@pytest.mark.parametrize(
    ("crop", "cause"),
    [
        (np.full((50, 60), 90, np.uint8), "no edges"),
        (np.tile(np.repeat(np.uint8([40, 200]), 30), (50, 1)), "run one way"),
        (np.zeros((2, 3), np.uint8), "too small"),
    ],
)
def test_an_example_that_cannot_be_found_is_refused(crop, cause):
    with pytest.raises(sd.InputError, match=cause):
        exact(sd.Sketch.from_example(crop))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rigid": True, "scale": 1, "size": 100}, "only one"),
        ({"rigid": True, "scale": 0}, "scale"),
        ({"rigid": True, "stretch": 0.5}, "stretch"),
        ({"rigid": True, "tilt": 89}, "tilt"),
        ({"tilt": 10}, "needs rigid"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(sd.OptionError, match=cause):
        sd.Detector(polygon_sketch(BRACKET), **options)


def test_a_saved_or_pickled_detector_keeps_its_example(tmp_path):
    ignore = np.zeros((160, 200), bool)
    ignore[:40, :60] = True
    detector = exact(
        sd.Sketch.from_example([crop_of(), crop_of()], ignore=ignore),
        scale=(0.8, 1.2),
        stretch=1.2,
        tilt=10,
        polarity=False,
    )
    detector.save(tmp_path / "a.sketchdet")
    image = dark_parts(placed(BRACKET, 300, 200, 50))
    (found,) = detector.detect(image)
    for twin in (sd.Detector.load(tmp_path / "a.sketchdet"), pickle.loads(pickle.dumps(detector))):
        assert (twin.sketches, twin.options) == (detector.sketches, detector.options)
        assert json.dumps(twin.detect(image)[0].to_dict()) == json.dumps(found.to_dict())
    assert pickle.loads(pickle.dumps(found)).to_dict(differences=True) == found.to_dict(differences=True)


def test_near_follows_a_part_and_a_mask_keeps_to_its_place():
    detector = exact(crop_of(), scale=1)
    earlier = detector.detect(dark_parts(placed(BRACKET, 150, 200, 50)))
    image = dark_parts(placed(BRACKET, 172, 185, 63), placed(BRACKET, 480, 300, 50))
    (found,) = detector.detect(image, near=earlier)
    assert (found.pose.x, found.pose.y, found.pose.angle) == pytest.approx((172, 185, 63), abs=0.3)
    mask = np.zeros((480, 640), bool)
    mask[298:303, 478:483] = True
    assert [round(d.pose.x) for d in detector.detect(image, mask=mask)] == [480]


def test_a_timeout_ends_the_search():
    with pytest.raises(TimeoutError):
        exact(crop_of()).detect(dark_parts(placed(BRACKET, 150, 200, 50)), timeout=0)


def test_results_do_not_depend_on_threads_or_on_min_score(lake):
    sketch = sd.Sketch.from_example(lake, box=(200, 150, 300, 230))
    one, many, low = (
        exact(sketch, threads=threads).detect(lake, min_score=least)
        for threads, least in ((1, 0.5), (5, 0.5), (1, 0))
    )
    assert len(one) > 0
    assert one.boxes.tolist() == many.boxes.tolist()
    np.testing.assert_allclose(low[low.scores >= 0.5].boxes, one.boxes, atol=1e-3)


@needs_data
@pytest.mark.parametrize("scale", [1, None])
def test_every_object_of_the_factory_jobs_is_found_and_nothing_else(scale):
    for job, image, crops in factory_jobs():
        found = exact(
            {label: sd.Sketch.from_example(crop) for label, crop in crops.items()},
            rotation=job["rotation"],
            scale=scale,
        ).detect(image)
        rows = [(d.label, (d.pose.x, d.pose.y), d.box) for d in found]
        assert tally(job, image, crops, rows) == (len(job["objects"]), 0), job["name"]


def test_the_origin_is_the_middle_of_a_crop_or_of_a_lone_object(lake):
    assert sd.Sketch.from_example(lake[150:300, 200:400]).origin == (100, 75)
    lone = dark_parts(placed(BRACKET, 100, 80), height=220, width=300)
    assert sd.Sketch.from_example(lone).origin == pytest.approx((100, 80), abs=0.5)


def test_a_cut_out_is_matched_without_its_transparent_area(lake):
    alpha = cv2.circle(np.zeros((160, 160), np.uint8), (80, 80), 70, 255, cv2.FILLED)
    found = exact(np.dstack([lake[260:420, 120:280] * (alpha[..., None] > 0), alpha]), scale=1).detect(lake)[
        0
    ]
    assert (found.pose.x, found.pose.y, found.score) == pytest.approx((200, 340, 1), abs=0.1)


def test_an_edge_map_says_where_an_outline_is_sought():
    image = dark_parts(placed(BRACKET, 150, 200), placed(BRACKET, 450, 260))
    edges = cv2.Canny(dark_parts(placed(BRACKET, 450, 260)), 100, 200)
    (found,) = exact(polygon_sketch(BRACKET)).detect(image, edges=edges)
    assert (found.pose.x, found.pose.y) == pytest.approx((450, 260), abs=0.1)
    with pytest.raises(sd.OptionError, match="edges"):
        exact(sd.Sketch.from_example(crop_of())).detect(image, edges=edges)


def test_a_checkerboard_holds_no_part():
    board = (np.indices((480, 640)) // 16).sum(axis=0) % 2 * 200
    assert len(exact(polygon_sketch(BRACKET)).detect(board.astype(np.uint8))) == 0


def test_a_large_example_is_taught_smaller_and_keeps_its_coordinates(lake):
    large = cv2.resize(lake[..., 1], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    (found,) = exact(sd.Sketch.from_example(large), rotation=0).detect(
        np.pad(large, ((30, 0), (51, 0)), "edge")
    )
    np.testing.assert_allclose(found.pose.matrix, [[1, 0, 51], [0, 1, 30]], atol=0.3)
    assert found.differences == []


def test_a_disc_grows_rather_than_spreads():
    (found,) = exact(dark_parts(disc(22, 30, 30), height=60, width=60)).detect(
        dark_parts(disc(20.5, 100, 90), height=180, width=200)
    )
    assert found.pose.scale == pytest.approx(20.5 / 22, abs=0.005)
    assert found.score > 0.95


def test_a_part_a_little_nearer_the_camera_is_still_found_at_a_fixed_scale():
    (found,) = exact(sd.Sketch.from_example(crop_of()), scale=1).detect(
        dark_parts(placed(BRACKET, 300, 200, 20, 1.03))
    )
    assert (found.pose.x, found.pose.y, found.pose.scale) == pytest.approx((300, 200, 1), abs=1)
    assert found.score < 0.8


def test_the_grain_of_a_nearly_blank_crop_is_not_taught():
    image = np.full((300, 400, 3), 90, np.float32)
    paste(image, placed(BRACKET, 370, 150, 0, 0.3), 70)
    sketch = sd.Sketch.from_example(exposed(image, noise=4)[..., 0])
    assert sketch.box == pytest.approx((346, 132, 394, 168), abs=3)
