"""`sketchdet eval --good --bad`: scores an inspection on frames whose verdict is known."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..evaluation.inspection import TOLERANCES, inspection_report, judge_frames
from .sketch_arguments import build_detector


def evaluate(
    sketch: str,
    good: Sequence[str],
    bad: Sequence[str],
    options: dict[str, Any],
    *,
    expect: int | None,
    min_score: float,
    plot: Path | None,
    sheets: Path | None,
    as_json: bool,
) -> None:
    detector, _ = build_detector([sketch], options)
    judged = judge_frames(detector, good, bad, expect=expect, min_score=min_score)
    with click.progressbar(judged, file=sys.stderr, hidden=not sys.stderr.isatty(), show_pos=True) as bar:
        frames = list(bar)
    figures = inspection_report(frames, (*TOLERANCES, detector.tolerance))
    click.echo(json.dumps(figures) if as_json else _table(figures, detector.tolerance))
    if plot:
        from ..evaluation.plot import plot_error_rates

        plot_error_rates(frames, plot, detector.tolerance)
    if sheets:
        from ..evaluation.inspection_sheet import write_inspection_sheet

        write_inspection_sheet(detector, good, bad, frames, sheets)


def _table(figures: dict[str, Any], tolerance: float) -> str:
    lines = ["AUROC {auroc:.1%} on {good:,} good and {bad:,} bad frames".format(**figures)]
    lines.append("tolerance  good failed  bad passed")
    for row in figures["tolerances"]:
        note = "  (in use)" if row["tolerance"] == tolerance else ""
        lines.append("{tolerance:9.3g}  {good_failed:11.1%}  {bad_passed:10.1%}".format(**row) + note)
    greatest, least = figures["greatest_good"], figures["least_bad"]
    if greatest is None:
        lost = sum(frame["good"] and frame["anomaly"] is None for frame in figures["frames"])
        lines.append(
            f"At any tolerance, {lost:,} of the good frames fail: a part is lacking, extra or unchecked."
        )
    else:
        lines.append(f"The good frames have anomalies up to {greatest:.3g}.")
    lines.append(
        "No bad frame passes at any tolerance."
        if least is None
        else f"The bad frames have anomalies from {least:.3g}."
    )
    return "\n".join(lines)
