"""Which weights made an index's embeddings, and where they are. Only `download` touches the network."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..arrays import Floats
from ..errors import InputError

CONFIG, WEIGHTS = "config.json", "*.safetensors"


class Architecture(NamedTuple):
    """How to load one family of models, and the pictures that it expects."""

    network_class: str  # In `transformers`.
    side_px: int | None  # None takes the size in the model's configuration.
    means: tuple[float, float, float]  # Of red, green and blue from 0 to 1, as in training.
    deviations: tuple[float, float, float]
    allows_bfloat16: bool


_SIGLIP = Architecture("SiglipVisionModel", None, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5), True)
# DINOv2 takes any size, and is nearly twice as fast at 168 px as at the 224 px of its training.
_DINOV2 = Architecture("Dinov2Model", 168, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), False)
_BY_MODEL_TYPE = {"siglip": _SIGLIP, "siglip_vision_model": _SIGLIP, "dinov2": _DINOV2}


class EmbeddingModel(NamedTuple):
    """What an index stores about its model."""

    name: str  # On Hugging Face, or an absolute path.
    revision: str | None  # As in `Weights`. The first indexes did not keep it.
    scribble: Floats  # The mean embedding of random doodles.


class Weights(NamedTuple):
    folder: Path
    revision: str  # The commit on Hugging Face, or the SHA-256 of the files in a user's folder.


def on_disk(name: str, revision: str | None) -> Weights | None:
    """What a folder holds now, or else that revision of a model if it is in Hugging Face's cache."""
    if os.path.isabs(name):  # noqa: PTH117
        if not os.path.isdir(name):  # noqa: PTH112
            raise InputError(f"{name}: there is no such folder; name the model's place with index --model")
        files = [Path(name, CONFIG), *sorted(Path(name).glob(WEIGHTS))]
        stamps = tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
        return Weights(Path(name), _digest(stamps))
    # The hub's other calls may ask its server something even with `local_files_only`.
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, CONFIG, revision=revision)
    if not isinstance(config, str) or not any((folder := Path(config).parent).glob(WEIGHTS)):
        return None
    return Weights(folder, folder.name)


def download(name: str, revision: str | None) -> Weights:
    """Without a `revision`, the newest."""
    from huggingface_hub import hf_hub_download, snapshot_download

    folder = Path(hf_hub_download(name, CONFIG, revision=revision)).parent
    architecture_of(folder)  # Refuses another kind of model before its weights are downloaded.
    snapshot_download(name, revision=folder.name, allow_patterns=[f"{WEIGHTS}*"])
    return Weights(folder, folder.name)


def architecture_of(folder: Path) -> Architecture:
    if (kind := json.loads((folder / CONFIG).read_bytes()).get("model_type")) not in _BY_MODEL_TYPE:
        raise ValueError(f"it is of the type {kind!r}, not SigLIP or DINOv2")
    return _BY_MODEL_TYPE[kind]


@lru_cache(16)
def _digest(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    """One SHA-256 for all the files. With sizes and times as arguments, a changed file misses the cache."""
    whole = hashlib.sha256()
    for path, _, _ in stamps:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()
