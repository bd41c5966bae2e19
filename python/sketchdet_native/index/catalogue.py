"""What a search needs of all photos at once. The last one read is kept, since searches come in runs."""

import os
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..backends import Kernels
from .embedding_model import EmbeddingModel
from .regions import Regions
from .store import Store
from .summary import summarise_all


class Embeddings(NamedTuple):
    model: EmbeddingModel
    mean: Floats  # What all photos share.
    vectors: Floats  # Less the mean, and of unit length. A photo that has none yet gets zeros.


class Catalogue(NamedTuple):
    """A row for each photo."""

    numbers: Ints
    names: list[str]
    regions: Regions
    chance: Floats
    diagonals: Floats  # In pixels.
    embeddings: Embeddings | None


_last: dict[object, Catalogue] = {}


def read_catalogue(store: Store, kernels: Kernels, workers: int) -> Catalogue:
    global _last
    if known := _last.get(store.revision()):
        return known
    store.renew_summaries(lambda photos: summarise_all(photos, kernels, workers))
    revision = store.revision()
    numbers, names, regions, chance, diagonals = store.summaries()
    model = store.embedding_model()
    embeddings = model and _centred(model, store.embeddings(numbers, len(model.scribble)))
    catalogue = Catalogue(numbers, list(map(os.fsdecode, names)), regions, chance, diagonals, embeddings)
    _last = {revision: catalogue}
    return catalogue


def _centred(model: EmbeddingModel, vectors: Floats) -> Embeddings:
    present = vectors.any(axis=1)
    mean = vectors.sum(axis=0) / max(int(present.sum()), 1)
    vectors -= mean
    vectors *= (present / (np.linalg.norm(vectors, axis=1) + 1e-6))[:, None]
    return Embeddings(model, mean, vectors)
