"""Reads an XML file as SVG or as InkML, whichever its root element names."""

from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from ..files import FilePath
from ..pen_drawing import Drawing
from .xml_tree import open_tree


def read(path: FilePath) -> Iterator[Drawing]:
    with open_tree(path) as root:
        if root.tag == "svg":
            from .svg import read_tree
        elif root.tag == "ink":
            from .inkml import read_tree
        else:
            raise InputError(f"is neither SVG nor InkML: its root element is <{root.tag:.40}>")
        drawing = read_tree(root, Path(path).stem)
    yield drawing
