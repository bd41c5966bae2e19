"""The requests of the view that searches photos."""

from itertools import islice
from pathlib import Path

import numpy as np
from flask import Blueprint, Response, request

from ..detect.batch.query import Result
from ..detect.detector import Detector
from ..detect.detector_file import SUFFIX
from ..detect.export.records import Record, rounded_contours
from ..detect.results import Detections
from ..errors import InputError
from ..index import Index
from ..io.limits import Limit
from ..io.pen_drawing import Drawing
from ..io.vector import is_vector_file, iter_drawings
from ..sketch import Sketch, as_sketch, decompose
from ..sketch.decomposition.diagram import COLOURS
from .messages import as_download, dropped_file, field
from .pictures import Pictures, key_of
from .samples import Samples

LABEL = "sketch"
SPARE_PHOTOS = 14  # Verified beyond those that are shown.
SHOWN = Limit(600, "photos on the page at once")
MARKED = Limit(100, "marked photos")


def _sketch() -> Sketch:
    return Sketch.from_strokes(Drawing(field("strokes")))


def search_routes(
    of_folder: Index | None, pictures: Pictures, samples: Samples, threads: int | None
) -> Blueprint:
    routes = Blueprint("search", __name__)
    opened: dict[str, Detector] = {}

    def detector() -> Detector:
        if key := field("detector", str | None):
            if key not in opened:
                raise InputError("That detector is no longer open. Open it again.")
            return opened[key]
        return Detector(
            {LABEL: _sketch()}, rotation=field("rotation"), mirror=field("mirror"), threads=threads
        )

    def marked(name: str) -> list[Result]:
        MARKED.check(len(field(name, list)), "The search")
        places = (pictures[key] for key in field(name))
        return [Result(path, Detections([], (0, 0)), frame=page) for _, path, page in places]

    @routes.post("/api/search")
    def search() -> Record:
        index = samples.index() if "sample" in request.args else of_folder
        if index is None:
            raise InputError("There are no photos to search, since the studio was started without a folder.")
        top, quick, has_shape = field("top", int), field("quick", bool), field("strokes") is not None
        SHOWN.check(top, "The search")
        # An opened detector may have sizes in pixels, which a shrunk photo would not meet.
        keeps_size = field("detector") is not None
        matches = index.search(
            detector() if has_shape else None,
            like=marked("like"),
            unlike=marked("unlike"),
            top=top,
            shortlist=top + SPARE_PHOTOS if has_shape and not quick else top,
            quick=quick,
            read=lambda path, page: (
                pictures.scene(pictures.key(index.folder, path, page))
                if keeps_size
                else pictures.small_scene(path, page)
            ),
        )
        shown = []
        for place, match in enumerate(matches):
            key = pictures.key(index.folder, match.image, match.frame)
            found = match.detections.resized(pictures.size(match.image, match.frame))
            record = Result(match.image, found, frame=match.frame).to_dict()
            sureness = matches.sureness and matches.sureness[place]
            shown.append({"key": key, "name": pictures[key].name, "record": record, "sureness": sureness})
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
    def save_detector() -> Response:
        return as_download(detector().save)

    @routes.post("/api/open")
    def open_file() -> Record:
        """A saved detector, a sketch, or else a photo to find more like."""
        with dropped_file() as (path, name):
            if path.suffix.lower() == SUFFIX:
                opened[key := key_of(path.read_bytes())] = Detector.load(path, threads)
                return {
                    "detector": key,
                    "strokes": _side_by_side([own[0] for own in opened[key].sketches.values()]),
                }
            if is_vector_file(path):
                first, *others = islice(iter_drawings(path), 2)
                return {"strokes": _side_by_side([as_sketch(first)]), "more": bool(others)}
            if sketch := _drawn(path):
                return {"strokes": _side_by_side([sketch])}
            return {"photo": pictures.keep(path, name)[0]}

    return routes


def _drawn(path: Path) -> Sketch | None:
    try:
        return Sketch.from_picture(path)
    except InputError:
        return None


def _side_by_side(sketches: list[Sketch]) -> list[list[list[float]]]:
    """Their contours, each sketch in a cell of a square grid."""
    columns, strokes = int(np.ceil(np.sqrt(len(sketches)))), []
    for place, sketch in enumerate(sketches):
        middle, cell = np.reshape(sketch.box, (2, 2)).mean(axis=0), divmod(place, columns)[::-1]
        strokes += [
            ((contour.path - middle) / sketch.diagonal + cell).tolist() for contour in sketch.contours
        ]
    return strokes
