"""Setting up an inspection on the page, in Chromium."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from sketchdet_native.studio.samples.scenes import plates
from tests.pipeline.planted import records, save, sketchdet
from tests.studio.browsing import choose, drag, expect, rows_of, saved, settle

FLAWED = {"plate-06.png", "plate-08.png", "plate-09.png", "plate-11.png"}


def test_an_inspection_orders_the_pictures_and_its_detector_agrees_on_the_command_line(
    page, address_without_folder, tmp_path
):
    def failing():
        """By the page's table, which `detect --check` must repeat."""
        settle(page)
        _, *rows = rows_of(saved(page, "Save CSV", tmp_path))
        verdicts = {name: verdict for name, verdict, *_ in rows}
        result = sketchdet("detect", saved(page, "Save detector", tmp_path), folder, "--check", "--json")
        assert {Path(line["image"]).name: line["verdict"] for line in records(result.stdout)} == verdicts
        failed = {name for name, verdict in verdicts.items() if verdict != "pass"}
        assert set(names.all_inner_texts()[: len(failed)]) == failed
        expect(page.locator("#summary")).to_have_text(f"{len(failed)} fail, {12 - len(failed)} pass")
        return failed, [float(row[2]) for row in rows]

    scenes, folder, names = (
        plates(np.random.default_rng(1)),
        tmp_path / "plates",
        page.locator("#judged .name"),
    )
    paths = [save(folder / name.replace(".jpg", ".png"), pixels) for name, pixels in scenes.pictures.items()]
    page.goto(f"{address_without_folder}#inspect")
    expect(page.locator("#inspect-view .advice")).to_contain_text("Open pictures")
    choose(page, *paths[1:], paths[0])
    expect(page.locator("#inspect-view .picture-name")).to_have_text(paths[0].name)
    drag(page, scenes.boxes[0][1])
    for path in paths[1:5]:
        page.get_by_label(f"{path.name} is good").check()
    page.get_by_role("button", name="Inspect all").click()
    failed, anomalies = failing()
    assert failed == FLAWED
    assert anomalies == sorted(anomalies, reverse=True)

    # The worst picture is opened, and its heat map is red somewhere. The plates themselves are not.
    expect(page.locator("#verdict")).to_contain_text("Fail")
    heat = page.request.get(
        address_without_folder + page.locator(".stage image[href]").get_attribute("href")[1:]
    )
    red, green, _ = np.array(Image.open(io.BytesIO(heat.body())), int).T
    assert (red - green > 120).sum() > 50

    page.get_by_label("Tolerance").fill(f"{round(10 * (anomalies[2] + anomalies[3])) / 20:g}")
    assert len(failing()[0]) == 3
