"""Times `sketchdet detect` as a whole process: on a folder of 2,000 JPEGs, and on one photo.

    python bench/folder.py [--only rate|start] [--count 2000]

The JPEGs are a suite's photos, fitted into 640x480 and repeated. Needs Linux, and idle cores.
"""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

from PIL import Image, ImageOps

SUITE = Path(__file__).resolve().parents[2] / "shared/data/photos/ethz"
DETECT = [sys.executable, "-m", "sketchdet_native", "detect"]
RATE_TARGET = 1.8  # The least speed-up of two threads over one.
START_TARGET = 2.0  # The most time for a whole run on one photo, as a multiple of the time to import OpenCV.


class FolderRun(NamedTuple):
    rate: float
    cores_used: float
    early_mb: float
    late_mb: float
    digest: str


def fill_folder(folder: Path, photos: list[Path], count: int) -> None:
    folder.mkdir()
    for number, photo in enumerate(photos[:count]):
        with Image.open(photo) as picture:
            ImageOps.contain(picture.convert("RGB"), (640, 480)).save(folder / f"{number:06}.jpg", quality=90)
    for number, first in zip(range(len(photos), count), cycle(sorted(folder.iterdir()))):
        shutil.copy(first, folder / f"{number:06}.jpg")


def peak_mb(pid: int) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def run_folder(sketch: Path, folder: Path, count: int, threads: int) -> FolderRun:
    """Start-up counts towards the rate. Peak memory is read after a tenth of the images and after 95%."""
    digest, peaks, cpu, start = hashlib.sha256(), [], children_cpu(), time.perf_counter()
    command = [*DETECT, sketch, folder, "--json", "--threads", str(threads)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for done, line in enumerate(process.stdout, 1):
            digest.update(line)
            if done in (count // 10, count * 95 // 100):
                peaks.append(peak_mb(process.pid))
    seconds = time.perf_counter() - start
    if process.returncode or done != count:
        sys.exit(f"the run failed after {done} of {count} images")
    return FolderRun(count / seconds, (children_cpu() - cpu) / seconds, *peaks, digest.hexdigest())


def report_rate(sketch: Path, folder: Path, count: int) -> None:
    one, two = (run_folder(sketch, folder, count, threads) for threads in (1, 2))
    print(f"{count} JPEGs   images/s  cores used  per CPU s  peak MB at 10%  at 95%")
    for name, run in (("one thread", one), ("two threads", two)):
        rates = f"{run.rate:9.1f}{run.cores_used:12.2f}{run.rate / run.cores_used:11.1f}"
        print(f"{name:<12}{rates}{run.early_mb:16.1f}{run.late_mb:8.1f}")
    print(f"two threads against one: {two.rate / one.rate:.2f}x (target: at least {RATE_TARGET}x)")
    if one.digest != two.digest:
        sys.exit("the results depend on the number of threads")


def timed(command: list) -> tuple[float, float]:
    """Runs a command, and gives its wall-clock time and its CPU time in milliseconds."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return 1000 * (time.perf_counter() - start), 1000 * (usage.ru_utime + usage.ru_stime)


def report_start(sketch: Path, photo: Path, repeats: int) -> None:
    saved = photo.parents[1] / "saved.sketchdet"
    timed([*DETECT[:-1], "model", sketch, "--out", saved])
    commands = {
        "import cv2": [sys.executable, "-c", "import cv2"],
        "detect, from a picture": [*DETECT, sketch, photo],
        "detect, saved detector": [*DETECT, saved, photo],
    }
    rounds = [[timed(command) for command in commands.values()] for _ in range(repeats + 1)][1:]
    medians = [tuple(map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    print(f"one photo, whole process      ms  ratio  CPU ms  ratio  (target: at most {START_TARGET:g}x)")
    for name, (wall, cpu) in zip(commands, medians, strict=True):
        print(f"{name:<24}{wall:8.0f}{wall / medians[0][0]:7.2f}{cpu:8.0f}{cpu / medians[0][1]:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sketch", type=Path, default=SUITE / "sketches/swan/swan.png")
    parser.add_argument("--photos", type=Path, default=SUITE / "images")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=21, help="of the one-photo run")
    parser.add_argument("--only", choices=["rate", "start"])
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    if not photos or options.count < 200:
        parser.error(f"needs JPEGs in {options.photos}, and a count of at least 200")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # An installed package has its bytecode, which a checkout may lack.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
        if options.only != "rate":
            fill_folder(scratch / "one", photos[-1:], 1)
            report_start(options.sketch, scratch / "one/000000.jpg", options.repeats)
        if options.only != "start":
            fill_folder(scratch / "many", photos, options.count)
            timed([*DETECT, options.sketch, *sorted((scratch / "many").iterdir())[:2]])
            report_rate(options.sketch, scratch / "many", options.count)


if __name__ == "__main__":
    main()
