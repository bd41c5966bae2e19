"""Drives the page in Chromium, against the `sketchdet studio` command."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import sketchdet_native as sd
from tests.index.collection import ANIMALS, box
from tests.pipeline.planted import records
from tests.sketch.figures import ANIMAL, arc, dense

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no browser: install Chromium to test the studio's page")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

FACE = [arc(150, 150, 120), arc(110, 115, 12), arc(190, 115, 12), arc(150, 170, 60, 45, 20, 160)]


@pytest.fixture(scope="module")
def address(studio_index):
    options = [studio_index.folder, "--index", studio_index.path, "--no-browser"]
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


def test_a_drawn_shape_finds_its_photos_and_all_can_be_saved(page, markup_name, tmp_path):
    names = page.locator("#matches .name")
    page.get_by_label("Threshold").fill("0.5")
    draw(page, ANIMAL)
    expect(page.locator("#search-view .overlay circle").first).to_be_visible()
    expect(page.locator("#search-view")).to_have_attribute("aria-busy", "false")
    assert set(names.all_inner_texts()[:3]) == {markup_name, "animal-small.jpg", "more/animal-portrait.png"}

    page.get_by_title(markup_name).click()
    expect(page.locator("dialog h2")).to_have_text(markup_name)
    traced = page.locator("dialog .traced").evaluate("g => { const b = g.getBBox(); return [b.x, b.y] }")
    assert np.allclose(traced, box(ANIMALS["animal-large.jpg"])[:2], atol=8)
    page.get_by_role("button", name="Close").click()

    page.get_by_label("Mirror image too").check()
    expect(names.filter(has_text="mirrored.jpg")).to_be_visible()
    page.get_by_label("Rotation").fill("180")
    expect(names.filter(has_text="turned.jpg")).to_be_visible()
    expect(page.locator("#search-view")).to_have_attribute("aria-busy", "false")

    lines = records(saved(page, "Save results", tmp_path).read_text())
    assert len(lines) == names.count()
    detector = sd.Detector.load(saved(page, "Save detector", tmp_path))
    again = detector.detect(lines[0]["image"])[0].to_dict()
    assert again == lines[0]["detections"][0]

    sketch = saved(page, "Save sketch", tmp_path)
    page.get_by_role("button", name="Undo").click()
    expect(names).to_have_count(0)
    files = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'sketch.svg')); return t }",
        sketch.read_text(),
    )
    page.dispatch_event("#search-view .pad", "drop", {"dataTransfer": files})
    expect(names.filter(has_text=markup_name)).to_be_visible()


def test_a_finger_draws_on_a_tablet_and_photos_appear_before_it_lifts(page):
    page.set_viewport_size({"width": 768, "height": 1024})
    touch = page.context.new_cdp_session(page)
    points = [{"x": x, "y": y} for x, y in on_pad(page, ANIMAL)]
    for number, point in enumerate(points):
        page.wait_for_timeout(400 if number == len(points) - 1 else 0)
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if number else "touchStart", "touchPoints": [point]},
        )
    expect(page.locator("#matches .name").filter(has_text="animal-small.jpg")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_named_strokes_can_be_corrected_and_saved_for_training(page, tmp_path):
    page.get_by_role("link", name="Name parts").click()
    page.get_by_label("Model").select_option("face")
    for stroke in FACE:
        draw(page, stroke)
    expect(page.get_by_label("Part of stroke 4")).to_have_value("mouth")
    page.get_by_label("New part").fill("<b>monocle")
    page.keyboard.press("Enter")
    page.get_by_label("Part of stroke 2").select_option("<b>monocle")
    page.get_by_label("Category").fill("dandy")
    page.get_by_role("button", name="Add to training set").click()
    (drawing,) = sd.read_drawings(saved(page, "Save training set", tmp_path))
    assert (drawing.category, len(drawing.strokes)) == ("dandy", 4)
    assert drawing.parts[1::2] == ("<b>monocle", "mouth")
