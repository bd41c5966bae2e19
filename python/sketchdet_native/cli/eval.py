"""`sketchdet eval`: score sketches on COCO-annotated photos, or an inspection on good and bad frames."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from .. import evaluation
from ..errors import install_advice
from ..evaluation.scores import FPPI
from ..io.output import OWN_PICTURE, check_replaceable
from .detector_options import detector_options

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
SUITE_OPTIONS = ("truth", "images", "sketches", "examples", "category", "fppi")


def _check_plot(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Refuses a path that the plot could not be written to, before the long search and not after it."""
    if path is None:
        return None
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise click.BadParameter(f"{path} must end in one of {', '.join(PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist")
    if not find_spec("matplotlib"):
        raise click.BadParameter(f"it needs an extra: {install_advice('plot')}")
    check_replaceable(path, OWN_PICTURE)
    return path


def _check_number(_context: click.Context, _option: click.Parameter, value: Any) -> Any:
    if not all(0 <= number < float("inf") for number in (value if isinstance(value, tuple) else [value])):
        raise click.BadParameter("it must be a number from 0 up")
    return value


@click.command("eval", context_settings={"show_default": True})
@click.argument("suite", metavar="SUITE|SKETCH", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--good", multiple=True, metavar="DIR", help="Frames that an inspection should pass. Repeatable."
)
@click.option(
    "--bad", multiple=True, metavar="DIR", help="Frames that an inspection should fail. Repeatable."
)
@click.option("--expect", type=click.IntRange(1), metavar="N", help="The number of parts in a good frame.")
@click.option("--truth", default="truth.json", metavar="FILE", help="The COCO annotations.")
@click.option("--images", default="images", metavar="DIR", help="The folder of the photos.")
@click.option("--sketches", default="sketches", metavar="DIR", help="Holds a folder for each category.")
@click.option(
    "--examples", metavar="DIR", help="Holds <category>.png: a crop, or the photo that a mask fits."
)
@click.option("--category", multiple=True, help="Score only this category. Repeatable.")
@click.option(
    "--fppi",
    multiple=True,
    default=FPPI,
    callback=_check_number,
    help="Give the detection rate at this many false positives per image. Repeatable.",
)
@click.option(
    "--min-score",
    default=0.5,
    type=click.FloatRange(0, 1),
    callback=_check_number,
    help="Also give DR, FPPI and F1 at this score.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_check_plot,
    help="Write DR against FPPI, or the errors against the tolerance, as a PNG, SVG or PDF.",
)
@click.option(
    "--sheets",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write contact sheets of the mistakes into this folder.",
)
@click.option("--json", "as_json", is_flag=True, help="Print all figures, each sketch's too, as one line.")
@detector_options
def command(
    suite: Path,
    good: tuple[str, ...],
    bad: tuple[str, ...],
    expect: int | None,
    truth: str,
    images: str,
    sketches: str,
    examples: str | None,
    category: tuple[str, ...],
    fppi: tuple[float, ...],
    min_score: float,
    plot: Path | None,
    sheets: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score sketches on a folder of COCO-annotated photos.

    Gives the detection rate (DR) against false positives per image (FPPI), average precision (AP), and
    outline coverage and precision. --truth, --images, --sketches and --examples are looked for in SUITE,
    and then in the current folder.

    With --good and --bad, it scores an inspection instead, and gives both error rates by tolerance. SKETCH
    is then a saved rigid detector, or with --rigid a crop or a drawing.
    """
    if good or bad or expect:
        if not (good and bad):
            raise click.UsageError("an inspection is scored on both --good and --bad frames")
        source = click.get_current_context().get_parameter_source
        if typed := [name for name in SUITE_OPTIONS if source(name) is not ParameterSource.DEFAULT]:
            raise click.UsageError(f"--{typed[0]}: belongs to a suite, and not to --good and --bad")
        from .eval_inspection import evaluate

        evaluate(
            str(suite),
            good,
            bad,
            options,
            expect=expect,
            min_score=min_score,
            plot=plot,
            sheets=sheets,
            as_json=as_json,
        )
        return
    if not suite.is_dir():
        raise click.UsageError(f"{suite}: is a file; give the folder of a suite, or --good and --bad frames")

    def place(path: str) -> Path:
        is_outside = not (suite / path).exists() and Path(path).exists()
        is_default = path in ("truth.json", "images", "sketches")
        return Path(path).absolute() if is_outside and not is_default else suite / path

    photos = evaluation.read_suite(".", truth=place(truth), images=place(images))
    if not examples and not place(sketches).exists() and (suite / "examples").is_dir():
        examples = "examples"
    named = evaluation.find_sketches(photos, place(sketches), examples=place(examples) if examples else None)
    if unknown := [name for name in category if name not in named]:
        raise click.BadParameter(f"{unknown[0]} is not among {', '.join(named)}", param_hint="--category")
    if not category and (left_out := [name for name in photos.categories if name not in named]):
        click.echo(f"Left out, for lack of a sketch: {', '.join(left_out)}", err=True)
    chosen = {name: named[name] for name in category or named}
    trials = evaluation.search_suite(photos, chosen, progress=_progress, **options)

    figures = evaluation.report(trials, fppi=fppi, min_score=min_score)
    click.echo(json.dumps(figures) if as_json else _table(figures))
    if plot:
        from ..evaluation.plot import plot_curves

        plot_curves(trials, plot, most_fppi=max(1.0, *fppi))
    if sheets:
        from ..evaluation.sheets import write_sheets

        write_sheets(trials, sheets)


def _progress(photos: tuple[evaluation.SuitePhoto, ...]) -> Iterator[evaluation.SuitePhoto]:
    with click.progressbar(photos, file=sys.stderr, hidden=not sys.stderr.isatty(), show_pos=True) as bar:
        yield from bar


def _table(figures: dict[str, Any]) -> str:
    def number(value: float | None, layout: str) -> str:
        return "-" if value is None else format(value, layout)

    def row(name: str, scores: dict[str, Any]) -> list[str]:
        counts = [scores.get("images", ""), scores.get("objects", ""), len(scores.get("sketches", ())) or ""]
        return [
            name,
            *map(str, counts),
            *(f"{rate:.1%}" for rate in (*scores["detection_rate"].values(), scores["average_precision"])),
            *(number(scores[key], ".2f") for key in ("outline_coverage", "outline_precision")),
            "{detection_rate:.1%} at {fppi:.2f} FPPI".format(**scores["at_min_score"]),
        ]

    rates = [f"DR@{fppi}" for fppi in figures["mean"]["detection_rate"]]
    at_score = f"DR, score >= {figures['min_score']:g}"
    rows = [["category", "images", "objects", "sketches", *rates, "AP", "coverage", "precision", at_score]]
    rows += [
        row(name, scores) for name, scores in (*figures["categories"].items(), ("mean", figures["mean"]))
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    overall = "F1 {f1:.1%} over all objects: precision {precision:.1%}, recall {recall:.1%}".format(
        **figures["overall"]
    )
    return "\n".join([*lines, overall])
