import shutil
from pathlib import Path

import pytest

import sketchdet_native as sd
from tests.pipeline.planted import blank, photo, save
from tests.sketch.figures import ANIMAL, BRACKET, filled, painted


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    save(folder / "animal.png", painted(filled([ANIMAL])))
    save(folder / "bracket.png", painted(filled([BRACKET])))
    save(folder / "blank.png", blank())
    save(folder / "corner.png", photo(1, BRACKET))
    for number in range(6):
        save(folder / "photos" / f"{number}.jpg", photo(number))
    return folder


@pytest.fixture(autouse=True)
def here(originals, tmp_path, monkeypatch):
    """Each test runs in a folder of its own, with two sketches, a few pictures and photos/0.jpg to 5.jpg."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path()


@pytest.fixture(scope="session")
def detector(originals):
    return sd.Detector(originals / "animal.png", threads=2)
