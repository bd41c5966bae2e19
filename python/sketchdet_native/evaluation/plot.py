"""Charts of detection rates and of an inspection's errors. Needs the `plot` extra."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..io.files import FilePath
from ..io.output import save_figure
from .inspection import Judged, anomalies_of, auroc, error_rates
from .scores import Trial, by_category


def plot_curves(trials: Sequence[Trial], path: FilePath, *, most_fppi: float = 1.0) -> None:
    """Write a curve for each category, averaged over its sketches, and one for their mean."""
    fppi = np.unique(np.concatenate([[most_fppi], *(trial.curve.fppi for trial in trials)]))
    fppi = fppi[fppi <= most_fppi]
    rates = {
        category: np.mean(
            [[100 * trial.curve.detection_rate(limit) for limit in fppi] for trial in group], axis=0
        )
        for category, group in by_category(trials).items()
    }
    figure = Figure(figsize=(6, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    for category, rate in rates.items():
        axes.step(fppi, rate, where="post", linewidth=1.2, label=category.replace("$", r"\$"))
    if len(rates) > 1:
        mean = np.mean(list(rates.values()), axis=0)
        axes.step(fppi, mean, where="post", color="black", linewidth=2.2, label="mean")
    axes.set(
        xlabel="False positives per image", ylabel="Detection rate, %", xlim=(0, most_fppi), ylim=(0, 101)
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    save_figure(figure, path)


def plot_error_rates(frames: Sequence[Judged], path: FilePath, tolerance: float = 1.0) -> None:
    """Write the shares of good frames that fail and of bad ones that pass, against the tolerance."""
    good, bad = anomalies_of(frames)
    most = min(max(2 * tolerance, 1.1 * good[np.isfinite(good)].max(initial=0)), 10 * tolerance)
    tolerances = np.unique(np.r_[0, good, bad, most].clip(0, most))
    rates = 100 * np.array([error_rates(good, bad, limit) for limit in tolerances])
    figure = Figure(figsize=(6, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    for rate, label in zip(rates.T, ("good frames failed", "bad frames passed"), strict=True):
        axes.step(tolerances, rate, where="post", label=label)
    axes.axvline(tolerance, color="black", linewidth=0.8, linestyle="--", label="tolerance in use")
    axes.set(
        xlabel="Tolerance",
        ylabel="Share, %",
        xlim=(0, most),
        ylim=(-1, 101),
        title=f"AUROC {auroc(good, bad):.1%}",
    )
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, path)
