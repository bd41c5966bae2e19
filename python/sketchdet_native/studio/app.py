"""The web application: its page, and the rules for who may talk to it."""

import os
from collections.abc import Sequence

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from ..detect.export.records import Record
from ..errors import InputError
from ..index import Index
from ..io import limits
from ..io.files import FilePath
from .count_view import count_routes
from .examples import Examples
from .ink_view import ink_routes
from .inspect_view import inspect_routes
from .messages import BoundedJson, for_the_page
from .picture_view import picture_routes
from .pictures import Pictures, key_of
from .samples import Samples
from .search_view import search_routes

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(
    index: Index | None = None, ink_models: Sequence[FilePath] = (), threads: int | None = None
) -> Flask:
    """The studio's Flask application. `ink_models` are files to offer before the built-in models."""
    app = Flask(__name__)
    app.json = BoundedJson(app)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=limits.PHOTO_BYTES.most)
    pictures = Pictures(index)
    examples, samples = Examples(pictures), Samples(pictures)
    app.register_blueprint(picture_routes(pictures, samples))
    app.register_blueprint(count_routes(pictures, examples, threads))
    app.register_blueprint(inspect_routes(pictures, examples, threads))
    app.register_blueprint(search_routes(index, pictures, samples, threads))
    app.register_blueprint(ink_routes(ink_models, pictures))

    @app.before_request
    def refuse_other_sites() -> None:
        """Checks two headers, since a request for an image or a link has no Origin, only Sec-Fetch-Site."""
        studio_origin = f"http://{request.host}"
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.headers.get("Origin", studio_origin) != studio_origin or (
            is_foreign and request.path != "/"
        ):
            abort(403, "the studio answers only its own page")
        if request.is_json:  # JSON gets a lower size limit than an uploaded picture.
            request.max_content_length = limits.DOCUMENT_BYTES.most

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[dict[str, str], int]:
        return {"error": for_the_page(error)}, 422

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[dict[str, str | None], int]:
        return {"error": error.description}, error.code or 500

    run = os.urandom(8).hex()

    @app.get("/api/studio")
    def about() -> Record:
        """The page stores its work under the folder's `key`. A new `run` means opened files are gone."""
        if index is None:
            return {"folder": None, "photos": 0, "key": "", "run": run}
        return {
            "folder": index.folder.name,
            "photos": len(index),
            "key": key_of(str(index.folder)),
            "run": run,
        }

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    return app
