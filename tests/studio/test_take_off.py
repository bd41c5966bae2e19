"""The files that the page saves from a count or an inspection."""

import csv
import io
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from sketchdet_native.studio import create_app

NAMES = ["=HYPERLINK(A1)", "../../up", 'a,"b"\nc', "Küche </text>) Tj"]


@pytest.fixture(scope="module")
def client():
    return create_app().test_client()


def opened(client, name):
    Image.new("RGB", (2000, 1000), "white").save(file := io.BytesIO(), "PNG")
    upload = io.BytesIO(file.getvalue()), f"{name}.png"
    return client.post("/api/pictures", data={"file": upload}).json["pictures"][0]["key"]


def sheet(key, label, error=""):
    matches = [] if error else [{"label": label, "box": [100, 100, 116, 116]}]
    return {"picture": key, "matches": matches, "leftOut": [], "error": error}


def rows_of(response):
    return list(csv.reader(io.StringIO(response.data.decode("utf-8-sig"), newline="")))


def test_names_stay_text_in_every_file(client):
    keys = [opened(client, name) for name in NAMES[:2]] * 2
    take_off = {"labels": NAMES, "sheets": list(map(sheet, keys, NAMES))}
    head, first, *_ = rows_of(client.post("/api/count/table", json=take_off))
    assert head[1:5] == [f"'{NAMES[0]}", *NAMES[1:]]
    assert first[0] == f"'{NAMES[0]}.png"

    archive = ZipFile(io.BytesIO(client.post("/api/count/zip", json=take_off).data))
    assert len(set(archive.namelist())) == 4
    assert not [name for name in archive.namelist() if "/" in name or ".." in name]
    pdf = client.post("/api/count/pdf", json=take_off).data
    assert pdf.startswith(b"%PDF")
    assert b"HYPERLINK" not in pdf

    verdict = {"picture": keys[0], "verdict": "@fail", "anomaly": 1.234, "flaws": ["+extra"]}
    rows = rows_of(client.post("/api/inspect/table", json={"verdicts": [verdict]}))
    assert rows[1] == [f"'{NAMES[0]}.png", "'@fail", "1.23", "'+extra"]


def test_a_sheet_that_was_not_counted_has_no_count_and_no_page(client):
    sheets = [sheet(opened(client, "one"), "a"), sheet(opened(client, "two"), "a", "is damaged")]
    take_off = {"labels": ["a"], "sheets": sheets}
    assert rows_of(client.post("/api/count/table", json=take_off))[1:] == [
        ["one.png", "1", "1", ""],
        ["two.png", "", "", "is damaged"],
        ["total", "1", "1", ""],
    ]
    assert len(ZipFile(io.BytesIO(client.post("/api/count/zip", json=take_off).data)).namelist()) == 1


def test_a_frame_and_its_number_leave_a_small_symbol_whole(client):
    take_off = {"labels": ["a"], "sheets": [sheet(opened(client, "plan"), "a")]}
    archive = ZipFile(io.BytesIO(client.post("/api/count/zip", json=take_off).data))
    grey = np.array(Image.open(archive.open(archive.namelist()[0])).convert("L"))
    assert grey[100:116, 100:116].min() > 220
    assert grey[96:120, 96:120].min() < 150
