"""Drives the page in Chromium, against the `sketchdet studio` command."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import sketchdet_native as sd
from tests.index.collection import ANIMALS, box
from tests.pipeline.planted import records, save
from tests.sketch.figures import ANIMAL, BRACKET, arc, dense, filled, painted, turned

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no browser: install Chromium to test the studio's page")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

FACE = [arc(150, 150, 120), arc(110, 115, 12), arc(190, 115, 12), arc(150, 170, 60, 45, 20, 160)]


@pytest.fixture(scope="module")
def address(studio_index):
    options = [studio_index.folder, "--index", studio_index.path, "--no-browser", "--port", "0"]
    command = [sys.executable, "-m", "sketchdet_native", "studio", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, address):
    """Fails a test during which the page reports an error, or asks for anything from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}, has_touch=True), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: address not in request.url and faults.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def on_pad(page, stroke):
    pad = page.locator("main:visible .pad").bounding_box()
    return (dense([stroke], 14) * pad["width"] / 300 + (pad["x"], pad["y"])).tolist()


def draw(page, stroke):
    first, *rest = on_pad(page, stroke)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()


def saved(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def settle(page):
    expect(page.locator("main:visible")).to_have_attribute("aria-busy", "false")


def choose(page, path):
    page.locator("main:visible input[type=file]").set_input_files(path)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_drawn_shape_finds_its_photos_and_all_can_be_saved(page, markup_name, tmp_path):
    names = page.locator("#matches .name")
    page.get_by_label("Mirror image too").uncheck()
    page.get_by_label("Show parts").check()
    draw(page, ANIMAL)
    expect(page.locator("#search-view .overlay circle").first).to_be_visible()
    settle(page)
    shown = names.all_inner_texts()
    assert set(shown[:3]) == {markup_name, "animal-small.jpg", "more/animal-portrait.png"}

    page.get_by_title(markup_name).click()
    expect(page.locator("dialog h2")).to_have_text(markup_name)
    traced = page.locator("dialog .traced").evaluate("g => { const b = g.getBBox(); return [b.x, b.y] }")
    assert np.allclose(traced, box(ANIMALS["animal-large.jpg"])[:2], atol=15)
    page.keyboard.press("ArrowRight")
    expect(page.locator("dialog h2")).to_have_text(shown[shown.index(markup_name) + 1])
    click(page, "Close")

    page.get_by_label("Mirror image too").check()
    page.get_by_label("Rotation").fill("180")
    settle(page)
    assert {"mirrored.jpg", "turned.jpg"} < set(names.all_inner_texts()[:5])
    click(page, "Load more")
    expect(names.nth(12)).to_be_attached()

    lines = records(saved(page, "Save results", tmp_path).read_text())
    assert len(lines) == names.count()
    detector = sd.Detector.load(saved(page, "Save detector", tmp_path))
    assert detector.detect(lines[0]["image"])[0].to_dict() == lines[0]["detections"][0]

    sketch = saved(page, "Save sketch", tmp_path)
    click(page, "Undo")
    expect(names).to_have_count(0)
    files = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'sketch.svg')); return t }",
        sketch.read_text(),
    )
    page.dispatch_event("#search-view .pad", "drop", {"dataTransfer": files})
    expect(names.filter(has_text=markup_name)).to_be_visible()


def test_one_click_improves_a_search_and_survives_a_reload(page):
    def animals_among_the_first_four():
        settle(page)
        return sum(not name[0].isdigit() for name in page.locator("#matches .name").all_inner_texts()[:4])

    draw(page, arc(150, 150, 100, 80))
    before = animals_among_the_first_four()
    animal = page.locator("#matches li").filter(has_text=re.compile("animal|mirrored")).first
    animal.get_by_role("button", name="Right").click()
    assert animals_among_the_first_four() >= before + 2
    page.reload()
    expect(page.locator("#matches .name").first).to_be_visible()
    assert animals_among_the_first_four() >= before + 2


def test_the_eraser_takes_a_stroke_and_undo_and_redo_follow(page):
    strokes = page.locator("#search-view .ink polyline")
    for y in (100, 200):
        draw(page, np.array([(50, y), (250, y)]))
    click(page, "Erase")
    draw(page, np.array([(150, 60), (150, 140)]))
    for button, count in (("Undo", 1), ("Redo", 2), ("Clear", 1)):
        expect(strokes).to_have_count(count)
        click(page, button)
    expect(strokes).to_have_count(0)


def test_a_finger_draws_on_a_phone_and_photos_come_into_view_before_it_lifts(page):
    page.set_viewport_size({"width": 390, "height": 750})
    touch = page.context.new_cdp_session(page)
    points = [{"x": x, "y": y} for x, y in on_pad(page, ANIMAL)]
    for number, point in enumerate(points):
        page.wait_for_timeout(400 if number == len(points) - 1 else 0)
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if number else "touchStart", "touchPoints": [point]},
        )
    expect(page.locator("#matches li").first).to_be_in_viewport(ratio=1)
    for view in ("Teach", "Ink", "Search"):
        page.get_by_role("link", name=view).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def drag(page, *points):
    """In the pixels of the picture."""
    to_screen = """([x, y]) => {
        const at = new DOMPoint(x, y).matrixTransform(document.querySelector('.stage svg').getScreenCTM());
        return [at.x, at.y] }"""
    first, last = (page.evaluate(to_screen, list(map(float, point))) for point in points)
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=3)
    page.mouse.up()
    settle(page)


def test_a_part_is_taught_from_a_box_counted_and_saved(page, tmp_path):
    places = [(110, 110), (330, 120), (130, 340), (360, 350)]
    parts = [turned(0.45 * (BRACKET - 150), 70 * k, (0, 0)) + at for k, at in enumerate(places)]
    pixels = np.array(painted(filled(parts, 480), (30, 40, 150), (235, 225, 200)))
    x, y = parts[3][:2].mean(axis=0).astype(int)
    pixels[y - 6 : y + 6, x - 6 : x + 6] = (235, 225, 200)  # A chip out of the last one's edge.
    tray = save(tmp_path / "tray.png", pixels)
    page.get_by_role("link", name="Teach").click()
    choose(page, tray)
    expect(page.locator("#picture-name")).to_have_text("tray.png")
    drag(page, parts[0].min(axis=0) - 12, parts[0].max(axis=0) + 12)
    expect(page.locator("#counts .here")).to_have_text("4")
    page.get_by_label("Show differences").check()
    expect(page.locator("#found-note")).to_contain_text("1 differ")
    chip = page.wait_for_function(
        "() => { const b = document.querySelector('.stage .difference')?.getBBox(); return b && [b.x, b.y] }"
    ).json_value()
    assert np.allclose(chip, (x - 6, y - 6), atol=10)
    page.get_by_label("Label of example 1").fill("<b>bracket")
    page.keyboard.press("Enter")
    expect(page.locator("#counts tbody th")).to_have_text("<b>bracket")

    # The stage is drawn again whenever an answer arrives, so each look at it is a single step.
    length = "[...document.querySelectorAll('.stage .traced')].at(-1)?.getTotalLength()"
    whole = page.wait_for_function(f"() => {length}").json_value()
    page.get_by_label("Ignore").check()
    drag(page, parts[0][0], parts[0][1])
    page.wait_for_function(f"most => {length} > 0 && {length} < most", arg=0.95 * whole)

    page.get_by_role("button", name="Reject").first.click()
    page.reload()
    expect(page.locator("#counts .here")).to_have_text("3")
    page.get_by_role("button", name="Find in all").click()
    expect(page.locator("#searched")).to_have_text("In 15 pictures")  # All but the link that leads out.

    assert len(sd.Detector.load(saved(page, "Save detector", tmp_path)).detect(tray)) == 4
    coco = json.loads(saved(page, "Save annotations", tmp_path).read_text())
    assert (coco["images"][0]["file_name"], coco["categories"][0]["name"]) == ("tray.png", "<b>bracket")
    own = [each for each in coco["annotations"] if each["image_id"] == coco["images"][0]["id"]]
    assert len(own) == 3
    assert all(len(each["segmentation"][0]) > 8 for each in own)


def test_a_page_of_ink_is_read_as_it_is_drawn(page):
    page.get_by_role("link", name="Ink").click()
    page.get_by_label("Read as").select_option("page:diagram")
    draw(page, np.array([(30, 40), (130, 41), (131, 100), (29, 99), (30, 42)]))
    draw(page, np.array([(210, 150), (270, 200), (211, 250), (150, 201), (209, 151)]))
    expect(page.locator("#objects span")).to_have_count(2)
    assert set(page.locator("#objects span").all_inner_texts()) == {"box", "diamond"}


def test_a_new_category_is_named_kept_reopened_and_trained(page, tmp_path):
    page.get_by_role("link", name="Ink").click()
    page.get_by_label("Read as").select_option("parts:face")
    page.get_by_label("Category").fill("dandy")
    page.get_by_label("New part").fill("<b>monocle")
    page.keyboard.press("Enter")
    for width in (1, 0.9, 0.8):
        face = {"drawing": [(stroke * (width, 1)).T.tolist() for stroke in FACE]}
        (tmp_path / "face.ndjson").write_text(json.dumps(face))
        choose(page, tmp_path / "face.ndjson")
        expect(page.get_by_label("Part of stroke 4")).to_have_value("mouth")
        page.get_by_label("Part of stroke 2").select_option("<b>monocle")
        settle(page)
        click(page, "Add to training set")
        expect(page.locator("#no-strokes")).to_be_visible()
    page.reload()
    lines = saved(page, "Save set", tmp_path)
    assert [(each.category, each.parts[1::2]) for each in sd.read_drawings(lines)] == [
        ("dandy", ("<b>monocle", "mouth"))
    ] * 3

    page.get_by_role("button", name="Remove this drawing").first.click()
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    choose(page, lines)
    expect(page.locator(".category li")).to_have_count(3)
    click(page, "Train")
    expect(page.get_by_label("Read as")).to_have_value("trained:dandy")
    for stroke in FACE:
        draw(page, stroke)
    expect(page.get_by_label("Part of stroke 4")).to_have_value("mouth")
    model = sd.InkModel.load(saved(page, "Save model", tmp_path))
    assert (model.category, "<b>monocle" in model.parts) == ("dandy", True)
