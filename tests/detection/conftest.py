from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def lake():
    return np.asarray(Image.open(EXAMPLES / "lake.jpg"))


@pytest.fixture(scope="session")
def swans():
    return sd.Detector(EXAMPLES / "swan.svg")
