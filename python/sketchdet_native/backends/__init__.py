"""Chooses between the C++ kernels and their NumPy restatement, which have one interface: `_core.pyi`."""

import os
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import Any, TypeAlias

from ..errors import OptionError

Kernels: TypeAlias = Any  # A module, which a type cannot describe; a test compares the two.
MODULES = {"native": "._core", "python": "..numpy_backend"}
MOST_THREADS = 256
MOST_DEFAULT_THREADS = 8  # One photo has too little work for more.


def load_backend(name: str) -> Kernels:
    if not isinstance(name, str) or name not in MODULES:
        raise OptionError(f"backend: expected 'native' or 'python', got {name!r}")
    return _imported(name)


@cache
def _imported(name: str) -> Kernels:
    try:
        return import_module(MODULES[name], __package__)
    except ModuleNotFoundError as error:
        if error.name != f"{__package__}._core":
            raise
        raise OptionError(
            "backend: this install has no C++ extension; reinstall with a compiler, "
            "or ask for the slower NumPy kernels with backend='python' (--backend python)"
        ) from None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    """`threads`, checked, or for None the cores that this process may use."""
    if threads is None:
        return min(available_cores(), MOST_DEFAULT_THREADS)
    if isinstance(threads, bool) or not isinstance(threads, Integral) or not 1 <= threads <= MOST_THREADS:
        raise OptionError(f"threads: expected a whole number from 1 to {MOST_THREADS}, got {threads!r}")
    return int(threads)
