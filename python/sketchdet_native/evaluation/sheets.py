"""Contact sheets of a sketch's misses and false positives."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..io.files import FilePath
from ..io.output import make_folder, save_picture
from ..io.photo import read_photo
from .ranking import box_iou
from .scores import WORKING_FPPI, Mistake, Trial

TILE_PX = 256
CAPTION_PX = 32
COLUMNS = 6
MOST_TILES = 24
TILE_CONTEXT = 1.3  # A tile shows a square whose side is this multiple of its boxes' longer side.
TRUE_COLOUR = "#00e676"
FOUND_COLOUR = "#ff3d81"
OUTLINE_COLOUR = "#ffea00"
PAPER = "#202124"
LEGEND = "Green: true box. Pink: detection. Yellow: its outline."


def write_sheets(trials: Iterable[Trial], folder: FilePath) -> None:
    """Write `<category>-<sketch>-misses.png` and `...-false-positives.png` for each trial."""
    make_folder(folder)
    for trial in trials:
        cut = f"at {WORKING_FPPI} FPPI, scores from {trial.curve.threshold(WORKING_FPPI):.3f} count"
        for kind, mistakes in (("misses", trial.misses()), ("false-positives", trial.false_positives())):
            shown = mistakes[:MOST_TILES]
            title = f"{trial.category}, {trial.sketch}: {len(shown)} of {len(mistakes)} {kind}; {cut}"
            name = f"{trial.category}-{trial.sketch}-{kind}.png".replace("/", "_")
            save_picture(
                sheet_of(f"{title}. {LEGEND}", [_tile(trial, mistake) for mistake in shown]),
                Path(folder, name),
            )


def sheet_of(title: str, tiles: list[Image.Image]) -> Image.Image:
    width, height = TILE_PX + 4, TILE_PX + CAPTION_PX + 4
    sheet = Image.new("RGB", (COLUMNS * width, CAPTION_PX + -(-len(tiles) // COLUMNS) * height), PAPER)
    ImageDraw.Draw(sheet).text((4, 6), title, "white", ImageFont.load_default(16))
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (2 + index % COLUMNS * width, CAPTION_PX + index // COLUMNS * height))
    return sheet


def _tile(trial: Trial, mistake: Mistake) -> Image.Image:
    photo, detection, truth = mistake
    found = trial.found[photo]
    true_boxes = [true_object.box for true_object in photo.objects_of(trial.category)]
    subjects = ([truth.box] if truth else []) + ([] if detection is None else [found.boxes[detection]])
    corners = np.reshape(subjects, (-1, 2))
    side = max(TILE_CONTEXT * np.ptp(corners, axis=0).max(), 1)
    origin = (corners.min(axis=0) + corners.max(axis=0) - side) / 2

    picture = Image.fromarray(read_photo(photo.path)).convert("RGB")
    step = max(1, min(int(side / TILE_PX), *picture.size))  # Reduced first, since a transform aliases.
    extent = (np.r_[origin, origin + side] / step).tolist()
    view = picture.reduce(step).transform(
        (TILE_PX, TILE_PX), Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC, fillcolor=PAPER
    )
    pen = ImageDraw.Draw(view)

    def place(points: object) -> list[float]:
        return list(((np.asarray(points, float).reshape(-1, 2) - origin) * TILE_PX / side).flat)

    for box in true_boxes:
        pen.rectangle(place(box), outline=TRUE_COLOUR, width=2)
    verdict = "nothing found here"
    if detection is not None:
        pen.rectangle(place(found.boxes[detection]), outline=FOUND_COLOUR, width=2)
        for contour in found.contours[detection] if found.contours else ():
            pen.line(place(contour), OUTLINE_COLOUR, width=2)
        overlap = box_iou(found.boxes[detection], [truth.box] if truth else true_boxes).max(initial=0)
        verdict = f"score {found.scores[detection]:.3f}, IoU {overlap:.2f}"
    return captioned(view, f"{photo.path.name}\n{verdict}")


def captioned(view: Image.Image, caption: str) -> Image.Image:
    tile = Image.new("RGB", (TILE_PX, TILE_PX + CAPTION_PX), PAPER)
    tile.paste(view)
    ImageDraw.Draw(tile).text((2, TILE_PX), caption, "white", ImageFont.load_default(12), spacing=1)
    return tile
