"""`sketchdet search`: ranks the photos of an index by a sketch."""

import os
import sys
from contextlib import closing
from typing import Any

import click

from .detector_options import detector_options
from .sketch_arguments import also_option, build_detector


@click.command("search")
@click.argument("sketch")
@click.argument("index")
@also_option
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, metavar="K", help="Photos to list."
)
@click.option("--min-score", type=click.FloatRange(0, 1), metavar="0..1", help="Leave out weaker matches.")
@click.option(
    "--shortlist",
    type=click.IntRange(1),
    metavar="N",
    help="Photos to verify.  [default: 8K - 50, at least 30]",
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each photo.")
@detector_options
def command(sketch: str, index: str, also: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List the indexed photos that best match a sketch, best first.

    SKETCH is as for `sketchdet detect`, and INDEX is a file that `sketchdet index` made.

    \b
      sketchdet index photos/ --out photos.index
      sketchdet search swan.png photos.index --top 20
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin on our cores.
    from ..index import Index
    from ..pipeline import Tally
    from .detect_report import Report

    limits = {name: options.pop(name) for name in ("top", "min_score", "shortlist")}
    detector, _ = build_detector([sketch, *also], options)
    matches = Index(index).search(detector, **limits)
    with closing(Report("json" if as_json else "table", detector.labels, lambda: None)) as report:
        for result in (*matches, *matches.errors):
            report.add(result.to_dict(), Tally())
    if not matches and not as_json:
        click.echo("no photo matches")
    sys.exit(1 if matches.errors else 0)
