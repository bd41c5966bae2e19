"""The generated sketches and scenes that the verifier learns from."""

from dataclasses import dataclass

import numpy as np

import sketchdet_native as sd

from ..scenes.drawn import drawn_scene, open_symbol
from ..scenes.kinds import Kind, warped
from ..scenes.planted import Scene, planted_scene
from ..scenes.textures import Materials

# Each class is sketched exactly, as a relative's silhouette, and as a doodle: (variety, doodle).
STYLES = {"exact": (0, False), "relative": (0.7, False), "doodle": (1.3, True)}
OBJECTS_PER_SCENE = (1, 2, 2, 3, 4)


@dataclass(frozen=True)
class Corpus:
    sketches: dict[Kind, dict[str, sd.Sketch]]
    scenes: list[Scene]


def make_corpus(rng: np.random.Generator, kinds: int, scenes: int) -> Corpus:
    materials = Materials(rng, 68)
    sketches = {}
    while len(sketches) < kinds:
        kind = Kind(int(rng.integers(2**31)))
        try:
            sketches[kind] = {name: kind.sketch(rng, *style) for name, style in STYLES.items()}
        except sd.InputError:  # Too thin to draw.
            continue
    pool = list(sketches)
    picks = (rng.choice(kinds, rng.choice(OBJECTS_PER_SCENE), replace=False) for _ in range(scenes))
    return Corpus(sketches, [planted_scene(rng, materials, [pool[k] for k in pick]) for pick in picks])


def make_drawings(rng: np.random.Generator, photos: Corpus, scenes: int) -> Corpus:
    """Line drawings of some classes of `photos`, and of as many plain, open symbols."""
    sketches = dict(list(photos.sketches.items())[:scenes])
    for seed in range(scenes):
        stroke = open_symbol(rng)
        sketches[Kind(seed)] = {
            name: sd.Sketch.from_strokes(warped(rng, [stroke], 0.02 * variety))
            for name, (variety, _) in STYLES.items()
        }
    kinds = list(sketches)
    picks = ([kinds[k] for k in rng.choice(len(kinds), 3, replace=False)] for _ in range(scenes))
    return Corpus(
        sketches,
        [
            drawn_scene(rng, {kind: sketches[kind][rng.choice(["exact", "doodle"])] for kind in pick})
            for pick in picks
        ],
    )
