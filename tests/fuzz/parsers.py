"""Each file parser with seed inputs. Whatever the bytes, it must give a result or a one-line InputError."""

import io
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import ezdxf
import numpy as np
from PIL import Image

from sketchdet_native import Detector, Drawing, InkModel, InputError
from sketchdet_native.evaluation import read_suite
from sketchdet_native.io import storage
from sketchdet_native.io.photo import read_photo
from sketchdet_native.io.vector import read_drawings

SVG = b"""<!DOCTYPE svg [<!ENTITY e "fill:none">]>
<svg xmlns="http://www.w3.org/2000/svg" width="9cm" height="90" viewBox="0 0 90 90"
preserveAspectRatio="none">
<style>g > .a, #b {stroke: rgb(1,2,3) !important; fill: none}</style>
<rect width="100%" height="100%" fill="#fff"/>
<symbol id="s" viewBox="0 0 9 9"><ellipse cx="4" cy="4" rx="3" ry="2" style="&e;;stroke:red"/></symbol>
<g id="eye" transform="rotate(9 4 4) skewX(5) matrix(1 0 0 1 2 2)">
<use href="#s" x="1mm" width="20" height="20"/>
<path class="a" d="M1 1h9v9l3-3c1 1 2 2 3 0s1 1 2 0q1 1 2 0t2 0a5 3 20 1 0 4 4z"/></g>
<switch><polygon id="b" points="1,1 9,2 5,8"/></switch><line x2="9" y2="9" stroke="blue" opacity=".5"/>
</svg>"""
FILLED_SVG = b'<svg><circle r="9"/><rect x="3" width="20" height="5" rx="2" fill="red"/></svg>'
CLIPPED_SVG = b"""<svg><clipPath id="a" clipPathUnits="objectBoundingBox" transform="scale(1.2)">
<circle cx=".5" cy=".5" r=".4"/></clipPath>
<mask id="m" clip-path="url(#a)"><rect width="9" height="9" fill="#fff"/><path d="M1 1h3v3z"/></mask>
<g clip-path="url(#a)"><circle r="9" mask="url(#m)"/>
<path d="M1 1L7 8" stroke="red" mask="url(#m)"/></g></svg>"""
PEN_SVG = b'<svg><path d="M 0,0 Q %s Z"/></svg>' % b" ".join(
    b"%d.25,%d.5" % (min(x, 400 - x), 4 * (x > 200)) for x in range(0, 400, 10)
)
INKML = b"""<ink><definitions><context xml:id="c"><inkSource xml:id="s"><traceFormat xml:id="f">
<channel name="Y" orientation="-ve"/><channel name="X"/><channel name="F"/></traceFormat></inkSource>
</context>
<context xml:id="d" contextRef="#c"/><trace xml:id="t">1 2, 3 4</trace></definitions>
<context traceFormatRef="#f"/>
<annotation type="truth">a</annotation><traceGroup contextRef="#d">
<trace xml:id="u">1 2 T,'3'4 F,"1"-1 *,* *,!#A 2.5</trace>
<trace priorRef="#u">1 1</trace><traceView traceDataRef="#t"/></traceGroup></ink>"""
RECORD = {
    "word": "cat",
    "key_id": 1,
    "drawing": [[[0, 9.5], [1, 2], [0, 7]], [[3], [4]]],
    "parts": ["ear", "eye"],
    "objects": [{"category": "cat", "strokes": [0, 1]}],
}
COCO = {
    "categories": [{"id": 1, "name": "cup"}],
    "images": [{"id": 1, "file_name": "a.jpg", "width": 9, "height": 9, "only_category": 1}],
    "annotations": [
        {
            "image_id": 1,
            "category_id": 1,
            "iscrowd": 0,
            "bbox": [1, 2, 3, 4],
            "segmentation": [[1, 2, 4, 2, 4, 6]],
        }
    ],
}
STROKE3 = np.array([[1, 2, 0], [3, 4, 1], [5, 6, 0], [7, 8, 1]], np.int16)


class Parser(NamedTuple):
    suffix: str
    read: Callable[[Path], object]
    seeds: Callable[[], list[bytes]]
    wrap: Callable[[bytes], bytes] = bytes

    def check(self, data, folder):
        path = folder / f"input{self.suffix}"
        path.write_bytes(self.wrap(data))
        try:
            self.read(path)
        except InputError as error:
            message = str(error)
        else:
            return
        assert message.startswith(str(path)), message
        assert "\n" not in message, message
        assert len(message) < 600, message


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def dxf_seeds():
    document = ezdxf.new()
    block = document.blocks.new("B")
    block.add_lwpolyline([(0, 0, 1), (5, 0, 0), (5, 5, -0.5)], "xyb", close=True)
    block.add_ellipse((1, 1), (3, 1), 0.5)
    space = document.modelspace()
    space.add_blockref("B", (1, 2), {"xscale": 2, "rotation": 30}).grid((2, 2), (9, 9))
    space.add_spline([(0, 0), (1, 2), (3, 1), (4, 4)])
    space.add_rational_spline([(0, 0), (1, 2), (3, 1), (4, 4)], [1, 2, 1, 1])
    space.add_polyline2d([(0, 0), (1, 2), (3, 1)])
    space.add_arc((0, 0), 3, 10, 200)
    space.add_line((3, 1), (9, 9))
    space.add_hatch().paths.add_polyline_path([(0, 0), (1, 2), (3, 1)])
    text = io.StringIO()
    document.write(text)
    # Without the tables, which are most of the file, mutations land on geometry.
    header, *sections = text.getvalue().split("  0\nSECTION\n")[1:]
    version = "\n".join(header.splitlines()[:6]) + "\n  0\nENDSEC\n"
    kept = [version, *(section for section in sections if section.split()[1] in ("BLOCKS", "ENTITIES"))]
    return [("".join(f"  0\nSECTION\n{section}" for section in kept) + "  0\nEOF\n").encode()]


def photo_seeds():
    picture = Image.linear_gradient("L").resize((12, 8))
    exif = Image.Exif()
    exif[0x0112] = 6
    forms = [("CMYK", "JPEG"), ("LA", "PNG"), ("I;16", "PNG"), ("P", "GIF"), ("RGB", "BMP"), ("F", "TIFF")]
    forms += [("RGBA", "WEBP"), ("L", "PPM")]
    seeds = [written(lambda file, m=m, f=f: picture.convert(m).save(file, f, exif=exif)) for m, f in forms]
    return [*seeds, b"P6 2 2 4095\n" + bytes(range(12)) * 2]


def saved_file(data, member="a.npy", others=()):
    """The first line becomes the header and the rest an array, so that mutations get past the checksums."""
    header, _, array = data.partition(b"\n")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in (dict(others) | {storage.HEADER: header, member: array}).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def stored_sample(sample, member, use):
    """A parser of a stored file whose header and one array are mutated. What loads must also run."""
    with zipfile.ZipFile(Path(__file__).parents[1] / sample) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    seed = members[storage.HEADER] + b"\n" + members[member]
    return Parser(".bin", use, lambda: [seed], lambda data: saved_file(data, member, members))


def use_detector(path):
    return Detector.load(path, threads=1).detect(np.eye(32, dtype=bool))


def use_ink_model(path):
    return InkModel.load(path).detect(Drawing.from_stroke3(STROKE3), min_score=0)


def saved_seeds():
    header = {"kind": "model", "version": 1, "written_by": "0.1.0", "arrays": ["a"], "meta": {}}
    return [json.dumps(header).encode() + b"\n" + written(lambda file: np.save(file, STROKE3))]


def stroke3_seeds():
    stack = np.array([STROKE3] * 2, np.float32)
    return [
        written(lambda file: np.save(file, STROKE3)),
        written(lambda file: np.savez_compressed(file, stack)),
    ]


def quickdraw_seeds():
    return [f"{json.dumps(RECORD)}\n".encode() * 2, json.dumps([RECORD], indent=1).encode()]


PARSERS = {
    "svg": Parser(".svg", read_drawings, lambda: [SVG, FILLED_SVG, CLIPPED_SVG, PEN_SVG]),
    "inkml": Parser(".inkml", read_drawings, lambda: [INKML]),
    "dxf": Parser(".dxf", read_drawings, dxf_seeds),
    "quickdraw": Parser(".ndjson", read_drawings, quickdraw_seeds),
    "stroke3": Parser(".npz", read_drawings, stroke3_seeds),
    "photo": Parser(".png", read_photo, photo_seeds),
    "saved": Parser(".bin", lambda path: storage.load(path, "model", 1), saved_seeds, saved_file),
    "detector": stored_sample("detection/bracket.v1.sketchdet", "points.npy", use_detector),
    "inkmodel": stored_sample("ink/cart.v1.inkmodel", "layouts.parent.npy", use_ink_model),
    "coco": Parser(".json", lambda path: read_suite(".", truth=path), lambda: [json.dumps(COCO).encode()]),
}
