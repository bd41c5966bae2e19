"""XML files, which are SVG or InkML by their root element."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ...errors import InputError
from .. import limits
from ..files import FilePath, blame, locate, open_input
from ..pen_drawing import Drawing


@contextmanager
def open_tree(path: FilePath) -> Iterator[Element]:
    """The root element. Whatever fails while it is in use is blamed on the file."""
    with open_input(path, limits.DOCUMENT_BYTES) as file:
        data = file.read()
    with blame(str(path), "not XML, or cut off or damaged"), locate(str(path)):
        root = _parse(data)
    with blame(str(path), "a value in it is invalid"), locate(str(path)), np.errstate(all="ignore"):
        yield root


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


def _parse(data: bytes) -> Element:
    """The element tree, without namespace prefixes. Illustrator's plain entities are the only kind taken."""
    builder = TreeBuilder()
    references = data.count(b"&")
    elements = depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements, depth
        elements += 1
        depth += 1
        limits.ELEMENTS.check(elements, "the XML")
        limits.NESTING.check(depth, "the XML")
        prefixed = {key.partition(":")[2]: value for key, value in attributes.items() if ":" in key}
        builder.start(tag.rpartition(":")[2], prefixed | attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def declare_entity(entity: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        if value is None:
            raise InputError(f"the entity {entity:.40} refers to another file, which is never opened")
        if is_parameter or "&" in value:
            raise InputError(f"the entity {entity:.40} is built from other entities, which are not expanded")
        limits.DOCUMENT_BYTES.check(references * len(value), "the XML with its entities expanded")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = declare_entity
    parser.Parse(data.lstrip(), True)
    return builder.close()
