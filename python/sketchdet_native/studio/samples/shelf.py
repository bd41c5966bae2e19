"""Paints each sample when it is first asked for, and keeps it among the studio's pictures."""

import threading
from functools import cache

import numpy as np

from ...detect.export.records import Record, rounded_contours
from ...index import Index
from ..pictures import Pictures, jpeg
from .scenes import BY_VIEW


class Samples:
    views = tuple(BY_VIEW)

    def __init__(self, pictures: Pictures) -> None:
        self._pictures, self._lock = pictures, threading.RLock()
        self._record, self._index = cache(self._painted), cache(self._indexed)

    def record(self, view: str) -> Record:
        """What the view starts from."""
        with self._lock:
            return self._record(view)

    def index(self) -> Index:
        """Of the search's sample."""
        with self._lock:
            return self._index()

    def _painted(self, view: str) -> Record:
        scenes, folder = BY_VIEW[view](np.random.default_rng(0)), self._pictures.temporary_folder(view)
        keys = {}
        for name, pixels in scenes.pictures.items():
            (folder / name).write_bytes(jpeg(pixels))
            keys[name] = self._pictures.key(folder, str(folder / name))
        height, width = next(iter(scenes.pictures.values())).shape[:2]
        return {
            "pictures": [{"key": key, "name": name} for name, key in keys.items()],
            "width": width,
            "height": height,
            "examples": [{"label": label, "box": box} for label, box in scenes.boxes],
            "good": [keys[name] for name in scenes.good],
            "strokes": rounded_contours(scenes.strokes),
        }

    def _indexed(self) -> Index:
        self.record("search")
        folder = self._pictures.temporary_folder("search")
        return Index.build(folder, folder.with_suffix(".index"))
