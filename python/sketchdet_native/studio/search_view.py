"""The requests of the view that searches photos."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, abort

from ..detect.batch.query import Result
from ..detect.detector import Detector
from ..detect.export.records import Record, rounded_contours
from ..index import Index
from ..io.pen_drawing import Drawing
from ..io.vector import is_vector_file, iter_drawings
from ..sketch import Sketch, as_sketch, decompose
from ..sketch.decomposition.diagram import COLOURS
from .messages import dropped_file, field
from .photos import Photos

LABEL = "sketch"
SHOWN_PHOTOS = 12
VERIFIED_PHOTOS = 30
THUMBNAIL_PX = 560


def _sketch() -> Sketch:
    return Sketch.from_strokes(Drawing(field("strokes")))


def _detector(threads: int | None) -> Detector:
    return Detector({LABEL: _sketch()}, rotation=field("rotation"), mirror=field("mirror"), threads=threads)


def search_routes(index: Index, threads: int | None) -> Blueprint:
    routes, photos = Blueprint("search", __name__), Photos(index.folder)

    @routes.get("/api/folder")
    def folder() -> Record:
        return {"name": index.folder.name, "photos": len(index)}

    @routes.post("/api/search")
    def search() -> Record:
        matches = index.search(
            _detector(threads), top=SHOWN_PHOTOS, shortlist=VERIFIED_PHOTOS, read=photos.scene
        )
        shown = [
            {
                "key": photos.key(match.image),
                "name": str(Path(match.image).relative_to(index.folder)),
                "record": _record(match, photos.size(match.image)),
            }
            for match in matches
        ]
        return {"matches": shown, "errors": [str(each.error) for each in matches.errors]}

    @routes.post("/api/parts")
    def parts() -> Record:
        tree = decompose(_sketch())
        colours = [f"#{bytes(colour).hex()}" for colour in COLOURS]
        lines = rounded_contours(segment.points for segment in tree.segments)
        return {
            "segments": [
                {"points": points, "colour": colours[segment.part]}
                for points, segment in zip(lines, tree.segments, strict=True)
            ],
            "joints": [
                {"at": part.joint.tolist(), "colour": colours[k]} for k, part in enumerate(tree.parts)
            ],
        }

    @routes.post("/api/detector")
    def detector() -> Response:
        with TemporaryDirectory() as scratch:
            _detector(threads).save(path := Path(scratch, LABEL))
            return Response(path.read_bytes(), mimetype="application/octet-stream")

    @routes.post("/api/sketch")
    def open_sketch() -> Record:
        with dropped_file() as path:
            first, *others = islice(iter_drawings(path), 2) if is_vector_file(path) else [path]
            sketch = as_sketch(first)
        return {"strokes": [contour.path.tolist() for contour in sketch.contours], "more": bool(others)}

    @routes.get("/photos/<key>/<any(small, full):size>")
    def photo(key: str, size: str) -> Response:
        if key not in photos:
            abort(404, "no such photo")
        return Response(photos.jpeg(key, THUMBNAIL_PX if size == "small" else None), mimetype="image/jpeg")

    return routes


def _record(match: Result, size: tuple[int, int]) -> Record:
    """In the pixels of the file, whose scene may be smaller."""
    return Result(match.image, match.detections.resized(size)).to_dict()
