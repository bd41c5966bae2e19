import io
import json
import socket
import stat
import sys

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.index import Index
from sketchdet_native.studio import create_app, default_index, listen
from tests.index.collection import ANIMALS, box, picture
from tests.pipeline.planted import is_refusal, sketchdet
from tests.sketch.figures import ANIMAL

QUERY = {"strokes": [ANIMAL.tolist()], "rotation": 15, "mirror": False}


@pytest.fixture(scope="module")
def client(studio_index):
    return create_app(studio_index).test_client()


@pytest.fixture(scope="module")
def answer(client):
    return client.post("/api/search", json=QUERY).json


def test_it_listens_on_loopback(studio_index):
    server = listen(create_app(studio_index))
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
    for path in ("/api/folder", f"/photos/{answer['matches'][0]['key']}/small"):
        assert client.get(path, headers=headers).status_code == status


@pytest.mark.parametrize(
    "path", ["/photos/00.jpg/full", "/photos/..%2Fprivate.jpg/full", "/static/../app.py"]
)
def test_no_request_names_a_file(client, path):
    assert client.get(path).status_code == 404


def test_a_link_out_of_the_folder_is_neither_searched_nor_shown(answer):
    assert "link.jpg" not in [match["name"] for match in answer["matches"]]
    assert ["leads out of the folder" in error for error in answer["errors"]] == [True]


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
        ("search", {**QUERY, "strokes": []}, "blank"),
        ("search", {**QUERY, "strokes": [[[1, "a"]]]}, "stroke 0"),
        ("search", {**QUERY, "rotation": None}, "rotation"),
        ("parts", [], "strokes"),
        ("ink/label", {"model": "../face", "strokes": []}, "no such built-in"),
        ("ink/label", {"model": [], "strokes": []}, "model"),
        ("ink/record", {"strokes": [[[0, 0]]], "labels": [], "category": "face"}, "0 names for 1"),
    ],
)
def test_a_bad_request_gets_its_cause(client, path, message, words):
    response = client.post(f"/api/{path}", json=message)
    assert response.status_code == 422
    assert words in response.json["error"]


def test_a_dropped_file_gives_strokes_or_a_message_with_its_name(client):
    def drop(content, name):
        return client.post("/api/sketch", data={"file": (io.BytesIO(content), name)}).json

    line = json.dumps({"drawing": [ANIMAL.T.tolist()]}).encode() + b"\n"
    opened = drop(line * 2, "two.NDJSON")
    assert opened["more"]
    assert np.allclose(box(np.concatenate(opened["strokes"])), box(ANIMAL), atol=5)
    assert drop(b"text", "my notes.png")["error"].startswith("my notes.png: not an image")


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


def test_an_ink_model_from_a_file_is_offered_first(studio_index, tmp_path):
    sd.InkModel.builtin("face").save(path := tmp_path / "mine.inkmodel")
    client = create_app(studio_index, [path]).test_client()
    name = client.get("/api/ink/models").json["names"][0]
    assert name == str(path)
    assert client.post("/api/ink/label", json={"model": name, "strokes": []}).json["category"] == "face"
