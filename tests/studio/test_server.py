import http.client
import io
import json
import re
import socket
import stat
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from flask import Response
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.index import Index
from sketchdet_native.studio import create_app, default_index, listen
from sketchdet_native.studio.messages import for_the_page
from sketchdet_native.studio.pictures import Pictures
from tests.index.collection import ANIMALS, box, picture
from tests.pipeline.planted import is_refusal, sketchdet
from tests.sketch.figures import ANIMAL

QUERY = {"strokes": [ANIMAL.tolist()], "rotation": 15, "mirror": False, "detector": None}
QUERY |= {"like": [], "unlike": [], "top": 12, "quick": False}
LESSON = {"examples": [], "rigid": True, "rotation": 180, "scale": 1, "mirror": False, "marks": []}
INSPECTION = {"good": [], "tolerance": 1, "rotation": 0, "scale": 1, "mirror": False, "expect": None}


@pytest.fixture(scope="module")
def client(studio_index):
    return create_app(studio_index).test_client()


@pytest.fixture(scope="module")
def answer(client):
    return client.post("/api/search", json=QUERY).json


def test_it_listens_on_loopback(studio_index):
    server = listen(create_app(studio_index), 0)
    try:
        assert server.getsockname()[0] == "127.0.0.1"
    finally:
        server.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "elsewhere.test"}, 400),
        ({"Host": "localhost.elsewhere.test", "Origin": "http://localhost.elsewhere.test"}, 400),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, answer, headers, status):
    for path in ("/api/studio", f"/photos/{answer['matches'][0]['key']}/small"):
        assert client.get(path, headers=headers).status_code == status


def test_every_route_has_the_guards(client):
    for rule in client.application.url_map.iter_rules():
        path = re.sub("<[^>]*>", "small", re.sub("<int:[^>]*>", "1", rule.rule))
        for method in rule.methods & {"GET", "POST"}:
            assert (
                client.open(path, method=method, headers={"Origin": "http://elsewhere.test"}).status_code
                == 403
            )
            assert client.open(path, method=method, headers={"Host": "elsewhere.test"}).status_code == 400
            if method == "POST":  # A form on another site could send this without asking first.
                assert client.post(path, data="{}", content_type="text/plain").status_code in (400, 415)
                assert client.post(path, json={}).status_code in (400, 422)


def test_a_path_is_not_taken_for_a_key(client, studio_index):
    path = str(studio_index.folder / "00.jpg")
    example = {"picture": path, "box": [0, 0, 99, 99], "ignore": []}
    sheet = {"picture": path, "matches": [], "leftOut": [], "error": ""}
    for route, message in (
        ("search", {**QUERY, "like": [path]}),
        ("edges", example),
        ("inspect/judge", {**INSPECTION, "example": example, "picture": path}),
        ("inspect/table", {"verdicts": [{"picture": path}]}),
        ("ink/trace", {"picture": path}),
        *((f"count/{kind}", {"labels": [], "sheets": [sheet]}) for kind in ("table", "pdf", "zip")),
    ):
        assert "no longer open" in client.post(f"/api/{route}", json=message).json["error"]


@pytest.mark.parametrize(
    "path",
    [
        "/photos/00.jpg/full",
        "/photos/..%2Fprivate.jpg/full",
        "/static/../app.py",
        "/heat/none/0/00.jpg/full",
        "/api/samples/..",
    ],
)
def test_no_request_names_a_file(client, path):
    assert client.get(path).status_code == 404


def test_a_link_out_of_the_folder_is_neither_searched_nor_shown(studio_index, client, answer):
    assert "link.jpg" not in [match["name"] for match in answer["matches"]]
    assert ["leads out of the folder" in error for error in answer["errors"]] == [True]
    assert "link.jpg" not in [each["name"] for each in client.get("/api/pictures").json["pictures"]]
    key = Pictures(studio_index).key(studio_index.folder, str(studio_index.folder / "link.jpg"))
    for path in (
        f"/api/pictures/{key}",
        *(f"/photos/{key}/{kind}?x1=9&y1=9" for kind in ("small", "full", "crop")),
    ):
        assert client.get(path).status_code == 422
    sheets = {"labels": [], "sheets": [{"picture": key, "matches": [], "leftOut": [], "error": ""}]}
    for route, message in (("count/pdf", sheets), ("count/zip", sheets), ("ink/trace", {"picture": key})):
        assert "leads out of the folder" in client.post(f"/api/{route}", json=message).json["error"]


def test_a_large_turned_photo_is_served_upright_and_outlined_in_its_own_pixels(tmp_path):
    outline, exif = ANIMALS["animal-large.jpg"], Image.Exif()
    exif[0x0112] = 6
    (tmp_path / "photos").mkdir()
    large = Image.fromarray(picture(outline)).resize((1920, 1440))
    large.rotate(90, expand=True).save(tmp_path / "photos/large.jpg", exif=exif)
    client = create_app(Index.build(tmp_path / "photos", tmp_path / "index")).test_client()
    (match,) = client.post("/api/search", json=QUERY).json["matches"]
    found = match["record"]["detections"][0]
    assert np.allclose(found["box"], box(outline * 6), atol=40)
    assert np.allclose(box(np.concatenate(found["contours"])), box(outline * 6), atol=40)
    shown = Image.open(io.BytesIO(client.get(f"/photos/{match['key']}/full").data))
    assert shown.size == (match["record"]["width"], match["record"]["height"]) == (1920, 1440)
    assert not shown.getexif()


@pytest.mark.parametrize(
    ("path", "message", "words"),
    [
        ("search", {**QUERY, "strokes": []}, "The drawing is blank"),
        ("search", {**QUERY, "strokes": [[[1, "a"]]]}, "stroke 0"),
        ("search", {**QUERY, "rotation": None}, "rotation"),
        ("search", {**QUERY, "top": 10**6}, "limit"),
        ("parts", [], "The drawing is missing"),
        ("count/detector", {**LESSON, "scale": 0}, "scale"),
        ("count/detector", {**LESSON, "examples": [{}]}, "label"),
        ("count/detector", {**LESSON, "marks": [{"picture": "", "label": "", "box": [1]}]}, "The box is not"),
        ("count/pdf", {"labels": [], "sheets": []}, "No picture has been counted"),
        ("count/table", {"labels": [1], "sheets": []}, "labels"),
        ("inspect/detector", {**INSPECTION, "good": [1]}, "good"),
        ("count/annotations", {"labels": [], "records": [{}]}, "The annotations"),
        ("ink/train", {"category": "kite", "records": []}, "The training set: training needs at least 3"),
        ("ink/model", {"category": "kite"}, "press Train"),
        ("ink/label", {"model": "parts:../face", "strokes": []}, "no such built-in"),
        ("ink/label", {"model": [], "strokes": []}, "model"),
        ("ink/record", {"strokes": [[[0, 0]]], "labels": [], "category": "face"}, "0 names for 1"),
    ],
)
def test_a_bad_request_gets_its_cause(client, path, message, words):
    response = client.post(f"/api/{path}", json=message)
    assert response.status_code == 422
    assert words in response.json["error"]


def with_each_number_as(value, message):
    if isinstance(message, dict | list):
        for key in list(message) if isinstance(message, dict) else range(min(len(message), 2)):
            for changed in with_each_number_as(value, message[key]):
                twin = message.copy()
                twin[key] = changed
                yield twin
    elif isinstance(message, int | float) and not isinstance(message, bool):
        yield value


@pytest.mark.parametrize(
    "value", [1e300, -1e300, 10**400, float("nan"), 1e14, 1e-300], ids=lambda v: f"{v!s:.6}"
)
def test_no_number_crashes_a_request(client, answer, value):
    key = answer["matches"][0]["key"]
    brush = {"points": [[9, 9], [20, 9]], "width": 5}
    example = {"label": "a", "picture": key, "box": [30, 10, 300, 230], "ignore": [brush]}
    mark = {"label": "a", "picture": key, "box": [30, 10, 300, 230], "isRight": True}
    lesson = {**LESSON, "examples": [example], "rotation": 0, "picture": key, "marks": [mark]}
    sheets = {
        "labels": ["a"],
        "sheets": [{"picture": key, "matches": [mark], "leftOut": [mark], "error": ""}],
    }
    for route, message in (
        ("count/find", {**lesson, "isShown": True, "wantsOutlines": False}),
        ("count/zip", sheets),
        ("inspect/judge", {**INSPECTION, "example": {**example, "ignore": []}, "picture": key, "expect": 1}),
        ("search", {**QUERY, "top": 1, "quick": True}),
    ):
        assert client.post(f"/api/{route}", json=message).status_code == 200
        for changed in with_each_number_as(value, message):
            assert client.post(f"/api/{route}", json=changed).status_code in (200, 422), changed


def test_the_server_refuses_a_body_that_the_app_would_before_it_stores_it():
    app = create_app()
    app.config["MAX_CONTENT_LENGTH"] = 1000
    app.wsgi_app = lambda *call: Response("the body reached the app")(*call)
    server = listen(app, 0)
    threading.Thread(target=server.run, daemon=True).start()
    connection = http.client.HTTPConnection(*server.getsockname(), timeout=60)
    try:
        connection.request("POST", "/api/pictures", bytes(1001))
        assert connection.getresponse().status == 413
    finally:
        connection.close()
        server.close()


def drop(client, content, name, route="open"):
    return client.post(f"/api/{route}", data={"file": (io.BytesIO(content), name)}).json


def test_a_dropped_file_gives_strokes_or_a_message_with_its_name(client):
    line = json.dumps({"drawing": [ANIMAL.T.tolist()]}).encode() + b"\n"
    opened = drop(client, line * 2, "two.NDJSON")
    assert opened["more"]
    extent = np.ptp(np.concatenate(opened["strokes"]), axis=0)
    assert np.allclose(extent, np.ptp(ANIMAL, axis=0) / np.hypot(*np.ptp(ANIMAL, axis=0)), atol=0.02)
    assert drop(client, b"text", "my notes.png")["error"].startswith("my notes.png: not an image")


def test_a_dropped_detector_or_photo_searches(client, tmp_path):
    sd.Detector({"pet": sd.Sketch.from_strokes([ANIMAL])}, size=(60, 90)).save(
        path := tmp_path / "pet.sketchdet"
    )
    key = drop(client, path.read_bytes(), path.name)["detector"]
    best = client.post("/api/search", json={**QUERY, "detector": key}).json["matches"][0]
    assert (best["name"], best["record"]["detections"][0]["label"]) == ("animal-small.jpg", "pet")

    key = drop(client, (Path(__file__).parents[2] / "examples/lake.jpg").read_bytes(), "lake.jpg")["photo"]
    assert client.get(f"/photos/{key}/small").mimetype == "image/jpeg"
    assert (
        len(
            client.post("/api/search", json={**QUERY, "strokes": None, "like": [key], "top": 3}).json[
                "matches"
            ]
        )
        > 1
    )


def test_pdf_sheets_open_page_by_page_from_the_folder_or_dropped(tmp_path):
    pytest.importorskip("pypdfium2")
    (tmp_path / "sheets").mkdir()
    first, second = Image.new("RGB", (300, 200), "white"), Image.new("RGB", (200, 400), "white")
    first.save(path := tmp_path / "sheets/plan.pdf", save_all=True, append_images=[second])
    client = create_app(Index.build(path.parent, tmp_path / "index")).test_client()
    for answer in (client.get("/api/pictures").json, drop(client, path.read_bytes(), "plan.pdf", "pictures")):
        assert [each["name"] for each in answer["pictures"]] == ["plan.pdf, page 1", "plan.pdf, page 2"]
        assert client.get(f"/api/pictures/{answer['pictures'][1]['key']}").json == {
            "width": 200,
            "height": 400,
        }


def test_advice_for_programmers_does_not_reach_the_page():
    error = sd.InputError("sketch: is a photo; use Sketch.from_example, or filled=True; or draw it")
    assert for_the_page(error) == "The drawing is a photo; or draw it"


@pytest.mark.skipif(sys.platform != "linux", reason="the cache is moved by an XDG variable")
def test_each_folder_has_a_private_index_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert default_index("a") == default_index("./a/") != default_index("b")
    assert stat.S_IMODE(default_index("a").parent.stat().st_mode) == 0o700


def test_the_command_names_a_port_that_is_taken(studio_index):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = sketchdet("studio", studio_index.folder, "--index", studio_index.path, "--port", port)
    assert is_refusal(result, 1, f"port {port}")


def test_an_ink_model_from_a_file_is_offered_first_and_needs_no_folder(tmp_path):
    sd.InkModel.builtin("face").save(path := tmp_path / "mine.inkmodel")
    client = create_app(None, [path]).test_client()
    assert client.get("/api/ink/models").json["parts"][0] == {"model": str(path), "name": "mine.inkmodel"}
    assert (
        "mouth" in client.post("/api/ink/label", json={"model": f"parts:{path}", "strokes": []}).json["parts"]
    )
    assert "without a folder" in client.post("/api/search", json=QUERY).json["error"]
