import pytest

from sketchdet_native.index import Index
from tests.index.collection import fill

MARKUP_NAME = "<img src=x onerror=alert(1)> & co.jpg"


@pytest.fixture(scope="session")
def markup_name():
    return MARKUP_NAME


@pytest.fixture(scope="session")
def studio_index(tmp_path_factory):
    """The large animal's photo is named like markup, and one link leads to a photo outside the folder."""
    home = tmp_path_factory.mktemp("studio")
    folder = fill(home / "photos", 9)
    (folder / "animal-large.jpg").rename(folder / MARKUP_NAME)
    (home / "private.jpg").write_bytes((folder / MARKUP_NAME).read_bytes())
    (folder / "link.jpg").symlink_to(home / "private.jpg")
    return Index.build(folder, home / "index")
