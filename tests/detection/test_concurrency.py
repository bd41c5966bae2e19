import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import sketchdet_native as sd


def fingerprint(found):
    return [(d.score, d.box, d.pose.matrix.tobytes(), np.concatenate(d.outline).tobytes()) for d in found]


@pytest.mark.parametrize("threads", [2, 3, 8])
@pytest.mark.parametrize("rigid", [False, True])
def test_results_do_not_depend_on_the_thread_count(examples, lake, threads, rigid):
    one, many = (
        sd.Detector(examples / "swan.svg", rigid=rigid, threads=count).detect(lake, min_score=0)
        for count in (1, threads)
    )
    assert fingerprint(one) == fingerprint(many)


def test_one_detector_and_one_scene_serve_eight_threads(swans, lake):
    images = [lake, lake[::-1], lake[40:, 33:], sd.Scene(lake)] * 6
    with ThreadPoolExecutor(8) as pool:
        results = [fingerprint(found) for found in pool.map(partial(swans.detect, min_score=0), images)]
    assert results == [fingerprint(swans.detect(image, min_score=0)) for image in images]


def test_detectors_scenes_and_results_survive_pickle(swans, lake):
    found = swans.detect(lake)
    detector, scene, copied = pickle.loads(pickle.dumps((swans, sd.Scene(lake), found)))
    assert fingerprint(detector.detect(scene)) == fingerprint(copied) == fingerprint(found)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_child_process_gives_the_same_results(examples, lake, method):
    detector = sd.Detector(examples / "swan.svg", threads=4)
    expected = fingerprint(detector.detect(lake))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert fingerprint(pool.apply_async(detector.detect, (lake,)).get(60)) == expected


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("call", ["detector.detect(noise)", "list(detector.detect_many([noise] * 3))"])
def test_ctrl_c_stops_a_long_call(examples, call):
    program = f"""
import numpy as np, signal, threading, os, sketchdet_native as sd
signal.signal(signal.SIGINT, signal.default_int_handler)
sketches = [{str(examples / "swan.svg")!r}] * 30
detector = sd.Detector(sketches, size=(20, 900), rotation=180, effort="thorough", threads=2)
noise = np.random.default_rng(0).integers(0, 256, (6000, 8000), np.uint8)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
{call}
"""
    # Left alone, the call would take many minutes.
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert run.returncode == -signal.SIGINT
    assert "KeyboardInterrupt" in run.stderr
