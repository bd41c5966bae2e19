"""What a user does on the page, for the tests that drive it in Chromium."""

import csv

import pytest

from tests.sketch.figures import dense

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)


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
        page.get_by_role("button", name=button, exact=True).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def settle(page):
    expect(page.locator("main:visible")).to_have_attribute("aria-busy", "false")


def choose(page, *paths):
    page.locator("main:visible input[type=file]").set_input_files(paths)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go_to(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.locator(f"#{view.lower()}-view")).to_be_visible()
    settle(page)


def _on_stage(page, point):
    to_screen = """(stage, [x, y]) => {
        const at = new DOMPoint(x, y).matrixTransform(stage.getScreenCTM());
        return [at.x, at.y] }"""
    return page.locator("main:visible .stage > svg").evaluate(to_screen, list(map(float, point)))


def drag(page, box):
    """From corner to corner, in the pixels of the picture."""
    page.mouse.move(*_on_stage(page, box[:2]))
    page.mouse.down()
    page.mouse.move(*_on_stage(page, box[2:]), steps=3)
    page.mouse.up()
    settle(page)


def point_at(page, point):
    page.mouse.click(*_on_stage(page, point))
    settle(page)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
