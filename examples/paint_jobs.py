"""Paints the README's picture of the main jobs: `python -m examples.paint_jobs`."""

from io import BytesIO

import cv2
import numpy as np
import resvg_py
from PIL import Image, ImageDraw, ImageFont, ImageOps

import sketchdet_native as sd
from sketchdet_native.ink.diagram import to_tidy_svg
from sketchdet_native.ink.scans import trace
from sketchdet_native.studio.samples.scenes import flowchart

from .paint_counting import BOX
from .paint_pictures import HERE, PICTURES

PANEL = (520, 390)
INSET = (120, 100)
CAPTION_PX = 38
GAP_PX = 12


def with_inset(picture, taught):
    """The result, with what was taught in its corner."""
    panel = Image.fromarray(picture).resize(PANEL, Image.Resampling.LANCZOS)
    inset = ImageOps.expand(ImageOps.contain(taught, INSET), 3, "gold")
    panel.paste(inset, (PANEL[0] - inset.width, 0))
    return panel


def rendered(svg):
    return Image.open(BytesIO(resvg_py.svg_to_bytes(svg_string=svg, background="white"))).convert("RGB")


def sketch():
    found = sd.Detector(HERE / "swan.svg").detect(HERE / "lake.jpg")
    return with_inset(sd.draw(HERE / "lake.jpg", found), rendered((HERE / "swan.svg").read_text()))


def brackets(**drawn):
    detector = sd.Detector({"bracket": HERE / "bracket.png"}, rigid=True, rotation=180, scale=1)
    picture = sd.draw(HERE / "tray.jpg", detector.detect(HERE / "tray.jpg"), **drawn)
    return Image.fromarray(picture).resize(PANEL, Image.Resampling.LANCZOS)


def pills():
    photo = Image.open(HERE / "pills.jpg")
    found = sd.Detector({"pill": sd.Sketch.from_example(photo, box=BOX)}).detect(photo)
    return with_inset(sd.draw(photo, found), photo.crop(BOX).resize((50, 50)))


def diagram():
    """A photo of a diagram, and the tidy one that is read from it."""
    (photo,) = flowchart(np.random.default_rng(0)).pictures.values()
    drawing = trace(photo)
    tidy = to_tidy_svg(drawing, sd.InkRecognizer.builtin("diagram").detect(drawing)).decode()
    paper = tuple(round(level) for level in cv2.mean(photo)[:3])
    return ImageOps.pad(Image.fromarray(photo), PANEL, color=paper), ImageOps.pad(
        rendered(tidy), PANEL, color="white"
    )


def main():
    photo, tidy = diagram()
    panels = {
        "Find a sketch": sketch(),
        "Locate a part": brackets(),
        "Inspect it": brackets(differences=True, outlines=False),
        "Count from one box": pills(),
        "Read a diagram": photo,
        "Get it back editable": tidy,
    }
    width, height = PANEL[0] + GAP_PX, PANEL[1] + CAPTION_PX + GAP_PX
    sheet = Image.new("RGB", (3 * width - GAP_PX, 2 * height - GAP_PX), "white")
    for k, (caption, panel) in enumerate(panels.items()):
        x, y = k % 3 * width, k // 3 * height
        ImageDraw.Draw(sheet).text((x + 2, y + 2), caption, "black", ImageFont.load_default(26))
        sheet.paste(panel, (x, y + CAPTION_PX))
    sheet.save(PICTURES / "jobs.jpg", quality=86)


if __name__ == "__main__":
    main()
