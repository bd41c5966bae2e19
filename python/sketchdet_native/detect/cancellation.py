"""Ends a search early: at a deadline, or on a worker thread once nobody waits for its result."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..backends import Kernels


class CancelledError(Exception):
    """Ends a worker thread's search after `cancel_when`'s event was set."""


class _Limits(threading.local):
    cancelled: threading.Event | None = None
    deadline: float | None = None  # By `time.monotonic`.


_limits = _Limits()


def cancel_when(event: threading.Event) -> None:
    """From now on, the calling thread's searches end soon after `event` is set.

    Ctrl-C reaches only the main thread, so this is how it stops the workers.
    """
    _limits.cancelled = event


@contextmanager
def time_limit(seconds: float | None, kernels: Kernels) -> Iterator[None]:
    """Within this context, the calling thread's searches raise `TimeoutError` once `seconds` have passed.

    The kernels check the limit between their tasks, and the stages at each `checkpoint`.
    """
    if seconds is None:
        yield
        return
    _limits.deadline = time.monotonic() + seconds
    try:
        kernels.set_time_limit(seconds)
        yield
    finally:
        _limits.deadline = None
        kernels.set_time_limit(None)


def checkpoint() -> None:
    """Raises if the search should end. The stages call it every few milliseconds."""
    if _limits.cancelled and _limits.cancelled.is_set():
        raise CancelledError
    if _limits.deadline is not None and time.monotonic() > _limits.deadline:
        raise TimeoutError("timeout: the search did not finish in time")
