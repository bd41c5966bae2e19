"""A pretrained DINOv2 model's view of photos and sketches, as unit vectors. Needs the `semantic` extra."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..arrays import Bytes, Floats
from ..errors import InputError, install_advice
from ..io.files import blame
from ..sketch import Sketch
from .embedding_model import EmbeddingModel, Weights, check_type, download, on_disk
from .scribbles import scribbles

DEFAULT_MODEL = "facebook/dinov2-small"
SIDE_PX = 168  # Twelve of the model's patches. It was trained on 224, which takes nearly twice the time.
CHANNEL_MEANS, CHANNEL_DEVIATIONS = (
    (0.485, 0.456, 0.406),
    (0.229, 0.224, 0.225),
)  # ImageNet's, as in training.

# Distances between two mean embeddings of the scribbles, which have a length of nearly 1.
SAME_WEIGHTS = 0.01  # So near, embeddings are kept under a new revision. Otherwise they are made again.
OTHER_WEIGHTS = 0.15  # Releases draw the scribbles a little differently, which moves them by about 0.06.

SKETCH_SHARE = 0.8  # Of the picture's side.
PEN_PX, CLOSED_GAP_PX = 2, 5
FILL_GREY = 80
FRACTION_BITS = 4


class Embedder:
    def __init__(self, network: Any, revision: str) -> None:
        self._network, self.revision = network, revision

    @cached_property
    def scribble(self) -> Floats:
        """The mean embedding of random doodles."""
        return np.asarray(self.embed([sketch_picture(sketch) for sketch in scribbles()]).mean(axis=0))

    def made(self, model: EmbeddingModel, tolerance: float = SAME_WEIGHTS) -> bool:
        """Whether these are its weights. Where no revision was kept, the scribbles tell."""
        if model.revision is not None:
            return model.revision == self.revision
        is_comparable = model.scribble.shape == self.scribble.shape
        return is_comparable and bool(np.linalg.norm(model.scribble - self.scribble) < tolerance)

    def embed(self, pictures: Sequence[Bytes]) -> Floats:
        """A row for each picture from `photo_picture` or `sketch_picture`."""
        import torch

        values = (np.array(pictures) / 255 - CHANNEL_MEANS) / CHANNEL_DEVIATIONS
        with torch.inference_mode():
            batch = torch.tensor(values, dtype=torch.float32).permute(0, 3, 1, 2)
            vectors: Floats = torch.nn.functional.normalize(self._network(batch).pooler_output).numpy()
        return vectors


_loaded: dict[Weights, Embedder] = {}
_loading = threading.Lock()


def load_embedder(model: EmbeddingModel) -> Embedder:
    """With the weights that made an index's embeddings. Nothing is asked of the network."""
    _check_extra()
    with blame(model.name, "the model cannot be loaded"):
        weights = on_disk(model.name, model.revision)
        if weights is None:
            raise InputError(f"{model.name}: the index's model is not here; index --semantic gets it")
        embedder = _embedder(weights)
    if not embedder.made(model, OTHER_WEIGHTS):
        raise InputError(
            f"{model.name}: has other weights than those that made the index; index --semantic renews that"
        )
    return embedder


def fetch_embedder(name: str, revision: str | None) -> Embedder:
    """`name` is an absolute path, or a model on Hugging Face, where no `revision` means the newest."""
    _check_extra()
    with blame(name, "the model cannot be loaded"):
        weights = on_disk(name, revision) if revision or os.path.isabs(name) else None  # noqa: PTH117
        return _embedder(weights or download(name, revision))


def _check_extra() -> None:
    for package in ("torch", "transformers"):
        if find_spec(package) is None:
            raise InputError(f"semantic search needs {package}: {install_advice('semantic')}")


def _embedder(weights: Weights) -> Embedder:
    with _loading:
        if weights not in _loaded:
            _loaded[weights] = Embedder(_network(weights.folder), weights.revision)
        return _loaded[weights]


def _network(folder: Path) -> Any:
    import torch
    import transformers

    check_type(folder)
    showed_progress = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.Dinov2Model.from_pretrained(
            folder, local_files_only=True, use_safetensors=True, dtype=torch.float32
        )
    finally:
        if showed_progress:
            transformers.logging.enable_progress_bar()


def photo_picture(pixels: Bytes) -> Bytes:
    """The whole photo, squeezed into the model's square."""
    picture = Image.fromarray(pixels).resize((SIDE_PX, SIDE_PX), Image.Resampling.BICUBIC, reducing_gap=3)
    return np.asarray(picture.convert("RGB"))


def sketch_picture(sketch: Sketch) -> Bytes:
    """Black lines around a grey body. The model knows a solid thing far better than a wire frame."""
    low, high = np.reshape(sketch.box, (2, 2))
    scale = SIDE_PX * SKETCH_SHARE / (high - low).max()
    paths = [
        (((contour.path - (low + high) / 2) * scale + SIDE_PX / 2) * 2**FRACTION_BITS).astype(np.int32)
        for contour in sketch.contours
    ]
    ink = cv2.polylines(np.zeros((SIDE_PX, SIDE_PX), np.uint8), paths, False, 1, PEN_PX, shift=FRACTION_BITS)
    closed = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((CLOSED_GAP_PX, CLOSED_GAP_PX), np.uint8))
    bodies, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    picture = np.full((SIDE_PX, SIDE_PX, 3), 255, np.uint8)
    cv2.drawContours(picture, bodies, -1, (FILL_GREY,) * 3, cv2.FILLED)
    cv2.polylines(picture, paths, False, (0, 0, 0), PEN_PX, cv2.LINE_AA, FRACTION_BITS)
    return picture
