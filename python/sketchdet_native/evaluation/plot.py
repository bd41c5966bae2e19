"""Detection rate against false positives per image, as a chart. Needs the `plot` extra."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..io.files import FilePath
from ..io.output import save_figure
from .scores import Trial, by_category


def plot_curves(trials: Sequence[Trial], path: FilePath, *, most_fppi: float = 1.0) -> None:
    """Write a curve for each category, averaged over its sketches, and one for their mean."""
    fppi = np.unique(np.concatenate([[most_fppi], *(trial.curve.fppi for trial in trials)]))
    fppi = fppi[fppi <= most_fppi]
    rates = {
        category: np.mean(
            [[100 * trial.curve.detection_rate(each) for each in fppi] for trial in group], axis=0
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
