"""The page's search by drawing, in Chromium."""

import re

import cv2
import numpy as np

import sketchdet_native as sd
from tests.index.collection import ANIMALS, box
from tests.pipeline.planted import records
from tests.sketch.figures import ANIMAL
from tests.studio.browsing import click, draw, expect, go_to, on_pad, saved, settle


def test_a_drawn_shape_finds_its_photos_and_all_can_be_saved(page, markup_name, tmp_path):
    go_to(page, "Search")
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
    go_to(page, "Search")

    def animals_among_the_first_four():
        settle(page)
        return sum(not name[0].isdigit() for name in page.locator("#matches .name").all_inner_texts()[:4])

    draw(page, cv2.convexHull(np.float32(ANIMAL))[:, 0])
    before = animals_among_the_first_four()
    animal = page.locator("#matches li").filter(has_text=re.compile("animal|mirrored")).first
    animal.get_by_role("button", name="Right").click()
    assert animals_among_the_first_four() >= before + 2
    page.reload()
    expect(page.locator("#matches .name").first).to_be_visible()
    assert animals_among_the_first_four() >= before + 2
    click(page, "Load more")
    expect(page.locator("#matches .name").nth(12)).to_be_attached()


def test_the_eraser_takes_a_stroke_and_undo_and_redo_follow(page):
    go_to(page, "Search")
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
    go_to(page, "Search")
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


def test_results_say_how_sure_they_are_and_when_none_convinces(page):
    go_to(page, "Search")
    draw(page, ANIMAL)
    settle(page)
    words = page.locator("#matches .flag").all_inner_texts()
    assert (words[0], words[-1]) == ("likely", "doubtful")
    expect(page.locator("#search-view h2")).to_have_text("Best matches")

    click(page, "Clear")
    angles = np.arange(11) * np.pi / 5
    star = 150 + np.c_[np.sin(angles), -np.cos(angles)] * np.resize([120, 45], 11)[:, None]
    draw(page, star)
    settle(page)
    expect(page.locator("#search-view h2")).to_have_text("No convincing match")
