"""Charts of an ink model's detection curves and confusion matrices. Needs the `plot` extra."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..io.output import save_figure
from .ink import BACKGROUND
from .ranking import Curve


def plot_curves(curves: Mapping[str, Curve], path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), dpi=120, layout="constrained")
    left, right = figure.subplots(1, 2)
    for number, (category, curve) in enumerate(curves.items()):
        style = ("-", "--", ":")[number // 10 % 3]
        precision = curve.hits[1:] / (curve.hits + curve.false_positives)[1:]
        left.plot(curve.detection_rates[1:], precision, style, label=_plain(category))
        right.step(curve.fppi, curve.detection_rates, style, where="post")
    left.plot([0, 1], [0, 1], color="grey", linewidth=0.5)
    left.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    right.set(xlabel="False positives per scene", ylabel="Recall", xlim=(0, 0.5), ylim=(0, 1.01))
    figure.legend(loc="outside right upper", fontsize="small")
    save_figure(figure, path)


def plot_confusion(confusion: Counter[tuple[str, str]], title: str, path: Path) -> None:
    """Each row is coloured by its shares, and gives its counts of strokes."""
    names = sorted({name for pair in confusion for name in pair}, key=lambda name: (name == BACKGROUND, name))
    counts = np.array([[confusion[true, given] for given in names] for true in names])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = 2.5 + 0.45 * len(names)
    figure = Figure(figsize=(side, side), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    labels = [_plain(name) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlabel="Given name", ylabel="True name", title=_plain(title))
    save_figure(figure, path)


def _plain(text: str) -> str:
    """Escapes the dollar signs that Matplotlib would read as mathematics."""
    return text.replace("$", r"\$")
