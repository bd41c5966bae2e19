"""The page's reading of ink, in Chromium."""

import json
from xml.etree import ElementTree

import numpy as np

import sketchdet_native as sd
from sketchdet_native.studio.samples.scenes import flowchart
from tests.pipeline.planted import save
from tests.sketch.figures import arc
from tests.studio.browsing import choose, click, draw, expect, go_to, saved, settle

FACE = [arc(150, 150, 120), arc(110, 115, 12), arc(190, 115, 12), arc(150, 170, 60, 45, 20, 160)]


def test_a_photo_becomes_a_file_for_drawio_and_one_for_excalidraw(page, tmp_path):
    """The flowchart has three boxes, a diamond and two circles, which six arrows join."""
    (pixels,) = flowchart(np.random.default_rng(1)).pictures.values()
    go_to(page, "Ink")
    choose(page, save(tmp_path / "whiteboard.jpg", pixels))
    expect(page.locator("#tidy svg")).to_be_visible()

    cells = list(ElementTree.parse(saved(page, "draw.io", tmp_path)).iter("mxCell"))
    styles = {cell.get("id"): cell.get("style") for cell in cells}
    joined = [(cell.get("source"), cell.get("target")) for cell in cells if cell.get("edge")]
    (diamond,) = (name for name, style in styles.items() if style and "rhombus" in style)
    assert len(joined) == len({end for ends in joined for end in ends} & styles.keys()) == 6
    assert [sum(ends[k] == diamond for ends in joined) for k in (0, 1)] == [1, 1]

    elements = json.loads(saved(page, "Excalidraw", tmp_path).read_text())["elements"]
    kinds = [element["type"] for element in elements]
    assert [kinds.count(kind) for kind in ("rectangle", "diamond", "ellipse", "arrow")] == [3, 1, 2, 6]


def test_the_menu_has_plain_names_that_all_differ(page):
    go_to(page, "Ink")
    names = page.locator("#model option").all_text_contents()
    assert "alarm clock" in names
    assert not [name for name in names if "/" in name or "_" in name or names.count(name) > 1]


def test_a_page_of_ink_is_read_as_it_is_drawn(page):
    go_to(page, "Ink")
    page.get_by_label("Read as").select_option("page:diagram")
    draw(page, np.array([(30, 40), (130, 41), (131, 100), (29, 99), (30, 42)]))
    draw(page, np.array([(210, 150), (270, 200), (211, 250), (150, 201), (209, 151)]))
    expect(page.locator("#objects span")).to_have_count(2)
    assert set(page.locator("#objects span").all_inner_texts()) == {"box", "diamond"}


def test_a_new_category_is_named_kept_reopened_and_trained(page, tmp_path):
    go_to(page, "Ink")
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
