"""The web application: its page, and the rules for who may talk to it."""

from collections.abc import Sequence

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from ..errors import InputError
from ..index import Index
from ..io import limits
from ..io.files import FilePath
from .ink_view import ink_routes
from .search_view import search_routes

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(index: Index, ink_models: Sequence[FilePath] = (), threads: int | None = None) -> Flask:
    """`ink_models` are files to offer before the built-in ones."""
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=limits.DOCUMENT_BYTES.most)
    app.register_blueprint(search_routes(index, threads))
    app.register_blueprint(ink_routes(ink_models))

    @app.before_request
    def refuse_other_sites() -> None:
        """A browser sends no Origin for an image or a link, but says whether another site asked for it."""
        own = f"http://{request.host}"
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.headers.get("Origin", own) != own or (is_foreign and request.path != "/"):
            abort(403, "the studio answers only its own page")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 422

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[dict[str, str | None], int]:
        return {"error": error.description}, error.code or 500

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    return app
