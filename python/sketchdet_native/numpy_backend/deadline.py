"""The time by which a thread's kernels must end."""

import math
import threading
import time

_thread = threading.local()


def set_time_limit(seconds: float | None, /) -> None:
    _thread.deadline = math.inf if seconds is None else time.monotonic() + seconds


def checkpoint() -> None:
    if time.monotonic() > getattr(_thread, "deadline", math.inf):
        raise TimeoutError("timeout: the search did not finish in time")
