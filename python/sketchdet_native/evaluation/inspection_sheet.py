"""A contact sheet of the frames that an inspection comes nearest to getting wrong."""

import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from ..detect.batch.inputs import Images, Item, items
from ..detect.batch.query import Query
from ..detect.draw import draw
from ..io.files import FilePath
from ..io.output import make_folder, save_picture
from .inspection import Judged
from .sheets import COLUMNS, PAPER, TILE_PX, captioned, sheet_of

if TYPE_CHECKING:
    from ..detect.detector import Detector

SHEET_NAME = "mistakes.png"
ROWS_PER_KIND = 2  # The sheet has this many rows of good frames, and as many of bad ones.
MARGIN_SHARE = 0.08  # The margin around the parts in a tile, as a share of their diagonal.


def write_inspection_sheet(
    detector: "Detector", good: Images, bad: Images, frames: Sequence[Judged], folder: FilePath
) -> None:
    """Writes the sheet into `folder`. `frames` are what `judge_frames` gave for `good` and `bad`."""
    make_folder(folder)
    order = sorted(range(len(frames)), key=lambda k: frames[k].anomaly)
    worst_good = [k for k in order[::-1] if frames[k].is_good][: ROWS_PER_KIND * COLUMNS]
    best_bad = [k for k in order if not frames[k].is_good][: ROWS_PER_KIND * COLUMNS]
    stream = chain(items(good, plane=detector.plane), items(bad, plane=detector.plane))
    tiles = {
        k: _tile(detector, item, frames[k]) for k, item in enumerate(stream) if k in (*worst_good, *best_bad)
    }
    gap = [Image.new("RGB", (1, 1), PAPER)] * (-len(worst_good) % COLUMNS)
    title = f"Good frames of high anomaly, then bad ones of low; tolerance {detector.tolerance:g}"
    sheet = sheet_of(title, [*map(tiles.__getitem__, worst_good), *gap, *map(tiles.__getitem__, best_bad)])
    save_picture(sheet, Path(folder, SHEET_NAME))


def _tile(detector: "Detector", item: Item, frame: Judged) -> Image.Image:
    result, image = Query(detector).search(item)
    if image is None:
        raise result.error or AssertionError
    found = result.detections
    picture = Image.fromarray(draw(image, found, differences=True))
    if found:
        low, high = found.boxes[:, :2].min(axis=0), found.boxes[:, 2:].max(axis=0)
        margin = MARGIN_SHARE * math.hypot(*(high - low))
        picture = picture.crop(tuple(np.r_[low - margin, high + margin].clip(0, picture.size * 2).tolist()))
    measure = (
        f"anomaly {frame.anomaly:.2f}"
        if math.isfinite(frame.anomaly)
        else f"{len(found)} found" + ", unchecked" * any(math.isinf(part.anomaly) for part in found)
    )
    truth = "good" if frame.is_good else "bad"
    verdict = "failed" if frame.anomaly > detector.tolerance else "passed"
    caption = f"{item.short_name}\n{truth}, {verdict}: {measure}"
    return captioned(ImageOps.pad(picture, (TILE_PX, TILE_PX), color=PAPER), caption)
