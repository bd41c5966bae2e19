"""Where the studio listens, and where it keeps a folder's index."""

import hashlib
import logging
import os
from pathlib import Path

import platformdirs
from flask import Flask
from waitress.server import TcpWSGIServer, create_server

from ..errors import InputError
from ..io.files import FilePath

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8437  # A browser stores the page's work by port, so a fixed port finds it again after a restart.


def listen(app: Flask, port: int | None = None) -> TcpWSGIServer:
    """A server on loopback that is ready to `run`. Port 0 takes a free one."""
    if port is None:
        try:
            return listen(app, USUAL_PORT)
        except InputError:
            return listen(app, 0)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A page of thumbnails always queues.
    try:
        server = create_server(
            app, host=LOOPBACK, port=port, max_request_body_size=app.config["MAX_CONTENT_LENGTH"]
        )
    except OSError as error:
        raise InputError(f"port {port}: {error.strerror}") from error
    assert isinstance(server, TcpWSGIServer)
    return server


def address(server: TcpWSGIServer) -> str:
    return "http://{}:{}/".format(*server.getsockname())


def default_index(folder: FilePath) -> Path:
    """The index file for a folder, in the user's cache. It reveals what the photos show, so it is private."""
    home = platformdirs.user_cache_path("sketchdet", appauthor=False)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{home}: cannot be made ({error.strerror}); name a file with --index") from error
    return home / f"{hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:16]}.index"
