"""Embeds photos and sketches as unit vectors, with a pretrained model. Needs the `semantic` extra."""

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
from .embedding_model import Architecture, EmbeddingModel, Weights, architecture_of, download, on_disk
from .scribbles import scribbles

DEFAULT_MODEL = "google/siglip-base-patch16-224"

# Where an index has no revision, its model is known by the mean embedding of the scribbles, whose length is
# nearly 1. These are distances between the stored mean and today's.
MAX_DRIFT_TO_KEEP = 0.01  # Within it, an update keeps the embeddings. Otherwise it makes them again.
MAX_DRIFT_TO_SEARCH = 0.15  # Releases draw the scribbles a little differently, which moves the mean by 0.06.

SKETCH_SHARE = 0.8  # Of the picture's side, which the sketch spans.
PEN_SHARE = 1 / 80  # The width of its lines, as a share of that side.
MAX_GAP_PX = 5  # An outline with no wider gap is filled as if it were closed.
FILL_GREY = 80  # From 0 for black to 255 for white.
FRACTION_BITS = 4  # OpenCV draws between pixels from fixed-point coordinates.


class Embedder:
    """A loaded model."""

    def __init__(self, weights: Weights) -> None:
        self.revision = weights.revision
        self._architecture = architecture_of(weights.folder)
        self._network = _load_network(weights.folder, self._architecture)
        self._side_px: int = self._architecture.side_px or self._network.config.image_size

    @cached_property
    def scribble(self) -> Floats:
        """The mean embedding of random doodles."""
        return np.asarray(self.embed_sketches(scribbles()).mean(axis=0))

    def made(self, model: EmbeddingModel, max_drift: float = MAX_DRIFT_TO_KEEP) -> bool:
        """Whether the embeddings of an index with this `model` came from these weights."""
        if model.revision is not None:
            return model.revision == self.revision
        is_comparable = model.scribble.shape == self.scribble.shape
        return is_comparable and bool(np.linalg.norm(model.scribble - self.scribble) < max_drift)

    def photo_picture(self, pixels: Bytes) -> Bytes:
        """The whole photo, squeezed into the model's square."""
        size = self._side_px, self._side_px
        picture = Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC, reducing_gap=3)
        return np.asarray(picture.convert("RGB"))

    def embed_sketches(self, sketches: Sequence[Sketch]) -> Floats:
        return self.embed([_sketch_picture(sketch, self._side_px) for sketch in sketches])

    def embed(self, pictures: Sequence[Bytes]) -> Floats:
        """A row for each picture from `photo_picture`."""
        import torch

        values = (np.array(pictures) / 255 - self._architecture.means) / self._architecture.deviations
        with torch.inference_mode():
            batch = torch.tensor(values, dtype=self._network.dtype).permute(0, 3, 1, 2)
            pooled = self._network(batch).pooler_output.float()
            vectors: Floats = torch.nn.functional.normalize(pooled).numpy()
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
    if not embedder.made(model, MAX_DRIFT_TO_SEARCH):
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
            _loaded[weights] = Embedder(weights)
        return _loaded[weights]


def _load_network(folder: Path, architecture: Architecture) -> Any:
    import torch
    import transformers

    # Processors with instructions for 16-bit floats embed faster in them. Others would be far slower.
    capabilities: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
    is_halved = architecture.allows_bfloat16 and capabilities.get("avx512_bf16")
    logging = transformers.logging
    showed_progress, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # It would list all the weights of SigLIP's text encoder as unused.
    try:
        network, report = getattr(transformers, architecture.network_class).from_pretrained(
            folder,
            local_files_only=True,
            use_safetensors=True,
            output_loading_info=True,
            dtype=torch.bfloat16 if is_halved else torch.float32,
        )
    finally:
        logging.set_verbosity(verbosity)
        if showed_progress:
            logging.enable_progress_bar()
    if report["missing_keys"]:
        raise ValueError(f"its files lack the weights {min(report['missing_keys'])}")
    return network


def _sketch_picture(sketch: Sketch, side_px: int) -> Bytes:
    """Black lines around a grey body, since a model knows a solid thing better than a wire frame."""
    low, high = np.reshape(sketch.box, (2, 2))
    scale, pen_px = side_px * SKETCH_SHARE / (high - low).max(), max(round(side_px * PEN_SHARE), 1)
    paths = [
        (((contour.path - (low + high) / 2) * scale + side_px / 2) * 2**FRACTION_BITS).astype(np.int32)
        for contour in sketch.contours
    ]
    ink = cv2.polylines(np.zeros((side_px, side_px), np.uint8), paths, False, 1, pen_px, shift=FRACTION_BITS)
    closed = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((MAX_GAP_PX, MAX_GAP_PX), np.uint8))
    bodies, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    picture = np.full((side_px, side_px, 3), 255, np.uint8)
    cv2.drawContours(picture, bodies, -1, (FILL_GREY,) * 3, cv2.FILLED)
    cv2.polylines(picture, paths, False, (0, 0, 0), pen_px, cv2.LINE_AA, FRACTION_BITS)
    return picture
