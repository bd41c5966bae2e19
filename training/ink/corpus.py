"""The drawings that each built-in model learns from. None is from the validation split or the scenes."""

import json
from functools import cache
from itertools import pairwise
from pathlib import Path

import figures
import numpy as np
import things
from pen import Pen, simplified
from scenery import SCENERY

from sketchdet_native.io.pen_drawing import Drawing
from sketchdet_native.io.vector import read_drawings

DATA = Path(__file__).resolve().parents[3] / "shared/data/ink"
GENERATORS = {"body": figures.body, "face": figures.face, "flower": things.flower, "house": things.house}
GENERATED_PER_CATEGORY = 2000
REAL_DRAWING_REPEATS = 6  # A model-labelled real drawing counts as this many generated ones.
CORRECTIONS = {"keyborad": "keyboard", "piont": "point"}
FACE_NAMES = {"outline of face": "face", "hair": "face", "moustache": "mouth", "eye or eyebrow": "eye"}


def spg_categories(ink: Path) -> list[str]:
    return sorted(path.name.split(".")[0] for path in (ink / "parts").glob("*.train.ndjson"))


def pretraining_categories(ink: Path) -> list[str]:
    """The SPG categories that the pretrained verifier sees: every second one."""
    return spg_categories(ink)[::2]


@cache
def spg(ink: Path, category: str, split: str = "train") -> list[Drawing]:
    """A category of the SPG data, with its misspelt part names corrected."""
    return [
        Drawing(
            drawing.strokes, parts=[CORRECTIONS.get(name, name) for name in drawing.parts], category=category
        )
        for drawing in read_drawings(ink / "parts" / f"{category}.{split}.ndjson")
    ]


@cache
def generated(category: str, count: int = GENERATED_PER_CATEGORY) -> list[Drawing]:
    rng = np.random.default_rng(list(category.encode()))
    drawings = []
    for number in range(count):
        pen = Pen(rng)
        GENERATORS.get(category, SCENERY[number % len(SCENERY)])(pen)
        drawings.append(pen.drawing(category))
    return drawings


def model_labelled(ink: Path, category: str) -> list[Drawing]:
    """Quick, Draw! drawings whose strokes a language model named from pictures.

    "cuts" are the points at which the first stroke passes to another part, and a null name drops a stroke.
    """
    files = {path.stem: read_drawings(path) for path in (ink / "unlabelled").glob("*.ndjson")}
    drawings = []
    for line in Path(__file__).with_name("model_labels.ndjson").read_text().splitlines():
        labels = json.loads(line)
        if labels["category"] == category:
            (source,) = (drawing for drawing in files[labels["file"]] if drawing.name == labels["key_id"])
            first, *rest = source.strokes
            pieces = [
                first[start : end + 1] for start, end in pairwise([0, *labels.get("cuts", []), len(first)])
            ]
            pairs = zip(pieces + rest, labels["parts"], strict=True)
            strokes, parts = zip(*(pair for pair in pairs if pair[1]), strict=True)
            drawings.append(Drawing(strokes, parts=parts, category=category))
    return drawings


def renamed_faces(ink: Path) -> list[Drawing]:
    """The SPG faces, with the part names of Sadovnik and Chen. Left and right are told by position."""
    rng = np.random.default_rng(0)
    drawings = []
    for face in spg(ink, "face"):
        parts = np.array([FACE_NAMES.get(name, name) for name in face.parts], object)
        x = np.array([(stroke[:, 0].min() + stroke[:, 0].max()) / 2 for stroke in face.strokes])
        for name in ("eye", "ear"):
            centres = x[parts == name]
            middle = (
                (centres.min() + centres.max()) / 2 if name == "eye" and len(centres) > 1 else np.median(x)
            )
            parts[parts == name] = [f"{'left' if place < middle else 'right'} {name}" for place in centres]
        drawings.append(Drawing(simplified(face.strokes, rng), parts=parts, category="face"))
    return drawings


def turned(drawing: Drawing, rng: np.random.Generator) -> Drawing:
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return Drawing([stroke @ turn for stroke in drawing.strokes])


def corpus(ink: Path, name: str) -> tuple[list[Drawing], list[Drawing]]:
    """The labelled drawings of a built-in model, and its background."""
    category = name.removeprefix("spg/")
    others = [drawing for other in spg_categories(ink) if other != category for drawing in spg(ink, other)]
    if name != category:
        return spg(ink, category), others + generated("scenery", 1000)
    # A face on a body is a face, so bodies are no background for faces.
    rivals = [other for other in GENERATORS if other != name and (name, other) != ("face", "body")]
    rng = np.random.default_rng(0)
    # Simplify these as the generated drawings are, or coarse lines would become a sign of the category.
    others = [Drawing(simplified(drawing.strokes, rng)) for drawing in others[::3]]
    others += generated("scenery", 2 * GENERATED_PER_CATEGORY) + [
        drawing for other in rivals for drawing in generated(other)[:500]
    ]
    others += [turned(drawing, rng) for drawing in others[::4]]
    if name == "face":
        return generated(name)[:1400] + renamed_faces(ink), others
    return generated(name) + model_labelled(ink, name) * REAL_DRAWING_REPEATS, others
