import numpy as np
import pytest

from sketchdet_native.backends import MODULES, load_backend


@pytest.fixture(params=list(MODULES))
def backend(request):
    return request.param


@pytest.fixture
def core(backend):
    return load_backend(backend)


@pytest.fixture
def rngs():
    """A seeded generator for each example of a property."""
    return [np.random.default_rng(seed) for seed in range(25)]
