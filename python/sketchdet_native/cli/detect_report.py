"""What `sketchdet detect` shows while it runs: a table or JSON lines, errors, and progress on a terminal."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from time import monotonic
from typing import Any

import click

from ..detect.export.records import Record, json_line
from ..io.output import writing
from ..pipeline import Tally
from ..pipeline.job import PASS

PROGRESS_DELAY_S = 0.5  # A shorter run shows no progress.
COUNT_COLUMN_WIDTH = 5
CLEAR_LINE = "\r\x1b[K"
HEADINGS: tuple[str, ...] = ("score", "x0", "y0", "x1", "y1", "angle")


def printable(text: str) -> str:
    """Escapes line ends, terminal codes and invalid bytes, any of which a file's name may hold."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return shown.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def _say(line: str) -> None:
    with writing("standard output"):
        click.echo(line)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _image_name(record: Record) -> str:
    return str(record["image"]) + (f", frame {record['frame']}" if "frame" in record else "")


def _notes(detection: Record) -> Iterator[str]:
    if "id" in detection:
        yield f"id {detection['id']}"
    if "world" in detection:
        yield "at ({x:.2f}, {y:.2f}) mm".format(**detection["world"]["pose"])
    if (differences := detection.get("differences")) is None:
        return
    yield "FAIL" if differences else "pass"
    if detection["anomaly"] is not None:
        yield f"anomaly {detection['anomaly']:.2f}"
    kinds = Counter(difference["kind"] for difference in differences if "reason" not in difference)
    if kinds or not differences:
        yield " and ".join(f"{n} {kind}" for kind, n in kinds.items()) or "no differences"
    yield from (f"unchecked: {difference['reason']}" for difference in differences if "reason" in difference)


def _nearest(record: Record) -> Iterator[str]:
    if nearest := record.get("nearest"):
        x0, y0, x1, y1 = nearest["box"]
        # Rounded down, so that a score just under the threshold does not seem to reach it.
        score = math.floor(100 * nearest["score"]) / 100
        place = f"({(x0 + x1) / 2:.0f}, {(y0 + y1) / 2:.0f})"
        yield f"the best candidate was {nearest['label']} with {score:.2f} at {place}"


class Report:
    """Prints the results as they arrive.

    `style` is "table", "count", "json" or "summary". `total` gives the number of images for the progress bar,
    or None if that is unknown.
    """

    def __init__(self, style: str, labels: Sequence[str], total: Callable[[], int | None]) -> None:
        self._style, self._total = style, total
        self._labels, self._totals = labels, Counter[str]()
        self._label_width = max(len(printable(label)) for label in (*labels, "label"))
        self._started, self._has_headings = monotonic(), False
        self._bar: Any = None

    def add(self, record: Record, tally: Tally) -> None:
        if self._bar is not None:
            click.echo(CLEAR_LINE, nl=False, err=True)
        if "error" in record:
            click.echo(f"Error: {printable(record['error'])}", err=True)
        if self._style == "json":
            _say(json_line(record))
        elif self._style == "table" and "detections" in record:
            self._rows(record)
        elif self._style == "count" and "detections" in record:
            self._count(record)
        self._advance(tally)

    def close(self) -> None:
        if self._bar is not None:
            click.echo(CLEAR_LINE, nl=False, err=True)
            self._bar.render_finish()

    def summarise(self, tally: Tally) -> None:
        if self._style == "json" or (self._style != "summary" and tally.images == 1):
            return
        if self._style == "count" and self._has_headings and not tally.resumed:
            self._count_row([self._totals[label] for label in self._labels], "total")
        objects, images = _counted(tally.objects, "object"), _counted(tally.images, "image")
        notes = [f"{objects} in {tally.with_objects:,} of {images}"]
        notes += [f"{tally.failed:,} failed"] if tally.failed else []
        notes += [f"{tally.bad:,} did not pass"] if tally.bad else []
        notes += [f"{tally.resumed:,} done earlier"] if tally.resumed else []
        _say("; ".join(notes))

    def _count(self, record: Record) -> None:
        if not self._has_headings:
            self._count_row(self._labels, "image")
        counts = Counter(detection["label"] for detection in record["detections"])
        self._has_headings, self._totals = True, self._totals + counts
        name = ", ".join([_image_name(record), *_nearest(record)])
        self._count_row([counts[label] for label in self._labels], name)

    def _count_row(self, cells: Sequence[object], name: str) -> None:
        widths = (max(len(printable(label)), COUNT_COLUMN_WIDTH) for label in self._labels)
        _say("  ".join([*map(str.rjust, (printable(str(cell)) for cell in cells), widths), printable(name)]))

    def _rows(self, record: Record) -> None:
        """Prints an image's rows. Its name comes last, since the longest name is not yet known."""
        image = _image_name(record)
        rows = [] if self._has_headings else [("label", HEADINGS, "image")]
        for detection in record["detections"]:
            numbers = (*detection["box"], detection["pose"]["angle"])
            name = ", ".join([image, *_notes(detection)])
            rows.append(
                (detection["label"], (f"{detection['score']:.2f}", *(f"{n:z.0f}" for n in numbers)), name)
            )
        if not record["detections"]:
            rows.append(("-", ("-",) * len(HEADINGS), ", ".join([image, *_nearest(record)])))
        listed_parts_fail = any(detection.get("differences") for detection in record["detections"])
        if record.get("verdict", PASS) != PASS and record["detections"] and not listed_parts_fail:
            rows.append(("-", ("-",) * len(HEADINGS), f"{image}, {record['verdict']}"))
        self._has_headings = True
        for label, cells, name in rows:
            numbered = "".join(cell.rjust(7) for cell in cells)
            _say(f"{printable(label).ljust(self._label_width)}{numbered}  {printable(name)}")

    def _advance(self, tally: Tally) -> None:
        if self._bar is not None:
            self._bar.update(1)
        elif sys.stderr.isatty() and monotonic() - self._started > PROGRESS_DELAY_S:
            self._bar = click.progressbar(count(), length=self._total(), file=sys.stderr, show_pos=True)
            self._bar.update(tally.images)
