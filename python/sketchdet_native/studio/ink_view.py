"""The requests of the view that names the parts of a drawing."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from flask import Blueprint

from ..detect.export.records import Record
from ..errors import OptionError
from ..ink import InkModel
from ..ink.export import to_record
from ..io.files import FilePath
from ..io.limits import Limit
from ..io.pen_drawing import Drawing
from ..io.vector import iter_drawings
from .messages import dropped_file, field

LABELLED_STROKES = Limit(300, "strokes in a drawing to label in the studio")


def ink_routes(files: Sequence[FilePath]) -> Blueprint:
    routes, builtin = Blueprint("ink", __name__), cache(InkModel.builtin)
    own = {str(Path(file)): InkModel.load(file) for file in files}

    @routes.get("/api/ink/models")
    def models() -> Record:
        return {"names": list(dict.fromkeys([*own, *InkModel.builtin_names()]))}

    @routes.post("/api/ink/label")
    def label() -> Record:
        if not isinstance(name := field("model"), str):
            raise OptionError(f"model: expected a name, got {name!r:.40}")
        model = own.get(name) or builtin(name)
        labels = model.label(Drawing(field("strokes")))
        return {"category": model.category, "parts": model.parts, "labels": labels}

    @routes.post("/api/ink/record")
    def record() -> Record:
        return to_record(Drawing(field("strokes"), parts=field("labels"), category=field("category")))

    @routes.post("/api/ink/drawing")
    def open_drawing() -> Record:
        with dropped_file() as path:
            first, *others = islice(iter_drawings(path), 2)
            LABELLED_STROKES.check(len(first.strokes), str(path))
        strokes = [stroke.tolist() for stroke in first.strokes]
        return {"strokes": strokes, "labels": first.parts, "more": bool(others)}

    return routes
