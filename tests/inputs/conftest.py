import pytest

from sketchdet_native.io.vector import read_drawings


@pytest.fixture
def read_text(tmp_path):
    """Write text to a file with some extension, and read its only drawing."""

    def read(text, suffix, encoding="utf-8"):
        path = tmp_path / f"drawing{suffix}"
        path.write_text(text, encoding)
        (drawing,) = read_drawings(path)
        return drawing

    return read
