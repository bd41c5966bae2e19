"""Counting on the page, in Chromium."""

import json
import re
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from tests.detection.crowds import GREEN, RED, box_at, fishes, grid, peas, which
from tests.pipeline.planted import save
from tests.sketch.figures import BRACKET, filled, painted, turned
from tests.studio.browsing import choose, click, drag, expect, go_to, point_at, rows_of, saved

OLIVE = (110, 140, 50)
CENTRES = grid(8, 6, 45)
FALSE, MISSED = [3, 12, 29, 41], [6, 9, 18, 27, 36, 44]
FORMULA = "=1+1 <b>&"


def show(page, *paths):
    go_to(page, "Count")
    choose(page, *paths)
    expect(page.locator("#count-view .picture-name")).to_have_text(paths[-1].name)


def crowd(centres):
    """The user wants the green and the red peas, and not the olive ones, which look more like the green."""
    colours = [OLIVE if k in FALSE else RED if k in MISSED else GREEN for k in range(len(centres))]
    return peas(centres, colours=colours, shape=(320, 410))


def test_two_clicks_mend_the_count_of_a_crowd_and_the_saved_detector_has_learned_them(page, tmp_path):
    count, wanted = page.locator("#counts .here"), [k for k in range(len(CENTRES)) if k not in FALSE]
    show(page, save(tmp_path / "peas.png", crowd(CENTRES)))
    page.get_by_label("Things of this kind").check()
    drag(page, box_at(CENTRES[0]))
    expect(count).to_have_text(str(first := len(CENTRES) - len(MISSED)))
    point_at(page, CENTRES[FALSE[0]])
    expect(count).to_have_text(str(first - len(FALSE)))
    point_at(page, CENTRES[MISSED[0]])
    expect(count).to_have_text(str(len(wanted)))
    places = page.locator(".numbers text").evaluate_all(
        "texts => texts.map(text => [text.textContent, text.getAttribute('x'), text.getAttribute('y')])"
    )
    numbers, places = np.hsplit(np.array(places, float), [1])
    assert numbers.ravel().tolist() == list(range(1, len(wanted) + 1))
    assert np.allclose(places, CENTRES[wanted] - (0, 10), atol=6)  # Above each pea, row by row.

    elsewhere = grid(8, 6, 45, seed=1)
    detector = sd.Detector.load(saved(page, "Detector", tmp_path))
    assert which(detector.detect(save(tmp_path / "other.png", crowd(elsewhere))), elsewhere) == wanted

    for button, number in (("Undo", first - len(FALSE)), ("Undo", first), ("Redo", first - len(FALSE))):
        click(page, button)
        expect(count).to_have_text(str(number))
    page.reload()
    expect(count).to_have_text(str(first - len(FALSE)))


def test_a_click_counts_before_the_server_answers(page, tmp_path):
    show(page, save(tmp_path / "peas.png", peas(centres := grid(6, 4, 45))))
    drag(page, box_at(centres[0], 13))
    expect(page.locator("#counts .here")).to_have_text("24")
    page.evaluate("() => { window.fetch = () => new Promise(() => {}) }")
    page.locator("#found").get_by_role("button", name="Reject").first.click()
    expect(page.locator("#counts .here")).to_have_text("23")


def test_the_other_way_of_finding_is_offered_where_it_fits_better(page, tmp_path):
    centres = grid(6, 4, 45)
    radii = [10, *np.random.default_rng(0).choice([7, 7.5, 13, 14], len(centres) - 1)]
    show(page, save(tmp_path / "peas.png", peas(centres, radii)))
    drag(page, box_at(centres[0]))
    expect(page.locator("#offer")).to_contain_text("“Things of this kind” finds 24")
    click(page, "Switch")
    expect(page.locator("#counts .here")).to_have_text("24")
    expect(page.locator("#offer")).to_be_hidden()


def test_a_take_off_has_the_counts_by_sheet_and_label_and_the_marked_up_sheets(page, tmp_path):
    def sheet(name, fish_places, pea_places):
        pixels = fishes(*fish_places, shape=(300, 400))
        pixels[:, 250:] = peas(np.array(pea_places), shape=(300, 400))[:, 250:]
        return save(tmp_path / name, pixels)

    first = sheet("=first.png", [(60, 60), (160, 70, 50), (70, 220, 170)], [(300, 60), (340, 200)])
    second = sheet("second.png", [(120, 150, 90)], [(290, 50), (350, 120), (300, 240)])
    show(page, second, first)
    drag(page, box_at((60, 60), (26, 17)))
    drag(page, box_at((300, 60), 15))  # A second drag teaches a second label.
    expect(page.locator("#counts .here")).to_have_text(["3", "2"])
    page.get_by_label("Name of label 1").fill(FORMULA)
    page.keyboard.press("Enter")
    page.get_by_label("Leave out").check()
    drag(page, (20, 180, 130, 270))
    expect(page.locator("#counts .here")).to_have_text(["2", "2"])
    page.get_by_role("button", name="Count in all").click()
    expect(page.locator("#searched")).to_have_text(
        "All 16"
    )  # The folder's too, but for the link that leads out.

    head, *rows, total = rows_of(saved(page, "CSV", tmp_path))
    assert head == ["sheet", f"'{FORMULA}", "object 2", "total", "error"]
    assert rows[:2] == [["second.png", "1", "3", "4", ""], ["'=first.png", "2", "2", "4", ""]]
    assert total[1:4] == [str(sum(int(row[k]) for row in rows)) for k in (1, 2, 3)]

    coco = json.loads(saved(page, "COCO", tmp_path).read_text())
    assert [category["name"] for category in coco["categories"]] == [FORMULA, "object 2"]
    assert len(coco["annotations"]) == int(total[3])
    assert all(len(annotation["segmentation"][0]) > 8 for annotation in coco["annotations"])

    with ZipFile(saved(page, "Pictures", tmp_path)) as archive:
        assert [bool(re.fullmatch(r"[\w-]+\.jpg", name)) for name in archive.namelist()] == [True] * 16
        marked = np.array(Image.open(archive.open(archive.namelist()[1])), int)
    zoom, is_pink = marked.shape[1] / 400, abs(marked - (224, 33, 138)).max(axis=2) < 40
    for centre, is_framed in (((60, 60), True), ((160, 70), True), ((70, 220), False)):
        x0, y0, x1, y1 = (round(side * zoom) for side in box_at(centre, 35))
        assert is_pink[y0:y1, x0:x1].any() == is_framed
    assert len(pytest.importorskip("pypdfium2").PdfDocument(saved(page, "PDF", tmp_path))) == 16


def test_painting_over_an_example_takes_those_edges_out(page, tmp_path):
    part = turned(0.45 * (BRACKET - 150), 0, (0, 0)) + 110
    show(
        page,
        save(tmp_path / "tray.png", np.array(painted(filled([part], 240), (30, 40, 150), (235, 225, 200)))),
    )
    drag(page, [*part.min(axis=0) - 12, *part.max(axis=0) + 12])
    page.locator("#count-view").get_by_label("Ignore").check()
    # The stage is drawn again whenever an answer arrives, so each look at it is a single step.
    length = "document.querySelector('.stage .traced[stroke=\"#ffd23f\"]')?.getTotalLength()"
    whole = page.wait_for_function(f"() => {length}").json_value()
    drag(page, [*part[0], *part[1]])
    page.wait_for_function(f"most => {length} > 0 && {length} < most", arg=0.95 * whole)
