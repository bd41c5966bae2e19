"""Results as one CSV table: a row for each object, and one for an image that has none or that failed."""

import csv
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..detect.export.records import Record
from ..io.output import starting_with
from .stream_file import StreamFile

BOX = ("x0", "y0", "x1", "y1")
POSE = ("x", "y", "angle", "scale", "mirrored")
WORLD = {"x_mm": "x", "y_mm": "y", "world_angle": "angle"}
COLUMNS = ("image", "frame", "time", "label", "score", *BOX, *POSE, "error")
RESULT_TABLE = starting_with("a table of results", b"image,frame,time,label,score,")


def as_text(value: object) -> object:
    """Escapes text that starts like a formula, which a spreadsheet would otherwise run."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _more_cells(detection: Record) -> Record:
    world, differences = detection.get("world"), detection.get("differences")
    cells = {column: world["pose"][key] for column, key in WORLD.items()} if world else {}
    return cells | {"differences": None if differences is None else len(differences)}


class CsvFile:
    """`more` names further columns: "id", "differences", "anomaly", "verdict", and those of `WORLD`."""

    def __init__(self, path: Path, cleanup: ExitStack, more: Sequence[str] = ()) -> None:
        self._rows = csv.DictWriter(StreamFile(path, cleanup), [*COLUMNS, *more], extrasaction="ignore")
        self._rows.writeheader()

    def add(self, record: Record) -> None:
        objects = [
            {
                **detection,
                **dict(zip(BOX, detection["box"], strict=True)),
                **detection["pose"],
                **_more_cells(detection),
            }
            for detection in record.get("detections", ())
        ]
        for cells in objects or [{}]:
            self._rows.writerow({name: as_text(value) for name, value in (record | cells).items()})

    def finish(self) -> None:
        """Nothing is left to write, since the table is complete after every image."""
