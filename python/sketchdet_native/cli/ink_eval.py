"""`sketchdet ink eval`: score ink models on labelled drawings."""

import json
import re
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import click

from ..errors import InputError, OptionError, install_advice
from .ink_files import Inputs, also_option, files_argument, json_option, make_folder, open_model

if TYPE_CHECKING:
    from ..evaluation.ink import Finding, Labelling
    from ..ink import InkModel
    from ..io.pen_drawing import Drawing


@click.command("eval", context_settings={"show_default": True})
@click.argument("model")
@files_argument
@also_option
@click.option(
    "--overlays",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="Test detection in N scenes made by piling the drawings up.",
)
@click.option(
    "--sizes",
    type=click.FloatRange(0.01, 1),
    nargs=2,
    default=(0.3, 1.0),
    help="The least and greatest size of a piled drawing, as shares of the scene.",
)
@click.option(
    "--fppi",
    type=click.FloatRange(0),
    default=0.3,
    help="Give recall at this many false positives per scene.",
)
@click.option(
    "--plot",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Draw curves and confusion matrices.",
)
@json_option
def evaluate(
    model: str,
    files: tuple[str, ...],
    also: tuple[str, ...],
    overlays: int | None,
    sizes: tuple[float, float],
    fppi: float,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Score models on labelled drawings.

    Drawings with "parts" test the naming of parts. P is the share of stroke length that gets the right name,
    and C the share of strokes. Scenes with "objects" test detection.

    If the files have another name for a model's category, write MODEL as CATEGORY=MODEL, as in yoga=body.
    """
    from ..evaluation.ink import Finding

    if plot and not find_spec("matplotlib"):
        raise OptionError(f"--plot: it needs an extra: {install_advice('plot')}")
    drawings = [source.drawing for source in Inputs(files).strictly()]
    results = {}
    for argument in (model, *also):
        category, _, name = ("", "", argument) if Path(argument).exists() else argument.rpartition("=")
        scored = open_model(name)
        results[name] = _score(scored, category or scored.category, drawings, overlays, sizes)
    figures = {
        name: {
            "equal_error_recall": result.equal_error_recall,
            "recall_at_fppi": result.curve.detection_rate(fppi),
        }
        if isinstance(result, Finding)
        else {"P": result.by_length, "C": result.by_stroke}
        for name, result in results.items()
    }
    mean = {key: fmean(row[key] for row in figures.values()) for key in next(iter(figures.values()))}
    if as_json:
        click.echo(json.dumps({"models": figures, "mean": mean}))
    else:
        width = max(5, *map(len, figures))
        click.echo("model".ljust(width) + "".join(f"  {key:>18}" for key in mean))
        for name, row in [*figures.items(), ("mean", mean)]:
            click.echo(name.ljust(width) + "".join(f"  {value:>18.1%}" for value in row.values()))
    if plot:
        _plot(results, plot)


def _score(
    model: "InkModel",
    category: str,
    drawings: list["Drawing"],
    overlays: int | None,
    sizes: tuple[float, float],
) -> "Finding | Labelling":
    from ..evaluation.ink import evaluate_detection, evaluate_labelling, overlay

    if overlays or any(drawing.objects for drawing in drawings):
        scenes = overlay(drawings, category, overlays, sizes=sizes) if overlays else drawings
        return evaluate_detection(model, scenes, category)
    of_category = [drawing for drawing in drawings if drawing.category in (category, None)]
    if not of_category:
        raise InputError(f"no drawing is of the category {category!r}; CATEGORY=MODEL names another")
    return evaluate_labelling(model, of_category)


def _plot(results: dict[str, "Finding | Labelling"], folder: Path) -> None:
    from ..evaluation.ink import Finding
    from ..evaluation.ink_charts import plot_confusion, plot_curves

    make_folder(folder)
    if curves := {name: result.curve for name, result in results.items() if isinstance(result, Finding)}:
        plot_curves(curves, folder / "curves.png")
    for name, result in results.items():
        if result.confusion:
            plot_confusion(
                result.confusion, name, folder / (re.sub(r"\W+", "_", name)[-100:] + ".confusion.png")
            )
