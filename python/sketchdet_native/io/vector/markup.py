"""XML files, which are SVG or InkML by their root element."""

import json
import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ...errors import InputError
from .. import limits
from ..files import FilePath, blame, locate, open_input
from ..pen_drawing import Drawing

OWN_NAMESPACES = ("", "http://www.w3.org/2000/svg", "http://www.w3.org/2003/InkML")
PLAIN_KEYS = (":href", "xml:id")  # The only attributes that lose their prefix.
DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf|puny|idna))([\w.-]+)""")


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
    """The element tree. Only foreign tags name their namespace, and only plain entities are taken."""
    declared = DECLARED_ENCODING.match(data[:1000])
    text = data.decode(declared[1].decode() if declared else json.detect_encoding(data), "replace")
    builder = TreeBuilder()
    scopes: list[ChainMap[str, str]] = [ChainMap()]  # The attributes of the open elements.
    references = data.count(b"&")
    elements = count(1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        limits.ELEMENTS.check(next(elements), "the XML")
        limits.NESTING.check(len(scopes), "the XML")
        scopes.append(scopes[-1].new_child(attributes))
        prefix, _, tag = tag.rpartition(":")
        key = f"xmlns:{prefix}".rstrip(":")
        namespace = scopes[-1].get(key, prefix)
        is_own = namespace in OWN_NAMESPACES or (not prefix and namespace == scopes[1].get(key))
        plain = {key.split(":")[-1]: attributes[key] for key in attributes if key.endswith(PLAIN_KEYS)}
        builder.start(tag if is_own else f"{{{namespace}}}{tag}", plain | attributes)

    def end(tag: str) -> None:
        scopes.pop()
        builder.end(tag)

    def declare_entity(entity: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        if value is None:
            raise InputError(f"the entity {entity:.40} refers to another file, which is never opened")
        if is_parameter or "&" in value:
            raise InputError(f"the entity {entity:.40} is built from other entities, which are not expanded")
        limits.DOCUMENT_BYTES.check(references * len(value), "the XML with its entities expanded")

    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = declare_entity
    parser.Parse(text.lstrip(), True)
    return builder.close()
