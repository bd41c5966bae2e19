"""The first screen and its samples, in Chromium."""

import pytest

from tests.studio.browsing import expect, settle

# What shows that a sample has run, and the controls that must be in view without scrolling.
VIEWS = {
    "Count": ("#counts .here", ["26", "21"], "#kind, #counts, #count-all, #save-table, .undo"),
    "Inspect": ("#summary", ["4 fail, 8 pass"], "#tolerance, #save-inspection, #save-verdicts, #summary"),
    "Search": ("[data-sureness=likely] .name", None, ".pad, .clear, #matches li:first-child"),
    "Ink": ("#ink-view .status", ["12 objects"], ".pad, .open, #model, #save-drawio, #save-objects"),
}


@pytest.mark.parametrize("view", VIEWS)
def test_one_click_runs_a_sample_whose_controls_are_in_view_on_a_laptop_and_a_phone(
    page, address_without_folder, view
):
    result, texts, controls = VIEWS[view]
    page.goto(address_without_folder)
    page.get_by_role("link", name=f"Try the sample of {view}").click()
    expect(page.locator(result)).to_contain_text(texts or ["fish"] * 5)
    settle(page)
    for width, height in ((1366, 768), (390, 750)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for selector in controls.split(", "):
            expect(page.locator(f"main:visible {selector}")).to_be_in_viewport(ratio=1)
