"""Exports a recognised diagram as a tidy picture, or as a file for Mermaid, draw.io or Excalidraw."""

from .drawio import to_drawio
from .excalidraw import to_excalidraw
from .mermaid import to_mermaid
from .tidy import to_tidy_svg

__all__ = ["to_drawio", "to_excalidraw", "to_mermaid", "to_tidy_svg"]
