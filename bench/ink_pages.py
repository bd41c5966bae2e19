"""How well whole pages are read: flowcharts, single doodles, pictures of both, and real photos of diagrams.

python -m bench.ink_pages ../shared/data/ink diagrams trained false_doodles single_doodles photos

Flowcharts are scored in two halves by writer. The generators were designed with the first half in view.
"""

import io
import json
import time
from collections import Counter
from functools import cache

import click
import cv2
import numpy as np
from PIL import Image, ImageDraw

from sketchdet_native import Drawing, InkModel, InkRecognizer, read_drawings
from sketchdet_native.evaluation import box_iou
from sketchdet_native.ink.results import DIAGRAM_CATEGORIES
from sketchdet_native.io.vector.inkml import read_arrows

from .ink_sections import run_sections

NAMES = {
    "process": "box",
    "decision": "diamond",
    "data": "parallelogram",
    "terminator": "pill",
    "connection": "circle",
}
# A symbol is found if its box and the true one, each grown by this margin, have an IoU above MIN_IOU.
BOX_MARGIN_UNITS = 10
MIN_IOU = 0.7


@cache
def halves(data):
    """The flowcharts, split by writer into two lists of (page with shuffled strokes, its arrows' ends)."""
    rng, by_writer = np.random.default_rng(0), {}
    for path in sorted(data.glob("flowcharts/*.inkml")):
        (page,) = read_drawings(path)
        order = rng.permutation(len(page.strokes))
        objects = [(NAMES.get(name, name), order.argsort()[list(strokes)]) for name, strokes in page.objects]
        shuffled = Drawing([page.strokes[index] for index in order], objects=objects)
        by_writer.setdefault(int(path.stem.split("_")[0].removeprefix("writer")), []).append(
            (shuffled, read_arrows(path))
        )
    writers = sorted(by_writer)
    return [[pair for writer in writers[first::2] for pair in by_writer[writer]] for first in (0, 1)]


def scan(drawing, side_px, width_px=3):
    """The drawing as a JPEG's pixels, with its scale and origin. Training renders in another way."""
    points = np.concatenate(drawing.strokes)
    scale = side_px / np.ptp(points, axis=0).max()
    origin = points.min(0) - 20 / scale
    picture = Image.new("L", tuple(2 * (np.ptp(points, axis=0) * scale + 40).astype(int)), 240)
    for stroke in drawing.strokes:
        line = 2 * scale * (np.r_[stroke, stroke[-1:] + 1 / scale] - origin)
        ImageDraw.Draw(picture).line(line.ravel().tolist(), 40, 2 * width_px, "curve")
    picture.reduce(2).save(file := io.BytesIO(), "JPEG", quality=85)
    return np.asarray(Image.open(file)), scale, origin


def score(recognizer, pages, as_pictures=False):
    """F1 for each kind of symbol, and the share of the found arrows with both ends right."""
    counts, grow = Counter(), BOX_MARGIN_UNITS * np.array([-1, -1, 1, 1])
    for page, arrows in pages:
        source, scale, origin = scan(page, 1200) if as_pictures else (page, 1, np.zeros(2))
        found = recognizer.detect(source)
        inks = [np.concatenate([page.strokes[index] for index in symbol.strokes]) for symbol in page.objects]
        boxes = np.reshape([symbol.box for symbol in found], (-1, 4)) / scale + np.tile(origin, 2)
        overlaps = box_iou(boxes + grow, [np.r_[ink.min(0), ink.max(0)] + grow for ink in inks])
        hit = {}
        for symbol, row in zip(found, overlaps, strict=True):
            row = row * [
                true.category == symbol.category and n not in hit.values()
                for n, true in enumerate(page.objects)
            ]
            if row.max() > MIN_IOU:
                hit[id(symbol)] = row.argmax()
        # An end is right if it is the right node, whatever shape that was taken for.
        place = {
            id(symbol): row.argmax() for symbol, row in zip(found, overlaps, strict=True) if row.max() > 0.5
        }
        for symbol in (*found, *page.objects):
            kind = symbol.category if symbol.category in ("arrow", "text") else "shape"
            counts[kind] += 1
            counts[kind, "hit"] += 2 * (id(symbol) in hit)
            if kind == "arrow" and (ends := arrows.get(hit.get(id(symbol)))):
                counts["ends"] += 1
                counts["ends", "hit"] += ends == (place.get(id(symbol.source)), place.get(id(symbol.target)))
    return {kind: counts[kind, "hit"] / max(counts[kind], 1) for kind in ("shape", "arrow", "text", "ends")}


def listed(figures):
    return "  ".join(f"{kind} {share:.1%}" for kind, share in figures.items())


def diagrams(data):
    for name, as_pictures in (("diagram", False), ("whiteboard", False), ("diagram", True)):
        for half, pages in enumerate(halves(data), 1):
            figures = score(InkRecognizer.builtin(name), pages, as_pictures)
            click.echo(f"{name}{', as pictures' * as_pictures}, half {half}: F1 {listed(figures)}")


def trained(data):
    first, second = halves(data)
    recognizer = InkRecognizer.train([page for page, _ in first])
    click.echo(f"trained on half 1, half 2: F1 {listed(score(recognizer, second))}")


def false_doodles(data):
    models = [InkModel.builtin(name) for name in InkModel.builtin_names()]
    for half, pages in enumerate(halves(data), 1):
        false = sum(len(model.detect(page)) for page, _ in pages for model in models)
        click.echo(f"half {half}: {false / len(pages):.2f} false objects per flowchart, from all models")


def single_doodles(data):
    recognizer = InkRecognizer.builtin("doodles")
    drawings = [
        drawing for path in sorted(data.glob("parts/*.valid.ndjson")) for drawing in read_drawings(path)
    ]
    for title, convert in {
        "strokes": lambda drawing: drawing,
        "pictures": lambda drawing: scan(drawing, 256)[0],
    }.items():
        best, found = 0, 0
        for drawing in drawings:
            for first in recognizer.detect(convert(drawing), min_score=0)[:1]:
                best += (is_right := first.category == drawing.category)
                found += is_right and first.score >= 0.5
        click.echo(
            f"as {title}: best right {best / len(drawings):.1%}, and scores 0.5 {found / len(drawings):.1%}"
        )


def photos(data):
    """The time for a validation page of hdBPMN on one thread, and the doodles that are wrongly seen there."""
    cv2.setNumThreads(1)
    folder = data.parent / "real/diagrams"
    rows = json.loads((folder / "truth.json").read_text())["images"]
    paths = [folder / row["file"] for row in rows if row["split"] == "val"]
    for name in ("diagram", "whiteboard"):
        recognizer, times, doodles = InkRecognizer.builtin(name), [], Counter()
        for path in paths:
            start = time.process_time()
            found = recognizer.detect(path)
            times.append(1000 * (time.process_time() - start))
            doodles.update(thing.category for thing in found if thing.category not in DIAGRAM_CATEGORIES)
        click.echo(
            f"{name}, {len(paths)} pages: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms, "
            f"doodles {dict(doodles)}"
        )


if __name__ == "__main__":
    run_sections(__doc__, diagrams, trained, false_doodles, single_doodles, photos)
