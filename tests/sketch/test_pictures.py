import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from sketchdet_native.errors import InputError
from sketchdet_native.sketch import Sketch, as_sketch
from tests.sketch.figures import (
    ANIMAL,
    BRACKET,
    MUG,
    arc,
    as_jpeg,
    filled,
    loop,
    misfit,
    painted,
    photographed,
    stroked,
    turned,
)

LINES = stroked(MUG, 3)
SHAPE = filled([ANIMAL])


def transparent(coverage, colour):
    return np.dstack([np.full((*coverage.shape, 3), colour, np.uint8), painted(coverage, 255, 0)])


def speckled(picture):
    spots = np.random.default_rng(1).integers(0, len(picture) - 2, (60, 2))
    picture = picture.copy()
    for x, y in spots:
        if np.ptp(picture[max(y - 3, 0) : y + 5, max(x - 3, 0) : x + 5]) == 0:
            picture[y : y + 2, x : x + 2] ^= 255
    return picture


FORMS = {
    "dark on light": painted,
    "light on dark": lambda coverage: painted(coverage, 255, 0),
    "faint": lambda coverage: painted(coverage, 235, 255),
    "yellow ink": lambda coverage: painted(coverage, (255, 230, 0), (255, 255, 255)),
    "colours of one brightness": lambda coverage: painted(coverage, (200, 60, 60), (40, 140, 60)),
    "black on transparent": lambda coverage: transparent(coverage, 0),
    "white on transparent": lambda coverage: transparent(coverage, 255),
    "jpeg": lambda coverage: as_jpeg(painted(coverage), 40),
    "specks": lambda coverage: speckled(painted(coverage)),
    "floats": lambda coverage: coverage,
    "booleans": lambda coverage: coverage > 0.5,
    "zeros and ones": lambda coverage: (coverage > 0.5).astype(np.uint8),
    "sixteen bits": lambda coverage: (4095 * coverage).astype(np.uint16),
    "column order": lambda coverage: np.asfortranarray(painted(coverage)),
    "pil": lambda coverage: Image.fromarray(painted(coverage)).convert("P"),
    "uneven light": photographed,
    "on a table": lambda coverage: photographed(coverage, table=True),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("coverage", "truth"), [(LINES, MUG), (SHAPE, [ANIMAL])], ids=["lines", "filled"])
def test_every_form_gives_the_drawn_shape(form, coverage, truth):
    sketch = as_sketch(FORMS[form](coverage))
    errors = misfit(sketch, truth)
    assert sorted(contour.closed for contour in sketch.contours) == [False, True][-len(truth) :]
    assert errors.mean() < 0.3
    assert errors.max() < 2.5


@pytest.mark.parametrize(
    "options",
    [{"shadow": True}, {"ink": (170, 170, 170)}, {"ink": (230, 230, 230), "paper": (40, 70, 50)}],
    ids=["hand's shadow", "pencil", "chalk"],
)
def test_a_phone_photo_of_a_drawing(options):
    large = cv2.resize(LINES, None, fx=6, fy=6)
    sketch = as_sketch(photographed(large, **options))
    assert misfit(sketch, [6 * line for line in MUG]).max() < 12


@pytest.mark.parametrize("degrees", [0, 3, 20, 45])
def test_a_silhouettes_edge_is_subpixel_with_its_corners(degrees):
    truth = turned(BRACKET * 0.8 + 30.3, degrees, (150, 150))
    errors = misfit(as_sketch(painted(filled([truth]))), [truth])
    assert errors.mean() < 0.025  # the measure's own sampling accounts for 0.0125
    assert errors.max() < 0.25


@pytest.mark.parametrize("radius", [12, 100])
@pytest.mark.parametrize(("blur", "tolerance"), [(0, 0.01), (1.5, 0.12)])
def test_discs_do_not_shrink(radius, blur, tolerance):
    coverage = filled([arc(150.3, 149.6, radius, count=1441)])
    coverage = cv2.GaussianBlur(coverage, (0, 0), blur) if blur else coverage
    (contour,) = as_sketch(painted(coverage)).contours
    assert np.hypot(*(contour.points - (150.3, 149.6)).T).mean() == pytest.approx(radius, abs=tolerance)


def test_a_hard_masks_edge_lies_on_pixel_borders():
    mask = np.zeros((100, 120), bool)
    mask[20:70, 30:110] = True
    sketch = as_sketch(mask)
    assert sketch.box == pytest.approx((30, 20, 110, 70), abs=1e-9)
    assert sketch.contours[0].length == pytest.approx(260)


@pytest.mark.parametrize("width", [1, 2.5, 6, 20])
def test_a_strokes_centre_is_subpixel(width):
    ring = arc(150.3, 149.6, 110, 80, count=721)
    sketch = as_sketch(painted(stroked([ring], width)))
    assert [contour.closed for contour in sketch.contours] == [True]
    assert misfit(sketch, [ring]).mean() < 0.06


def test_thick_marker():
    assert misfit(as_sketch(painted(stroked(MUG, 16))), MUG).max() < 6


def test_inks_of_unlike_strength_both_count():
    picture = np.minimum(painted(stroked(MUG[:1], 3)), painted(stroked(MUG[1:], 3), 170))
    assert np.percentile(misfit(as_sketch(picture), MUG), 99) < 2


def test_clip_art_with_a_white_fill_gives_its_lines():
    opaque = np.maximum(LINES, filled(MUG[:1]))
    picture = np.dstack([*[painted(LINES)] * 3, painted(opaque, 255, 0)])
    assert misfit(as_sketch(picture), MUG).max() < 2.5


def test_gaps_overshoots_and_doubling_in_a_picture():
    strokes = [
        np.array([(30.0, 50), (250, 50)]),
        np.array([(240.0, 40), (240, 140)]),
        np.array([(240.0, 150), (240, 240), (40, 240), (40, 40)]),
        np.array([(70.0, 240), (100, 244), (170, 244), (200, 240)]),
    ]
    sketch = as_sketch(painted(stroked(strokes, 2)))
    assert [contour.closed for contour in sketch.contours] == [True]
    assert misfit(sketch, [loop((40, 50), (240, 50), (240, 240), (40, 240))]).max() < 3.5


def test_holes_stay_and_pinholes_go():
    holes = [arc(85, 200, 18), arc(200, 85, 5)]
    sketch = as_sketch(painted(filled([BRACKET, *holes, arc(80, 90, 1.5)])))
    assert len(sketch.contours) == 3
    assert misfit(sketch, [BRACKET, *holes]).max() < 0.3


def test_a_filled_patch_in_a_line_drawing_is_outlined():
    patch = arc(115, 150, 16)
    sketch = as_sketch(painted(np.maximum(LINES, filled([patch]))))
    assert misfit(sketch, [*MUG, patch]).max() < 2.5


@pytest.mark.parametrize("width", [1, 2, None], ids=["thin", "bold", "filled"])
def test_an_icon_of_32_pixels(width):
    truth = [line * 0.105 for line in (MUG if width else [BRACKET])]
    coverage = stroked(truth, width, side=32) if width else filled(truth, side=32)
    errors = misfit(as_sketch(painted(coverage)), truth)
    assert errors.mean() < 0.25
    assert errors.max() < 1.5


def test_a_shape_cropped_to_its_box():
    octagon = loop((20, 0), (80, 0), (100, 20), (100, 80), (80, 100), (20, 100), (0, 80), (0, 20))
    assert misfit(as_sketch(painted(filled([octagon], side=100))), [octagon]).max() < 0.5


def test_filled_says_what_a_thin_ring_is():
    picture = painted(filled([arc(150, 150, 110), arc(150, 150, 100)]))
    assert misfit(Sketch.from_picture(picture), [arc(150, 150, 105)]).max() < 0.3
    edges = Sketch.from_picture(picture, filled=True)
    assert misfit(edges, [arc(150, 150, 110), arc(150, 150, 100)]).max() < 0.1


def test_a_large_picture_keeps_its_own_coordinates():
    mask = np.zeros((2500, 4000), np.uint8)
    mask[301:2200, 203:3800] = 255
    assert as_sketch(mask).box == pytest.approx((203, 301, 3800, 2200), abs=0.05)


@pytest.mark.parametrize(
    "picture",
    [
        np.full((50, 60), 255, np.uint8),
        np.zeros((1, 1), np.uint8),
        np.zeros((40, 40, 4), np.uint8),
        np.pad(np.ones((2, 2)), 30),
        photographed(np.zeros((300, 300))),
    ],
    ids=["white", "one pixel", "transparent", "one speck", "bare paper"],
)
def test_a_blank_picture_is_refused(picture):
    with pytest.raises(InputError, match="sketch: is blank"):
        as_sketch(picture)


def test_a_blank_file_is_named(tmp_path):
    Image.new("L", (40, 40), 255).save(tmp_path / "empty page.png")
    with pytest.raises(InputError, match=r"empty page\.png: is blank"):
        as_sketch(tmp_path / "empty page.png")


@pytest.mark.parametrize("levels", [2, 256])
def test_noise_is_refused(levels):
    with pytest.raises(InputError, match="looks like"):
        as_sketch(np.random.default_rng(0).integers(0, levels, (480, 640)))


def test_photos_are_refused_with_a_pointer(shared_data):
    photos = [
        *shared_data.glob("photos/kitchen/examples/*"),
        *sorted(shared_data.glob("boundaries/val/*.jpg"))[:30],
    ]
    assert len(photos) == 34
    for photo in photos:
        with pytest.raises(InputError, match="from_example"):
            as_sketch(photo)


def test_a_hard_masks_stairs_are_smoothed_without_bias():
    truth = arc(150.3, 149.6, 100, count=1441)
    (contour,) = as_sketch(filled([truth]) > 0.5).contours
    radii = np.hypot(*(contour.points - (150.3, 149.6)).T)
    assert radii.mean() == pytest.approx(100, abs=0.02)
    assert radii.std() < 0.15


@pytest.mark.parametrize("drawing", [filled([BRACKET * 0.5 + 150]), stroked([BRACKET * 0.5 + 150], 4)])
def test_a_lone_dot_far_from_the_drawing_is_dirt(drawing):
    dirty = cv2.circle(painted(drawing), (20, 20), 6, (0, 0, 0), cv2.FILLED)
    assert Sketch.from_picture(dirty).box == pytest.approx(Sketch.from_picture(painted(drawing)).box, abs=0.5)


def test_the_dot_of_an_i_and_a_pair_of_eyes_are_no_dirt():
    letter, face = np.full((2, 300, 300), 255, np.uint8)
    letter[80:280, 140:160] = letter[45:63, 141:159] = 0
    cv2.ellipse(face, (150, 200), (70, 30), 0, 0, 180, 0, 4)
    for x in (110, 190):
        cv2.circle(face, (x, 100), 6, 0, cv2.FILLED)
    assert Sketch.from_picture(letter, filled=True).box[1] == pytest.approx(45, abs=1)
    assert Sketch.from_picture(face).box[1] < 105


@pytest.mark.parametrize("is_filled", [None, True])
def test_a_letter_of_dots_is_no_photo(is_filled):
    letter = np.full((60, 44), 255, np.uint8)
    letter[5:55, 4:12] = letter[5:55, 32:40] = letter[47:55, 4:40] = 140
    letter[::4, ::4][letter[::4, ::4] < 255] = letter[1::4, ::4][letter[1::4, ::4] < 255] = 20
    sketch = Sketch.from_picture(letter, filled=is_filled)
    assert sketch.box == pytest.approx((4, 5, 40, 55), abs=1)


@pytest.mark.parametrize(("ink", "paper"), [((128, 48, 32), (208, 224, 232)), ((255, 255, 255), (0, 0, 0))])
def test_a_tight_jpeg_of_a_letter_is_read_as_the_letter(ink, paper):
    large = np.zeros((400, 320), np.uint8)
    cv2.ellipse(large, (160, 240), (160, 160), 0, 0, 180, 255, cv2.FILLED)
    large[:240] = 255
    cv2.ellipse(large, (160, 240), (75, 85), 0, 0, 180, 0, cv2.FILLED)
    large[:240, 85:235] = large[:, :4] = large[:, -4:] = 0
    cover = cv2.resize(large, (32, 40), interpolation=cv2.INTER_AREA)[..., None] / 255
    jpeg = cv2.imencode(".jpg", np.uint8(cover * ink + (1 - cover) * paper), [cv2.IMWRITE_JPEG_QUALITY, 80])[
        1
    ]
    (contour,) = Sketch.from_picture(jpeg.tobytes(), filled=True).contours
    assert cv2.contourArea(contour.points.astype(np.float32)) == pytest.approx(cover.sum(), rel=0.1)


@pytest.mark.parametrize(("size", "bold"), [(30, 0), (40, 1), (120, 0), (120, 6)])
@pytest.mark.parametrize("paper", [0, 255])
def test_every_letter_that_is_cut_at_its_box_keeps_its_ink(size, bold, paper):
    for letter in "ABCDEFGHJKLMNOPQRSTUVWXYZ":
        page = Image.new("L", (2 * size, 2 * size))
        ImageDraw.Draw(page).text((9, 9), letter, 255, ImageFont.load_default(size), stroke_width=bold)
        cover = np.asarray(page.crop(page.getbbox())) / 255
        sketch = Sketch.from_picture(np.uint8(abs(paper - 255 * cover)), filled=True)
        outer, *holes = sorted(cv2.contourArea(np.float32(contour.points)) for contour in sketch.contours)[
            ::-1
        ]
        assert outer - sum(holes) == pytest.approx(cover.sum(), rel=0.15), letter
        assert sketch.box == pytest.approx((0, 0, *cover.shape[::-1]), abs=2), letter


@pytest.mark.parametrize("paper", [0, 255])
def test_a_letter_that_is_cropped_without_a_margin_is_read(paper):
    cover = np.ones((80, 60))
    cover[:60, 20:40] = 0
    cover[:, [0, -1]] *= (0.4, 0.7)
    cover[-1] *= 0.6
    (contour,) = Sketch.from_picture(np.uint8(abs(paper - 255 * cover)), filled=True).contours
    assert cv2.contourArea(contour.points.astype(np.float32)) == pytest.approx(cover.sum(), rel=0.03)


@pytest.mark.parametrize("is_photo", [True, False], ids=["photo", "scan"])
@pytest.mark.parametrize("ruling", ["squares", "lines", "dots"])
def test_the_papers_ruling_is_no_part_of_the_drawing(ruling, is_photo):
    drawn = stroked([3 * line for line in MUG], 4, side=900)
    rows, columns = (np.indices(drawn.shape) + 9) % 27 < 2
    ruled = {"squares": rows | columns, "lines": rows, "dots": rows & columns}[ruling]
    coverage = np.maximum(drawn, 0.35 * ruled)
    sketch = as_sketch(photographed(coverage) if is_photo else painted(coverage))
    assert misfit(sketch, [3 * line for line in MUG]).max() < 6


def test_hatching_that_runs_off_two_sides_is_no_ruling():
    picture = np.full((300, 600), 255, np.uint8)
    picture[:, 250:350:8] = 170
    cv2.circle(picture, (120, 150), 80, 0, 2)
    assert as_sketch(picture).box == pytest.approx((40, 0, 346, 300), abs=4)


@pytest.mark.parametrize("name", ["factory/examples/characters/Z.png", "real/bottle/examples/bottle_05.jpg"])
def test_a_grainy_or_shiny_silhouette_is_one_outline(shared_data, name):
    (contour,) = Sketch.from_picture(shared_data / name).contours
    assert contour.closed
