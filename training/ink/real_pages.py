"""The `train` pages of hdBPMN (Schäfer et al., CAiSE 2021, CC BY 4.0): photos and scans of process diagrams.

Their labels are boxes around shapes and text, and rough paths of the arrows that join shapes.
"""

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from corpus import DATA

DIAGRAMS = DATA.parent / "real/diagrams"
PAGES_PER_HELD_OUT = 7  # One page in this many is kept out of training, to choose settings on.


class RealPage(NamedTuple):
    path: Path
    shapes: list  # of (kind, box)
    arrows: list
    texts: list

    def pixels(self):
        return cv2.imread(str(self.path))


def real_pages(folder, held_out=False):
    rows = json.loads((folder / "truth.json").read_text())["images"]
    rows = [row for row in rows if row["split"] == "train"]
    return [
        RealPage(
            folder / row["file"],
            [(kind, np.array(box, float)) for kind, box in row["shapes"]],
            row["arrows"],
            [np.array(box, float) for box in row["texts"]],
        )
        for number, row in enumerate(rows)
        if (number % PAGES_PER_HELD_OUT == PAGES_PER_HELD_OUT // 2) == held_out
    ]


def is_frame(page, number):
    """Whether a shape is a pool or a lane. The labels call those `other`, as they do documents and stores."""
    kind, box = page.shapes[number]
    boxes = np.array([other for _, other in page.shapes])
    extent = boxes[:, 2:].max(0) - boxes[:, :2].min(0)
    encloses = ((boxes[:, :2] > box[:2]) & (boxes[:, 2:] < box[2:])).all(1).any()
    return kind == "other" and bool(encloses or ((box[2:] - box[:2]) / extent).max() > 0.3)
