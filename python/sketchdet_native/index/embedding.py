"""A pretrained DINOv2 model's view of photos and sketches, as unit vectors. Needs the `semantic` extra."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..arrays import Bytes, Floats
from ..errors import InputError, install_advice
from ..io.files import blame
from ..sketch import Sketch

DEFAULT_MODEL = "facebook/dinov2-small"
SIDE_PX = 168  # Twelve of the model's patches. It was trained on 224, which takes nearly twice the time.
CHANNEL_MEANS, CHANNEL_DEVIATIONS = (
    (0.485, 0.456, 0.406),
    (0.229, 0.224, 0.225),
)  # ImageNet's, as in training.

SKETCH_SHARE = 0.8  # Of the picture's side.
PEN_PX, CLOSED_GAP_PX = 2, 5
FILL_GREY = 80
FRACTION_BITS = 4


class Embedder:
    def __init__(self, network: Any) -> None:
        self._network = network

    def embed(self, pictures: Sequence[Bytes]) -> Floats:
        """A row for each picture from `photo_picture` or `sketch_picture`."""
        import torch

        values = (np.array(pictures) / 255 - CHANNEL_MEANS) / CHANNEL_DEVIATIONS
        with torch.inference_mode():
            batch = torch.tensor(values, dtype=torch.float32).permute(0, 3, 1, 2)
            vectors: Floats = torch.nn.functional.normalize(self._network(batch).pooler_output).numpy()
        return vectors


_loaded: dict[str, Embedder] = {}
_loading = threading.Lock()


def load_embedder(model: str, *, download: bool = False) -> Embedder:
    """`model` is a name on Hugging Face, or a folder. Without `download`, nothing is asked of the network."""
    with _loading:
        if model not in _loaded:
            _loaded[model] = _load(model, download)
        return _loaded[model]


def _load(model: str, download: bool) -> Embedder:
    try:
        import torch
        import transformers
    except ModuleNotFoundError as error:
        raise InputError(f"semantic search needs {error.name}: {install_advice('semantic')}") from error

    if os.path.isabs(model) and not os.path.isdir(model):  # noqa: PTH112, PTH117
        raise InputError(f"{model}: there is no such folder; name the model's place with index --model")
    problem = "the model cannot be loaded" if download else "the model is not here; index --semantic gets it"
    showed_progress = transformers.logging.is_progress_bar_enabled()
    with blame(model, problem):
        config = transformers.AutoConfig.from_pretrained(
            model, local_files_only=not download, trust_remote_code=False
        )
        if config.model_type != "dinov2":
            raise InputError(f"{model}: is a model of the type {config.model_type!r}, not DINOv2")
        transformers.logging.disable_progress_bar()
        try:
            network = transformers.Dinov2Model.from_pretrained(
                model, local_files_only=not download, use_safetensors=True, dtype=torch.float32
            )
        finally:
            if showed_progress:
                transformers.logging.enable_progress_bar()
    return Embedder(network)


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
