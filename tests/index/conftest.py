import pytest

import sketchdet_native as sd
from sketchdet_native.index import Index
from tests.index.collection import fill
from tests.sketch.figures import ANIMAL


@pytest.fixture(scope="session")
def animal():
    return sd.Sketch.from_strokes([ANIMAL])


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    """Of 65 photos. No test changes it."""
    home = tmp_path_factory.mktemp("collection")
    return Index.build(fill(home / "photos", 60), home / "photos.index")


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Eight photos in photos/, below the working folder."""
    monkeypatch.chdir(tmp_path)
    return fill(tmp_path / "photos", 3)
