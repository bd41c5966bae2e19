"""`sketchdet bench`: times the backends on the user's own images, stage by stage."""

import json
import sys
from collections.abc import Mapping, Sequence
from itertools import islice
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..errors import InputError
from .detector_options import detector_options
from .sketch_arguments import also_option, build_detector

if TYPE_CHECKING:
    from ..detect.results import Detections

SAME_OBJECT_IOU = 0.9  # Both backends found an object if their boxes overlap by more than this.
TOTAL_ROW = "end to end"


@click.command("bench")
@click.argument("sketch")
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@also_option
@click.option(
    "--limit", type=click.IntRange(1), default=10, show_default=True, help="Use the first N images."
)
@click.option("--repeat", type=click.IntRange(1), default=3, show_default=True, help="Calls for each image.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one line of JSON.")
@detector_options
def command(
    sketch: str,
    images: tuple[str, ...],
    also: tuple[str, ...],
    limit: int,
    repeat: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Time the native and the Python backend on your images, stage by stage and end to end.

    Both run on one thread unless --threads says otherwise, and --backend times only one of them. A time
    is the median of an image's calls, averaged over the images. Decoding is not counted.
    """
    from ..backends import MODULES
    from ..detect.batch.inputs import items
    from ..stage_times import StageTimer
    from .detect_report import printable

    is_typed = click.get_current_context().get_parameter_source("backend") is not ParameterSource.DEFAULT
    threads = options["threads"] or 1
    detectors = {
        name: build_detector([sketch, *also], {**options, "backend": name, "threads": threads})[0]
        for name in ([options["backend"]] if is_typed else MODULES)
    }
    timers = {name: StageTimer(detector) for name, detector in detectors.items()}
    plane = next(iter(detectors.values())).plane
    seconds: dict[str, list[dict[str, float]]] = {name: [] for name in timers}
    found: dict[str, list[Detections]] = {name: [] for name in timers}
    failed = 0
    chosen = islice(items(images), limit)
    with click.progressbar(chosen, file=sys.stderr, hidden=not sys.stderr.isatty(), show_pos=True) as bar:
        for item in bar:
            try:
                pixels = item.read().under(plane.orientation if plane else None)
            except InputError as error:
                click.echo(f"Error: {printable(str(error))}", err=True)
                failed += 1
                continue
            for name, timer in timers.items():
                if not seconds[name]:
                    timer.detect(pixels)  # The first call loads the network.
                calls = [timer.detect(pixels) for _ in range(repeat)]
                seconds[name].append(_medians([times for _, times in calls]))
                found[name].append(calls[0][0])
    if any(seconds.values()):
        figures = {"threads": threads, **_figures(seconds, found)}
        click.echo(json.dumps(figures) if as_json else _table(figures))
    sys.exit(1 if failed else 0)


def _medians(calls: Sequence[Mapping[str, float]]) -> dict[str, float]:
    stages = {stage: median(call[stage] for call in calls) for stage in calls[0]}
    return {**stages, TOTAL_ROW: median(sum(call.values()) for call in calls)}


def _figures(
    seconds: Mapping[str, Sequence[Mapping[str, float]]], found: Mapping[str, Sequence["Detections"]]
) -> dict[str, Any]:
    all_times = [times for per_image in seconds.values() for times in per_image]
    stages = dict.fromkeys(stage for times in all_times for stage in times if times[stage] > 0)
    milliseconds = {
        name: {stage: 1000 * fmean(times.get(stage, 0) for times in per_image) for stage in stages}
        for name, per_image in seconds.items()
    }
    figures: dict[str, Any] = {
        "images": len(all_times) // len(seconds),
        "milliseconds": milliseconds,
        "objects": {name: sum(map(len, results)) for name, results in found.items()},
    }
    if {"native", "python"} <= seconds.keys():
        native, python = milliseconds["native"], milliseconds["python"]
        figures["speedup"] = {stage: python[stage] / native[stage] for stage in stages if native[stage]}
        figures["objects"]["both"] = sum(map(_in_both, found["native"], found["python"]))
    return figures


def _in_both(first: "Detections", second: "Detections") -> int:
    """How many of the first detections are also among the second."""
    from ..evaluation.ranking import box_iou

    is_same = (box_iou(first.boxes, second.boxes) > SAME_OBJECT_IOU) & (
        first.labels[:, None] == second.labels
    )
    return int(is_same.any(axis=1).sum())


def _table(figures: Mapping[str, Any]) -> str:
    milliseconds, speedup = figures["milliseconds"], figures.get("speedup", {})
    rows = [["stage", *(f"{name} ms" for name in milliseconds), "speed-up" if speedup else ""]]
    for stage in next(iter(milliseconds.values())):
        ratio = f"{speedup[stage]:.1f}x" if stage in speedup else ""
        rows.append([stage, *(f"{by_stage[stage]:.2f}" for by_stage in milliseconds.values()), ratio])
    lines = [f"{name:<12}{''.join(cell.rjust(12) for cell in cells)}".rstrip() for name, *cells in rows]
    objects = ", ".join(f"{name} {count}" for name, count in figures["objects"].items())
    return "\n".join(
        [*lines, f"images: {figures['images']}; threads: {figures['threads']}; objects: {objects}"]
    )
