"""The studio: a page on which to draw and search a folder, or to label ink. Needs the `studio` extra."""

from .app import create_app
from .server import address, default_index, listen

__all__ = ["address", "create_app", "default_index", "listen"]
