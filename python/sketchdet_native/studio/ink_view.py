"""The requests of the view that reads ink, names its parts and learns new categories."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from flask import Blueprint, Response

from ..detect.export.records import Record, rounded_contours
from ..errors import InputError
from ..ink import InkModel, InkObject, InkRecognizer
from ..ink.diagram import to_drawio, to_excalidraw, to_mermaid, to_tidy_svg
from ..ink.export import to_json, to_record
from ..ink.files import is_picture_file
from ..ink.results import SHAPES
from ..ink.scans import trace
from ..io.files import FilePath
from ..io.limits import Limit
from ..io.pen_drawing import Drawing
from ..io.vector import iter_drawings
from .messages import as_download, dropped_file, field
from .pictures import Pictures

PAD_STROKES = Limit(5_000, "strokes on the studio's pad")
SET_DRAWINGS = Limit(2_000, "drawings in a training set in the studio")
FIRST_PAGE = "whiteboard"  # It reads both diagrams and doodles.
OWN_PAGE = "your own categories"
PAGE_NAMES = {"whiteboard": "diagrams and doodles", "diagram": "a diagram"}


def _drawing() -> Drawing:
    drawing = Drawing(field("strokes"))
    PAD_STROKES.check(len(drawing.strokes), "drawing")
    return drawing


def _named(models: Sequence[str]) -> list[Record]:
    """Built-in models, each with a plain name."""
    names: dict[str, str] = {}
    for model in models:
        name = model.rpartition("/")[2].replace("_", " ")
        names[model] = f"{name}, with other parts" if name in names.values() else name
    return [{"model": model, "name": names[model]} for model in sorted(names, key=names.__getitem__)]


def _preview(found: list[InkObject]) -> str:
    page = ElementTree.fromstring(to_tidy_svg(_drawing(), found))
    del page.attrib["style"]  # The page's security policy allows no inline style.
    return ElementTree.tostring(page, "unicode")


def ink_routes(files: Sequence[FilePath], pictures: Pictures) -> Blueprint:
    routes = Blueprint("ink", __name__)
    builtin_model, builtin_recognizer = cache(InkModel.builtin), cache(InkRecognizer.builtin)
    loaded = {str(Path(file)): InkModel.load(file) for file in files}
    trained: dict[str, InkModel] = {}

    def trained_model(category: str) -> InkModel:
        if category not in trained:
            raise InputError(f"{category}: has not been trained since the studio started; press Train")
        return trained[category]

    def objects() -> list[InkObject]:
        name = field("model", str).removeprefix("page:")
        own = [*loaded.values(), *trained.values()]
        recognizer = InkRecognizer(own) if name == OWN_PAGE else builtin_recognizer(name)
        return recognizer.detect(_drawing())

    @routes.get("/api/ink/models")
    def models() -> Record:
        pages = [FIRST_PAGE, *InkRecognizer.builtin_names(), *([OWN_PAGE] if loaded or trained else [])]
        return {
            "pages": [{"model": page, "name": PAGE_NAMES.get(page, page)} for page in dict.fromkeys(pages)],
            "parts": [{"model": file, "name": Path(file).name} for file in loaded]
            + _named(InkModel.builtin_names()),
            "trained": [{"model": category, "name": category} for category in trained],
        }

    @routes.post("/api/ink/read")
    def read() -> Record:
        found = objects()
        is_diagram = any(thing.category in SHAPES or thing.source for thing in found)
        return {"objects": to_json(found), "tidy": _preview(found) if is_diagram else None}

    @routes.post("/api/ink/drawio")
    def drawio() -> Response:
        return Response(to_drawio(_drawing(), objects()), mimetype="text/plain")

    @routes.post("/api/ink/excalidraw")
    def excalidraw() -> Response:
        return Response(to_excalidraw(_drawing(), objects()), mimetype="text/plain")

    @routes.post("/api/ink/mermaid")
    def mermaid() -> Response:
        return Response(to_mermaid(objects()), mimetype="text/plain")

    @routes.post("/api/ink/label")
    def label() -> Record:
        kind, _, name = field("model", str).partition(":")
        model = trained_model(name) if kind == "trained" else loaded.get(name) or builtin_model(name)
        return {"parts": model.parts, "labels": model.label(_drawing())}

    @routes.post("/api/ink/record")
    def record() -> Record:
        return to_record(Drawing(field("strokes"), parts=field("labels"), category=field("category")))

    @routes.post("/api/ink/train")
    def train() -> Record:
        category, records = field("category", str), field("records", list)
        SET_DRAWINGS.check(len(records), "drawings")
        trained[category] = InkModel.train(map(Drawing.from_quickdraw, records), category=category)
        return {"parts": trained[category].parts}

    @routes.post("/api/ink/model")
    def save_model() -> Response:
        return as_download(trained_model(field("category", str)).save)

    @routes.post("/api/ink/trace")
    def trace_picture() -> Record:
        name, scene = pictures[field("picture")].name, pictures.read(field("picture"))
        strokes = trace(scene.pixels, name=name).strokes
        PAD_STROKES.check(len(strokes), name)
        if not strokes:
            raise InputError(f"{name}: shows no lines of a pen")
        return {"strokes": rounded_contours(strokes), "width": scene.width, "height": scene.height}

    @routes.post("/api/ink/open")
    def open_drawings() -> Record:
        """Lines of labelled drawings are a training set. Of another file, the pad gets the first drawing."""
        with dropped_file() as (path, name):
            if is_picture_file(path):
                key, *later_pages = pictures.keep(path, name)
                return {"picture": key, "more": bool(later_pages)}
            drawings = iter_drawings(path)
            first = next(drawings)
            if first.parts and first.category and path.suffix.lower() == ".ndjson":
                own = [first, *islice(drawings, SET_DRAWINGS.most)]
                SET_DRAWINGS.check(len(own), str(path))
                if not all(each.parts and each.category for each in own):
                    raise InputError(f"{path}: some of its drawings have no category or no part names")
                return {"records": list(map(to_record, own))}
            PAD_STROKES.check(len(first.strokes), str(path))
            more = next(drawings, None) is not None
        return {"strokes": [stroke.tolist() for stroke in first.strokes], "labels": first.parts, "more": more}

    return routes
