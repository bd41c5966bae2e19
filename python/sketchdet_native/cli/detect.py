"""`sketchdet detect`: finds a sketch in photos, folders and videos."""

import os
import re
import signal
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import click

from .detector_options import detector_options
from .sketch_arguments import also_option, build_detector

if TYPE_CHECKING:
    from ..detect.detector import Detector
    from ..io.camera import Camera

STANDARD_INPUT = "-"
BAD_PART_STATUS = 3
MULTI_PAGE_SUFFIXES = frozenset({".tif", ".tiff", ".pdf", ".gif", ".webp", ".avif", ".apng"})
OUTPUT_OPTIONS = (
    "out",
    "csv",
    "coco",
    "truth",
    "draw",
    "masks",
    "yolo",
    "yolo_boxes",
    "parts",
    "differences",
)
SEARCH_OPTIONS = ("min_score", "max_detections", "mask", "edges", "every", "track", "resume", "expect")


@click.command("detect")
@click.argument("sketch")
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@also_option
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.5, show_default=True, metavar="0..1")
@click.option("--max-detections", type=click.IntRange(0), metavar="N", help="Keep the N best of each image.")
@click.option("--mask", metavar="PICTURE", help="White where the sketch's origin may lie, in every image.")
@click.option("--edges", metavar="PICTURE", help="Your own edge map, for a single image.")
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Take every Nth frame or page.")
@click.option(
    "--camera-size",
    type=int,
    nargs=2,
    metavar="W H",
    help="The pixels to ask of a camera.  [default: --plane's]",
)
@click.option("--track", is_flag=True, help="Follow objects from frame to frame, and give each an id.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each image.")
@click.option("--count", is_flag=True, help="Print how many objects of each label each image has.")
@click.option("--out", "-o", metavar="FILE", help="Write the lines of --json into a file.")
@click.option("--resume", is_flag=True, help="Go on from what --out holds, and complete every output.")
@click.option("--csv", metavar="FILE", help="Write a row for each object.")
@click.option("--coco", metavar="FILE", help="Write COCO JSON: results with --truth, or else a data set.")
@click.option("--truth", metavar="FILE", help="The COCO annotations whose ids --coco uses.")
@click.option("--draw", metavar="DIR|VIDEO", help="Write each image with its objects outlined.")
@click.option("--masks", metavar="DIR", help="Write for each image a PNG that numbers its objects.")
@click.option("--yolo", metavar="DIR", help="Write YOLO text for each image, with outlines.")
@click.option("--yolo-boxes", is_flag=True, help="With --yolo: write boxes in place of outlines.")
@click.option("--parts", is_flag=True, help="List each object's parts in JSON, and colour them in pictures.")
@click.option(
    "--differences", is_flag=True, help="With --rigid: show where each object differs from its model."
)
@click.option(
    "--check", is_flag=True, help="As --differences, and exit with 3 if an image has a bad part or none."
)
@click.option(
    "--expect", type=click.IntRange(1), metavar="N", help="With --check: the number of parts in each image."
)
@detector_options
def command(
    sketch: str,
    images: tuple[str, ...],
    also: tuple[str, ...],
    as_json: bool,
    count: bool,
    check: bool,
    **options: Any,
) -> None:
    """Find a sketch in photos, folders and videos.

    SKETCH is a picture, a vector file, a saved detector or a folder of those. LABEL=SKETCH names what it
    finds. IMAGE is a photo, a PDF, a video, a folder, a camera's number, or - for a list of files on standard
    input. Ctrl+C ends a camera's run.

    \b
      sketchdet detect swan.png photos/*.jpg --draw out/
      sketchdet detect swan.png photos/ --also cup=mug.svg --out found.jsonl --resume
    """
    from ..pipeline import Outputs, run
    from .detect_report import Report
    from .left_out import report_left_out

    search = {name: options.pop(name) for name in SEARCH_OPTIONS}
    options["differences"] |= check
    outputs = Outputs(**{name: options.pop(name) for name in OUTPUT_OPTIONS})
    camera_size = options.pop("camera_size")
    sources = [_camera_or_path(image, camera_size) for image in images]
    has_camera, has_list = sources != list(images), STANDARD_INPUT in images
    if search["edges"] and (len(images) > 1 or not _is_photo(sources[0])):
        raise click.UsageError("--edges: an edge map belongs to one photo, so give only that")
    if camera_size and not has_camera:
        raise click.UsageError("--camera-size: no IMAGE is a camera's number")
    if search["resume"] and has_camera:
        raise click.UsageError("--resume: a camera's frames do not come again")
    if count and as_json:
        raise click.UsageError("--count: prints a table in place of --json's lines; write those with --out")
    detector, keep = build_detector([sketch, *also], options)
    if has_list:
        keep += ["/dev/stdin", *(image for image in images if image != STANDARD_INPUT)]
    style = "json" if as_json else "count" if count else "summary" if outputs.files else "table"
    with (
        closing(Report(style, detector.labels, lambda: _count(sources, outputs.pictures))) as report,
        _until_interrupted() if has_camera else nullcontext() as stop,
    ):
        tally = run(
            detector,
            _with_list(sources) if has_list else sources,
            outputs,
            live=has_list or has_camera,
            stop=stop,
            keep=keep,
            on_record=report.add,
            contours=as_json,
            **search,
        )
    report.summarise(tally)
    report_left_out(tally.left_out)
    if tally.images > tally.failed and not tally.objects:
        _state_sizes(detector)
    if check and not tally.images:
        click.echo("Error: there was no image to check", err=True)
    sys.exit(1 if tally.failed else BAD_PART_STATUS if check and (tally.bad or not tally.images) else 0)


def _state_sizes(detector: "Detector") -> None:
    """Prints the size at which each CAD drawing was sought, since a wrong unit otherwise fails silently."""
    if detector.plane is None:
        return
    from ..detect.on_plane import stated_size

    for label, sketches in detector.sketches.items():
        for sketch in () if detector.poses[label].size or detector.poses[label].scale else sketches:
            if sketch.millimetres and not (sketch.example and sketch.example.is_photo):
                click.echo(
                    f"{label!r} was not found. It {stated_size(sketch, detector.plane.top_view)}.", err=True
                )


def _camera_or_path(image: str, size: tuple[int, int] | None) -> "Camera | str":
    """A number of up to three digits is a camera, unless a file or folder has that name."""
    from ..io.camera import Camera

    is_camera = re.fullmatch("[0-9]{1,3}", image) and not os.path.lexists(image)
    return Camera(int(image), size) if is_camera else image


@contextmanager
def _until_interrupted() -> Iterator[Event]:
    """Turns the first Ctrl+C into an event, so that a camera's run ends with its outputs complete."""
    stop = Event()

    def end(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, previous_handler)

    previous_handler = signal.signal(signal.SIGINT, end)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _is_photo(image: "Camera | str") -> bool:
    from ..io.video import VIDEO_SUFFIXES

    if not isinstance(image, str) or image == STANDARD_INPUT or os.path.isdir(image):  # noqa: PTH112
        return False
    return Path(image).suffix.lower() not in VIDEO_SUFFIXES


def _count(images: Sequence["Camera | str"], outputs: Collection[Path]) -> int | None:
    """How many images there are, if that can be told without reading a list, a video or a document."""
    from ..detect.batch.inputs import files_below

    count = 0
    for image in images:
        is_folder = isinstance(image, str) and os.path.isdir(image)  # noqa: PTH112
        for path in (entry.path for entry in files_below(str(image), outputs)) if is_folder else [image]:
            if not _is_photo(path) or Path(str(path)).suffix.lower() in MULTI_PAGE_SUFFIXES:
                return None
            count += 1
    return count


def _with_list(images: Sequence["Camera | str"]) -> Iterator["Camera | str"]:
    """The images, with "-" replaced by the paths that are read from standard input."""
    from ..detect.batch.inputs import listed_paths

    for image in images:
        if image != STANDARD_INPUT:
            yield image
            continue
        # Not sys.stdin itself: Python aborts at exit if a thread still waits on that.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            yield from listed_paths(stream, "standard input")
