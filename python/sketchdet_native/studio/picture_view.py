"""The requests that list, open and show pictures."""

from flask import Blueprint, Response, abort, request

from ..detect.export.records import Record
from .messages import dropped_file
from .pictures import Pictures, jpeg
from .samples import Samples

THUMBNAIL_PX = 560
CROP_PX = 280


def picture_routes(pictures: Pictures, samples: Samples) -> Blueprint:
    routes = Blueprint("pictures", __name__)

    def listed(keys: list[str]) -> Record:
        return {"pictures": [{"key": key, "name": pictures[key].name} for key in keys]}

    @routes.get("/api/pictures")
    def in_folder() -> Record:
        return listed(pictures.in_folder)

    @routes.post("/api/pictures")
    def open_picture() -> Record:
        with dropped_file() as (path, name):
            return listed(pictures.keep(path, name))

    @routes.get("/api/pictures/<key>")
    def size(key: str) -> Record:
        scene = pictures.scene(key)
        return {"width": scene.width, "height": scene.height}

    @routes.get("/api/samples/<view>")
    def sample(view: str) -> Record:
        if view not in samples.views:
            abort(404, "no such sample")
        return samples.record(view)

    @routes.get("/photos/<key>/<any(small, full, crop):kind>")
    def photo(key: str, kind: str) -> Response:
        if key not in pictures:
            abort(404, "no such photo")
        if kind == "small":
            return Response(pictures.thumbnail(key, THUMBNAIL_PX), mimetype="image/jpeg")
        pixels = pictures.scene(key).pixels
        if kind == "full":
            return Response(jpeg(pixels), mimetype="image/jpeg")
        x0, y0, x1, y1 = (max(request.args.get(name, 0, int), 0) for name in ("x0", "y0", "x1", "y1"))
        if not pixels[y0:y1, x0:x1].size:
            abort(404, "no such part of the photo")
        return Response(jpeg(pixels[y0:y1, x0:x1], CROP_PX), mimetype="image/jpeg")

    return routes
