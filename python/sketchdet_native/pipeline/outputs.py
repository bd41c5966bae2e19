"""Where a run writes, and the check that this harms none of its inputs."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..detect.batch.inputs import INPUT_SUFFIXES
from ..errors import OptionError
from ..io.files import FilePath
from ..io.video import VIDEO_SUFFIXES

VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What a run writes. Any number may be given, and each is named like its option of `sketchdet detect`.

    out, csv, coco: files of JSON Lines, of CSV and of COCO JSON.
    truth: COCO annotations, whose ids `coco` then uses.
    draw, masks, yolo: folders that get a picture, a numbered mask or YOLO text for each image.
        A `draw` with a video's extension is one video.
    yolo_boxes: the YOLO text has boxes in place of outlines.
    parts: the JSON lines list each object's parts, and the pictures colour them.
    differences: the JSON lines, the CSV and the pictures show where each rigid object differs from its model.
    """

    out: FilePath | None = None
    csv: FilePath | None = None
    coco: FilePath | None = None
    truth: FilePath | None = None
    draw: FilePath | None = None
    masks: FilePath | None = None
    yolo: FilePath | None = None
    yolo_boxes: bool = False
    parts: bool = False
    differences: bool = False

    @property
    def files(self) -> dict[str, Path]:
        return self._given("out", "csv", "coco")

    @property
    def folders(self) -> dict[str, Path]:
        return self._given("masks", "yolo") if self.video else self._given("draw", "masks", "yolo")

    @property
    def video(self) -> Path | None:
        is_video = self.draw is not None and Path(self.draw).suffix.lower() in VIDEO_SUFFIXES
        return self._given("draw")["draw"] if is_video else None

    @property
    def pictures(self) -> list[Path]:
        """The outputs that hold pictures, which must not be read as inputs."""
        return list(self._given("draw", "masks").values())

    def _given(self, *kinds: str) -> dict[str, Path]:
        return {kind: Path(path) for kind in kinds if (path := getattr(self, kind)) is not None}

    def check(self, images: Collection[Path], others: Collection[Path]) -> None:
        """Refuses outputs that clash, or that would replace an input.

        `images` and `others` are the real paths of the run's inputs, as far as they are known.
        """
        if self.truth is not None and self.coco is None:
            raise OptionError("truth: gives the ids for coco, which is not asked for")
        if self.video and self.video.suffix.lower() not in VIDEO_FORMATS:
            raise OptionError(f"draw: a video must end in one of {', '.join(VIDEO_FORMATS)}")
        for kind, path in (self.files | ({"draw": self.video} if self.video else {})).items():
            if kind != "draw" and path.suffix.lower() in INPUT_SUFFIXES:
                raise OptionError(f"{kind}: {path} is named like a picture or video, but would get text")
            if path.is_dir() or str(path) == "-" or (kind == "out" and path.exists() and not path.is_file()):
                raise OptionError(f"{kind}: {path} is not a file")
            if path.exists() and any(is_same_file(path, source) for source in (*others, *images)):
                raise OptionError(f"{kind}: {path} is one of the inputs")
        for kind, path in self.folders.items():
            if path.exists() and not path.is_dir():
                raise OptionError(f"{kind}: {path} is a file, not a folder")
            real = real_path(path)
            if kind != "yolo" and any(_holds_input(real, image) for image in images):
                raise OptionError(f"{kind}: {path} holds the inputs; choose another folder")
        taken: dict[Path, str] = {}
        for kind, path in (self.files | self._given("draw", "masks")).items():
            if (first := taken.setdefault(real_path(path), kind)) != kind:
                raise OptionError(f"{kind}: {path} is already the output of {first}")


def _holds_input(folder: Path, image: Path) -> bool:
    """Whether `folder` is this input or directly holds it, so that outputs could overwrite it."""
    return folder == image or (folder == image.parent and image.is_file())


def real_path(path: FilePath) -> Path:
    return Path(os.path.realpath(path))


def is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False
