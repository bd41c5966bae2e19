"""Timers, and the connection to the process that runs the competing methods."""

import pickle
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sketchdet_native as sd


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """The wall-clock seconds of a call, and its result."""
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def cpu_seconds(call: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """The CPU seconds of a call on one thread. Other programs disturb these less than wall-clock time."""
    start = time.process_time()
    call(*arguments, **options)
    return time.process_time() - start


def to_outlines(detector: sd.Detector, image: Any, **options: Any) -> list[Any]:
    """The whole job, from pixels to outlines."""
    return [detection.contours for detection in detector.detect(image, **options)]


class Peers:
    """Calls bench/peers.py under another Python. This process waits meanwhile, so the two never compete."""

    def __init__(self, python: str) -> None:
        script = Path(__file__).with_name("peers.py")
        self._process = subprocess.Popen(
            [python, "-I", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __call__(self, method: str, *arguments: Any) -> tuple[float, Any]:
        pickle.dump((method, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)
