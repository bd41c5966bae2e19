"""Clocks, and the line to the peers' process."""

import pickle
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sketchdet_native as sd


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def cpu_seconds(call: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """For work on one thread. Other programs on the machine disturb it less than they do the wall's clock."""
    start = time.process_time()
    call(*arguments, **options)
    return time.process_time() - start


def to_outlines(detector: sd.Detector, image: Any, **options: Any) -> list[Any]:
    """The whole job, from pixels to outlines."""
    return [detection.contours for detection in detector.detect(image, **options)]


class Peers:
    """Calls bench/peers.py under another Python. Ours waits meanwhile, so the two never share a core."""

    def __init__(self, python: str) -> None:
        script = Path(__file__).with_name("peers.py")
        self._process = subprocess.Popen(
            [python, "-I", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __call__(self, method: str, *arguments: Any) -> tuple[float, Any]:
        pickle.dump((method, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)
