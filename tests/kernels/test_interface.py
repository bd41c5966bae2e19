"""Both backends offer what `Kernels` declares, and refuse the same input in the same words."""

import doctest
import inspect

import numpy as np
import pytest

from sketchdet_native import kernels, numpy_backend
from sketchdet_native.backends import MODULES, Kernels, handles

HANDLES = {name: kind for name, kind in vars(handles).items() if inspect.getmodule(kind) is handles}
LINE = [[1, 1, 5, 5]]
BAD_CALLS = {
    "points: has the wrong shape": lambda **k: kernels.fit_lines(np.ones((4, 3)), **k),
    "points: holds NaN": lambda **k: kernels.RangeTree([[0, np.nan]], **k),
    "points: holds NaN or a number beyond": lambda **k: kernels.fit_lines([[0, 0], [2e6, 0]], **k),
    "box: has the wrong shape": lambda **k: kernels.RangeTree([[0, 0]], **k).query([0, 0, 1]),
    "box: holds NaN": lambda **k: kernels.RangeTree([[0, 0]], **k).query([0, 0, 1, np.inf]),
    "lines: has the wrong shape": lambda **k: kernels.DistanceTensor(LINE[0], (9, 9), **k),
    "lines: holds NaN": lambda **k: kernels.DistanceTensor(LINE, (9, 9), **k).line_costs([[np.nan] * 4]),
    "size or costs are out of range": lambda **k: kernels.DistanceTensor(LINE, (30000, 30000), **k),
    "out of range": lambda **k: kernels.DistanceTensor(LINE, (9, 9), orientations=361, **k),
    "rewards: has the wrong shape": lambda **k: kernels.best_path([1, 2, 3], **k),
    "rewards: has no column": lambda **k: kernels.best_path(np.ones((3, 0)), **k),
    "bend: holds NaN": lambda **k: kernels.best_path(np.ones((3, 3)), np.nan, **k),
}


def declared(protocol):
    return {name: member for name, member in vars(protocol).items() if not name.startswith("_")}


def arguments(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def test_a_backend_has_exactly_the_names_of_the_interface(core):
    public = getattr(core, "__all__", [name for name in dir(core) if not name.startswith("_")])
    assert set(public) == set(declared(Kernels)) | set(HANDLES)


def test_the_numpy_kernels_take_the_arguments_of_the_interface():
    owners = [(numpy_backend, Kernels)]
    owners += [(getattr(numpy_backend, name), handle) for name, handle in HANDLES.items()]
    for owner, protocol in owners:
        for name, member in declared(protocol).items():
            if inspect.isfunction(member):
                assert arguments(getattr(owner, name)) == arguments(member), name


@pytest.mark.parametrize("problem", BAD_CALLS)
def test_bad_input_gets_the_same_message(problem):
    messages = set()
    for backend in MODULES:
        with pytest.raises(ValueError, match=problem) as refusal:
            BAD_CALLS[problem](backend=backend)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_the_examples_in_the_help_of_the_public_kernels_are_true():
    failed, attempted = doctest.testmod(kernels)
    assert attempted > 0
    assert failed == 0
