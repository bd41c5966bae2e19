"""Chooses between the C++ kernels and their NumPy restatement. `Kernels` is the interface of both."""

import os
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import cast

from ..errors import OptionError
from .interface import Kernels

__all__ = ["MODULES", "Kernels", "available_cores", "load_backend", "thread_count"]

MODULES = {"native": "._core", "python": "..numpy_backend"}
MOST_THREADS = 256  # The most that a user may ask for.
MOST_DEFAULT_THREADS = 8  # The most that are used unasked. One photo has too little work for more.


def load_backend(name: str) -> Kernels:
    if not isinstance(name, str) or name not in MODULES:
        raise OptionError(f"backend: expected 'native' or 'python', got {name!r}")
    return _imported(name)


@cache
def _imported(name: str) -> Kernels:
    try:
        return cast(Kernels, import_module(MODULES[name], __package__))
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
    """Checks the number of threads asked for. For None, gives one for each core that may be used, up to 8."""
    if threads is None:
        return min(available_cores(), MOST_DEFAULT_THREADS)
    if isinstance(threads, bool) or not isinstance(threads, Integral) or not 1 <= threads <= MOST_THREADS:
        raise OptionError(f"threads: expected a whole number from 1 to {MOST_THREADS}, got {threads!r}")
    return int(threads)
