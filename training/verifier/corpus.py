"""The generated sketches and scenes that the verifier learns from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import sketchdet_native as sd

from ..scenes.kinds import Kind
from ..scenes.planted import Planted, planted_scene
from ..scenes.textures import Materials

KINDS_PER_SCENE = 4


@dataclass(frozen=True)
class Corpus:
    sketches: dict[Kind, dict[str, sd.Sketch]]  # Each class exactly, as a relative's silhouette, and doodled.
    scenes: list[tuple[NDArray[np.uint8], list[Planted]]]


def make_corpus(seed: int, kinds: int, scenes: int) -> Corpus:
    rng = np.random.default_rng(seed)
    materials = Materials(rng, 255)
    sketches = {}
    while len(sketches) < kinds:
        kind = Kind(int(rng.integers(2**31)))
        try:
            sketches[kind] = {
                "exact": kind.sketch(rng, 0, doodle=False),
                "relative": kind.sketch(rng, 0.5, doodle=False),
                "doodle": kind.sketch(rng, 1.15, doodle=True),
            }
        except sd.InputError:  # Too thin to draw.
            continue
    pool = list(sketches)
    picks = (rng.choice(kinds, KINDS_PER_SCENE, replace=False) for _ in range(scenes))
    return Corpus(sketches, [planted_scene(rng, materials, [pool[k] for k in pick]) for pick in picks])
