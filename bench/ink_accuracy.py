"""The accuracy of ink models, on drawings that they were not trained on.

python -m bench.ink_accuracy ../shared/data/ink labelling overlays scenes new_categories cutting
"""

import sys
from pathlib import Path

import click
import numpy as np

from sketchdet_native import Drawing, InkModel, read_drawings
from sketchdet_native.evaluation.ink import evaluate_detection, evaluate_labelling, overlay
from sketchdet_native.ink import InkSettings

from .ink_sections import run_sections

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "training" / "ink"))
from corpus import pretraining_categories, spg, spg_categories

OVERLAYS = 400  # Scenes for each category.
HEAP_SIZE_SHARES = (0.3, 1.0)  # The least and the greatest size of a drawing, as shares of the scene.


def trained(data, count, **options):
    return lambda category: InkModel.train(spg(data, category)[:count], **options)


def builtin(category):
    return InkModel.builtin(f"spg/{category}")


def labelling(data):
    rows = {
        "built in": builtin,
        "650 drawings": trained(data, 650),
        "60 drawings": trained(data, 60),
        "650, paper": trained(data, 650, settings=InkSettings.PAPER),
    }
    for title, model in rows.items():
        shares = [
            evaluate_labelling(model(category), spg(data, category, "valid"))[:2]
            for category in spg_categories(data)
        ]
        click.echo("{:<20} P {:.1%}  C {:.1%}".format(title, *np.mean(shares, axis=0)))


def overlays(data):
    always = {"built in": builtin}
    if_new = {"650 drawings": trained(data, 650), "60 drawings": trained(data, 60)}
    drawings = [drawing for category in spg_categories(data) for drawing in spg(data, category, "valid")]
    recalls, new = (
        {},
        [name for name in spg_categories(data) if name not in pretraining_categories(data)][::2],
    )
    for category in spg_categories(data):
        # Trained models are scored only on categories that the pretrained verifier has not seen, or their
        # recall would be too high. The page network has seen them all, so `new_categories` is the fairer
        # test.
        rows = always | if_new if category in new else always
        pages = overlay(drawings, category, OVERLAYS, sizes=HEAP_SIZE_SHARES)
        for title, model in rows.items():
            recall = evaluate_detection(model(category), pages, category).equal_error_recall
            recalls.setdefault(title, {})[category] = recall
    for title, by_category in recalls.items():
        worst = ", ".join(
            f"{name} {by_category[name]:.0%}" for name in sorted(by_category, key=by_category.get)[:3]
        )
        click.echo(
            f"{title:<20} recall = precision at {np.mean(list(by_category.values())):.1%}  (worst: {worst})"
        )


def scenes(data):
    pages = read_drawings(data / "scenes.ndjson")
    recalls = []
    for name, category in {"body": "yoga", "flower": "flower", "house": "house"}.items():
        whole, odd = (
            evaluate_detection(InkModel.builtin(name), some, category).curve for some in (pages, pages[1::2])
        )
        found, false = whole.at_score(0.5)
        recalls.append((whole.detection_rate(0.3), odd.detection_rate(0.3)))
        click.echo(
            f"{name:<8} {whole.objects:>3} objects  {recalls[-1][0]:.1%} at 0.3 false per scene  "
            f"(odd scenes {recalls[-1][1]:.1%})  score >= 0.5: {found:.1%} "
            f"at {false:.2f}"
        )
    click.echo("mean     {:.1%}  (odd scenes {:.1%})".format(*np.mean(recalls, axis=0)))


def new_categories(data):
    """Categories that no shipped weight knows by name: trained on the even scenes, and sought in the odd."""
    pages = read_drawings(data / "scenes.ndjson")
    for category in ("tree", "table", "cloud", "chair"):
        drawings = [
            Drawing([page.strokes[index] for index in strokes], parts=[category] * len(strokes))
            for page in pages[::2]
            for name, strokes in page.objects
            if name == category
        ]
        curve = evaluate_detection(InkModel.train(drawings, category=category), pages[1::2], category).curve
        found, false = curve.at_score(0.5)
        click.echo(
            f"{category:<6} from {len(drawings)}: {curve.detection_rate(0.3):.1%} at 0.3 false per scene  "
            f"score >= 0.5: {found:.1%} at {false:.2f}"
        )


def join_two_parts(drawing):
    """The strokes with two of different parts joined where their ends meet, and the part of each point."""
    near = 0.04 * np.ptp(np.concatenate(drawing.strokes), axis=0).max()
    ways = [(i, stroke[::step]) for i, stroke in enumerate(drawing.strokes) for step in (1, -1)]
    for i, first in ways:
        for j, second in ways:
            if drawing.parts[i] != drawing.parts[j] and np.hypot(*(first[-1] - second[0])) < near:
                rest = [stroke for k, stroke in enumerate(drawing.strokes) if k not in (i, j)]
                truth = [drawing.parts[i]] * len(first) + [drawing.parts[j]] * len(second)
                return Drawing([np.concatenate([first, second]), *rest]), np.array(truth)
    return None


def cutting(data):
    """How well a stroke that draws two parts is cut, and how often a stroke as drawn is cut."""
    uncut, cut, split = [], [], []
    for category in spg_categories(data):
        model = builtin(category)
        for drawing in spg(data, category, "valid"):
            split += [len(found.parts) > len(found.strokes) for found in model.detect(drawing)]
            joined, truth = join_two_parts(drawing) or (None, None)
            for found in model.detect(joined)[:1] if joined else ():
                if spans := [span for span in found.parts if span.stroke == 0]:
                    cut.append(sum((truth[s.start : s.end] == s.name).sum() for s in spans) / len(truth))
                    uncut.append((truth == model.label(joined)[0]).mean())
    click.echo(
        f"{len(cut)} joined strokes: {np.mean(cut):.1%} of points right, {np.mean(uncut):.1%} without cuts"
    )
    click.echo(f"{len(split)} objects as drawn: {np.mean(split):.1%} have a stroke cut")


if __name__ == "__main__":
    run_sections(__doc__, labelling, overlays, scenes, new_categories, cutting)
