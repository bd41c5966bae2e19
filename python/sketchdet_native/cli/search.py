"""`sketchdet search`: ranks the photos of an index by a sketch, by example photos, or by both."""

import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .detector_options import detector_options
from .sketch_arguments import also_option, build_detector

if TYPE_CHECKING:
    from ..index import Matches
    from ..pipeline import Outputs
    from ..world import Plane


@click.command("search")
@click.argument("files", nargs=-1, required=True, metavar="[SKETCH] INDEX")
@also_option
@click.option("--like", multiple=True, metavar="PHOTO", help="Find more like this photo. Repeatable.")
@click.option("--unlike", multiple=True, metavar="PHOTO", help="Find fewer like this photo. Repeatable.")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, metavar="K", help="Photos to list."
)
@click.option("--min-score", type=click.FloatRange(0, 1), metavar="0..1", help="Leave out weaker matches.")
@click.option(
    "--shortlist",
    type=click.IntRange(1),
    metavar="N",
    help="Photos to verify.  [default: 24, and 8 more for each photo listed beyond ten]",
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each photo.")
@click.option("--csv", metavar="FILE", help="Write the results as a table, best photo first.")
@click.option("--draw", metavar="FOLDER", help="Write each photo with its detections drawn on it.")
@click.option("--sheet", "--contact-sheet", metavar="PICTURE", help="Write one picture of all the results.")
@detector_options
def command(
    files: tuple[str, ...],
    also: tuple[str, ...],
    as_json: bool,
    csv: str | None,
    draw: str | None,
    sheet: str | None,
    **options: Any,
) -> None:
    """List the indexed photos that best match a sketch, best first.

    SKETCH is as for `sketchdet detect`, and INDEX is a file that `sketchdet index` made.

    \b
      sketchdet index photos/ --out photos.index
      sketchdet search swan.png photos.index --top 20 --sheet swans.jpg
      sketchdet search photos.index --like photos/lake.jpg
    """
    from ..index import Index
    from ..io.output import OWN_PICTURE, check_replaceable, save_picture
    from ..pipeline import Outputs, Tally
    from .detect_report import Report

    wanted = {name: options.pop(name) for name in ("like", "unlike", "top", "min_score", "shortlist")}
    sketches = [*files[:-1], *also]
    if len(files) > 2 or not (sketches or wanted["like"]):
        raise click.UsageError(
            "expected SKETCH INDEX, or INDEX with --like PHOTO; more sketches go in --also"
        )
    detector = build_detector(sketches, options)[0] if sketches else None
    labels, index = detector.labels if detector else [], Index(files[-1])
    outputs = Outputs(csv=csv, draw=draw)
    outputs.check([index.folder], [index.path])
    if sheet:
        check_replaceable(sheet, OWN_PICTURE)

    matches = index.search(detector, **wanted)
    with closing(Report("json" if as_json else "table", labels, lambda: None)) as report:
        for result in (*matches, *matches.errors):
            report.add(result.to_dict(), Tally())
    if not matches and not as_json:
        click.echo("no photo matches")
    elif matches and matches.is_convincing is False:
        click.echo("No photo matches convincingly. These are only the nearest.", err=True)
    _write(matches, index.folder, labels, outputs, detector.plane if detector else None)
    if sheet:
        save_picture(matches.contact_sheet(), sheet)
    sys.exit(1 if matches.errors else 0)


def _write(
    matches: "Matches", folder: Path, labels: list[str], outputs: "Outputs", plane: "Plane | None"
) -> None:
    """In the forms, and under the names, that `sketchdet detect` gives the same outputs."""
    from ..detect.batch.inputs import Item, numbered
    from ..detect.draw import draw
    from ..io.output import check_replaceable, writing
    from ..io.photo import read_oriented
    from ..pipeline.csv_file import RESULT_TABLE, CsvFile
    from ..pipeline.image_files import ImageFiles
    from ..pipeline.locks import locked

    with ExitStack() as cleanup:
        for kind, path in (outputs.files | outputs.folders).items():
            with writing(path):
                (path if kind == "draw" else path.parent).mkdir(parents=True, exist_ok=True)
                cleanup.enter_context(locked(path))
        if outputs.csv:
            check_replaceable(outputs.csv, RESULT_TABLE)
            table = CsvFile(Path(outputs.csv), cleanup)
            for result in matches:
                table.add(result.to_dict())
        if outputs.draw:
            pictures = ImageFiles(outputs, labels, {folder}, cleanup)
            for result in matches:
                short_name, page = os.path.relpath(result.image, folder), result.frame
                item = Item(
                    result.image,
                    short_name if page is None else numbered(short_name, page),
                    result.image,
                    page,
                )
                photo = read_oriented(result.image, page=page or 0).under(
                    plane.orientation if plane else None
                )
                with writing(outputs.draw):
                    pictures.write(pictures.claim(item), draw(photo, result.detections), result.detections)
