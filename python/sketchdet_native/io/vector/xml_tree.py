"""Parses an XML file into an element tree, within the limits and without opening any other file."""

import json
import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ...errors import InputError
from .. import limits
from ..files import FilePath, blame, locate, open_input

KNOWN_NAMESPACES = ("", "http://www.w3.org/2000/svg", "http://www.w3.org/2003/InkML")
PLAIN_KEYS = (":href", "xml:id")  # The only attributes that lose their prefix.
DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf|puny|idna))([\w.-]+)""")


@contextmanager
def open_tree(path: FilePath) -> Iterator[Element]:
    """The root element. Any error inside the `with` block becomes an `InputError` that names the file."""
    with open_input(path, limits.DOCUMENT_BYTES) as file:
        data = file.read()
    with blame(str(path), "not XML, or cut off or damaged"), locate(str(path)):
        root = _parse(data)
    with blame(str(path), "a value in it is invalid"), locate(str(path)), np.errstate(all="ignore"):
        yield root


def _parse(data: bytes) -> Element:
    """The element tree. SVG and InkML tags lose their namespace. Nested and external entities are refused."""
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
        is_known = namespace in KNOWN_NAMESPACES or (not prefix and namespace == scopes[1].get(key))
        plain = {key.split(":")[-1]: attributes[key] for key in attributes if key.endswith(PLAIN_KEYS)}
        builder.start(tag if is_known else f"{{{namespace}}}{tag}", plain | attributes)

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
