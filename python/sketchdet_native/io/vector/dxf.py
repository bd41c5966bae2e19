"""The lines of a DXF file's model space, seen from above. y is negated, since it runs up in CAD."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ...errors import InputError
from .. import limits
from ..files import FilePath, blame, locate, open_input
from ..pen_drawing import Drawing, Stroke
from .chains import join_ends
from .curves import Bezier, Expansion, flatten

try:
    import ezdxf.path
    from ezdxf.document import Drawing as Document
    from ezdxf.entities.dxfentity import DXFEntity
    from ezdxf.entities.insert import Insert
    from ezdxf.entities.lwpolyline import LWPolyline
    from ezdxf.entities.polyline import Polyline
    from ezdxf.filemanagement import dxf_stream_info, readfile
    from ezdxf.filemanagement import read as read_stream
    from ezdxf.math import Matrix44
except ImportError:
    HAS_EZDXF = False
else:
    HAS_EZDXF = True

LINES = frozenset({"LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "HELIX"})
AREAS = frozenset({"HATCH", "MPOLYGON", "SOLID", "TRACE", "3DFACE"})
ENTITY_START = re.compile(rb"[\r\n] *0 *[\r\n]+[3A-Z][A-Z]|\0[3A-Z][A-Z]{2,}(?=\0)")  # As text, or binary.
VERTEX_START = re.compile(rb"\n *10 *\r?\n *-?\d*\.")
BINARY_START = b"AutoCAD Binary DXF"
CURVES_PER_CIRCLE = 12
SPLINE_HALVINGS = 5  # Of each span of a spline that is not plain cubic, which ezdxf samples.


def read(path: FilePath) -> Iterator[Drawing]:
    name = str(path)
    with open_input(path, limits.DOCUMENT_BYTES) as file:
        data = file.read()
    for counted in (ENTITY_START, VERTEX_START):
        limits.ELEMENTS.check(sum(1 for _ in islice(counted.finditer(data), limits.ELEMENTS.most + 1)), name)
    if not HAS_EZDXF:
        raise InputError(f"{name}: reading DXF needs an extra: pip install 'sketchdet-native[dxf]'")
    with blame(name, "not a DXF file, or cut off or damaged"), locate(name), np.errstate(all="ignore"):
        document = readfile(os.fspath(path)) if data.startswith(BINARY_START) else _parse_text(data)
        # Hatches repeat the outlines around them, so they count only in a file that has nothing else.
        strokes = _Walk(document, LINES).strokes() or _Walk(document, AREAS).strokes()
        if not strokes:
            raise InputError("holds no visible lines in its model space; text and 3-D solids are not read")
        drawing = Drawing(join_ends(strokes), name=Path(path).stem)
    yield drawing


def _parse_text(data: bytes) -> "Document":
    """ezdxf takes white space at the end of a line for part of its value."""
    lines = b"\n".join(line.rstrip() for line in data.removeprefix(codecs.BOM_UTF8).strip().splitlines())
    encoding = dxf_stream_info(io.TextIOWrapper(io.BytesIO(lines), "latin-1")).encoding
    return read_stream(io.TextIOWrapper(io.BytesIO(lines), encoding, "surrogateescape"))


class _Walk:
    """Visits the visible entities of some kinds, with each block in every place where it is inserted."""

    def __init__(self, document: "Document", kinds: frozenset[str]) -> None:
        self._document = document
        self._kinds = kinds
        self._frozen = {layer.dxf.name.lower() for layer in document.layers if layer.is_frozen()}
        self._off = {layer.dxf.name.lower() for layer in document.layers if layer.is_off()} | {"defpoints"}
        self._outlines: dict[int, list[Stroke]] = {}
        self._expansion = Expansion()

    def strokes(self) -> list[Stroke]:
        return list(self._visit(self._document.modelspace(), Matrix44.scale(1, -1, 1), "0", 0))

    def _visit(
        self, entities: Iterable["DXFEntity"], matrix: "Matrix44", outer_layer: str, depth: int
    ) -> Iterator[Stroke]:
        rows = np.array(list(matrix.rows()))[:, :2]
        for entity in entities:
            self._expansion.add_elements(1, depth)
            if entity.dxftype() not in self._kinds and not isinstance(entity, Insert):
                continue
            layer = outer_layer if entity.dxf.layer == "0" else entity.dxf.layer.lower()
            if entity.dxf.invisible or layer in self._frozen:
                continue
            if isinstance(entity, Insert):
                yield from self._insert(entity, matrix, layer, depth + 1)
            elif layer not in self._off:
                for outline in self._outline(entity):
                    yield self._expansion.add_stroke(outline) @ rows[:2] + rows[3]

    def _insert(self, insert: "Insert", matrix: "Matrix44", layer: str, depth: int) -> Iterator[Stroke]:
        block = insert.block()
        if block is None or block.block is None:
            raise InputError(f"the block {insert.dxf.name!r:.40} is inserted but not defined")
        if block.block.is_xref:
            raise InputError(f"the block {insert.dxf.name!r:.40} is in another file, which is never opened")
        self._expansion.add_elements(max(1, insert.dxf.row_count) * max(1, insert.dxf.column_count), depth)
        for copy in insert.multi_insert() if insert.mcount > 1 else [insert]:
            yield from self._visit(block, copy.matrix44() * matrix, layer, depth)

    def _outline(self, entity: "DXFEntity") -> Iterator[Stroke]:
        if id(entity) in self._outlines:
            yield from self._outlines[id(entity)]
            return
        known = self._outlines[id(entity)] = []
        if isinstance(entity, Polyline) and (entity.is_polygon_mesh or entity.is_poly_face_mesh):
            return
        if isinstance(entity, LWPolyline):
            self._expansion.add_elements(len(entity), 0)
        if entity.dxftype() in ("SPLINE", "HELIX"):
            limits.SPLINE_DEGREE.check(entity.dxf.degree, "a spline")
            limits.SPLINE_FIT_POINTS.check(entity.dxf.n_fit_points, "a spline")
            self._expansion.add_elements(entity.dxf.n_control_points + entity.dxf.n_fit_points, 0)
        for path in ezdxf.path.make_path(
            entity, segments=CURVES_PER_CIRCLE, level=SPLINE_HALVINGS
        ).sub_paths():
            chain: list[Bezier] = []
            start = complex(path.start.x, path.start.y)
            for command in path.commands():
                end, *controls = (complex(point.x, point.y) for point in command)
                chain.append([start, *controls, end])
                start = end
            if chain:
                if path.is_closed:
                    chain[-1] = [*chain[-1][:-1], chain[0][0]]
                known.append(flatten(chain))
                yield known[-1]
