"""The lines of a DXF file's model space, seen from above. y is negated, since it runs up in CAD."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, install_advice
from .. import limits
from ..files import FilePath, blame, locate, open_input
from ..pen_drawing import Drawing, Stroke, check_coordinates
from .curves import MAX_FLATTENING_ERROR, Expansion, bounds, join_ends

try:
    from ezdxf import filemanagement, math, xclip
    from ezdxf.math.clipping import ConcaveClippingPolygon2d, InvertedClippingPolygon2d
    from ezdxf.path import make_path
except ImportError:
    HAS_EZDXF = False
else:
    HAS_EZDXF = True

LINES = {"LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "HELIX", "MLINE"}
AREAS = {"HATCH", "MPOLYGON", "SOLID", "TRACE", "3DFACE"}
ENTITY_START = re.compile(rb"[\r\n] *0 *[\r\n]+[3A-Z][A-Z]|\0[3A-Z][A-Z]{2,}(?=\0)")  # Text or binary DXF.
VERTEX_START = re.compile(rb"\n *10 *\r?\n *-?\d*\.")
BINARY_START = b"AutoCAD Binary DXF"
# Matches an entity that lacks the subclass markers (group code 100) which ezdxf needs. `_parse_text` adds the
# markers and repeats the entity's tags under each, since the DXF version decides where ezdxf looks.
UNMARKED = re.compile(rb"(?m)^0\n(?:LWPOLYLINE|SPLINE|ELLIPSE)\n((?:(?!0\n|100\n).+\n.*\n)*+)(?=0\n)")
UNIT = re.compile(rb"\$INSUNITS(?:\s+70\s+(\d+)|\0F\0(.))", re.DOTALL)  # Text or binary DXF.
MILLIMETRES_BY_UNIT_CODE = {
    1: 25.4,
    2: 304.8,
    3: 1609344,
    4: 1,
    5: 10,
    6: 1e3,
    7: 1e6,
    8: 25.4e-6,
    9: 0.0254,
    10: 914.4,
}
MILLIMETRES_BY_UNIT_CODE |= {
    11: 1e-7,
    12: 1e-6,
    13: 1e-3,
    14: 100,
    15: 1e4,
    16: 1e5,
    17: 1e12,
    21: 1200e3 / 3937,
}
SPLINE_FRAME = 16  # The flag of a POLYLINE vertex that is a control point, and not on the curve.
# To close a spline smoothly, this many fit points are repeated beyond each end. The influence of an open end
# falls by a factor of 3.7 with each.
CLOSED_SPLINE_OVERLAP_POINTS = 10


def millimetres_per_unit(path: FilePath) -> float | None:
    """The length of a DXF file's drawing unit, from $INSUNITS. None if the file is unitless."""
    with open_input(path, limits.DOCUMENT_BYTES) as file:
        unit = UNIT.search(file.read())
    return MILLIMETRES_BY_UNIT_CODE.get(int(unit[1] or unit[2][0])) if unit else None


def read(path: FilePath) -> Iterator[Drawing]:
    with open_input(path, limits.DOCUMENT_BYTES) as file:
        name, data = str(path), file.read()
    for counted in (ENTITY_START, VERTEX_START):
        limits.ELEMENTS.check(sum(1 for _ in islice(counted.finditer(data), limits.ELEMENTS.most + 1)), name)
    if not HAS_EZDXF:
        raise InputError(f"{name}: reading DXF needs an extra: {install_advice('dxf')}")
    with blame(name, "not a DXF file, or cut off or damaged"), locate(name), np.errstate(all="ignore"):
        document = filemanagement.readfile(name) if data.startswith(BINARY_START) else _parse_text(data)
        # Hatches repeat the outlines around them, so they count only in a file that has nothing else.
        strokes = _Walk(document, LINES).strokes or _Walk(document, AREAS).strokes
        if not strokes:
            raise InputError("holds no visible lines in its model space; text and 3-D solids are not read")
        drawing = Drawing(join_ends(strokes), name=Path(path).stem)
    yield drawing


def _parse_text(data: bytes) -> Any:
    """Parse a text DXF file, after two repairs for ezdxf: strip each line, and add subclass markers."""
    lines = b"\n".join(line.strip() for line in data.removeprefix(codecs.BOM_UTF8).strip().splitlines())
    lines = UNMARKED.sub(rb"\g<0>100\nAcDbEntity\n\g<1>100\nAcDbCurve\n\1", lines)
    encoding = filemanagement.dxf_stream_info(io.TextIOWrapper(io.BytesIO(lines), "latin-1")).encoding
    return filemanagement.read(io.TextIOWrapper(io.BytesIO(lines), encoding, "surrogateescape"))


class _Walk:
    """Visits the visible entities of some kinds, with each block in every place where it is inserted."""

    def __init__(self, document: Any, kinds: set[str]) -> None:
        self._kinds = kinds | {"INSERT"}
        self._frozen = {layer.dxf.name.lower() for layer in document.layers if layer.is_frozen()}
        self._off = {layer.dxf.name.lower() for layer in document.layers if layer.is_off()} | {"defpoints"}
        self._outlines = cache(lambda entity: [np.array(line) for line in self._curves(entity)])
        self._expansion = Expansion()
        self.strokes = list(self._visit(document.modelspace(), math.Matrix44.scale(1, -1, 1), "0", 0))

    def _visit(self, entities: Iterable[Any], matrix: Any, outer_layer: str, depth: int) -> Iterator[Stroke]:
        rows = np.array(list(matrix.rows()))[:, :2]
        for entity in entities:
            self._expansion.add_elements(1, depth)
            if entity.dxftype() not in self._kinds:
                continue
            layer = outer_layer if entity.dxf.layer == "0" else entity.dxf.layer.lower()
            if entity.dxf.invisible or layer in self._frozen:
                continue
            if entity.dxftype() == "INSERT":
                yield from self._insert(entity, matrix, layer, depth + 1)
            elif layer not in self._off:
                for line in self._outlines(entity):
                    yield self._expansion.add_stroke(line) @ rows[:3] + rows[3]

    def _insert(self, insert: Any, matrix: Any, layer: str, depth: int) -> Iterator[Stroke]:
        block, clip = insert.block(), xclip.XClip(insert)
        if block is None or block.block is None:
            raise InputError(f"the block {insert.dxf.name!r:.40} is inserted but not defined")
        if block.block.is_xref:
            raise InputError(f"the block {insert.dxf.name!r:.40} is in another file, which is never opened")
        self._expansion.add_elements(max(1, insert.dxf.row_count) * max(1, insert.dxf.column_count), depth)
        boundary = clip.is_clipping_enabled and clip.get_block_clipping_path()
        for copy in insert.multi_insert() if insert.mcount > 1 else [insert]:
            strokes = list(self._visit(block, placing := copy.matrix44() * matrix, layer, depth))
            yield from self._clipped(strokes, boundary, placing) if strokes and boundary else strokes

    def _clipped(self, strokes: list[Stroke], path: Any, matrix: Any) -> Iterator[Stroke]:
        """The pieces of a block's strokes that its XCLIP boundary leaves visible."""
        border = math.Vec2.list(matrix.transform_vertices(path.inner_polygon()))
        self._expansion.add_elements(sum(map(len, strokes)) * len(border) // 20, 0)
        polygon: Any = ConcaveClippingPolygon2d(border)
        if path.is_inverted_clip:
            around = math.BoundingBox2d([*border, *bounds(strokes)])
            around.grow(around.size.magnitude)
            polygon = InvertedClippingPolygon2d(border, around)
        for line in map(math.Vec2.list, strokes):
            yield from (np.array([(p.x, p.y) for p in piece]) for piece in polygon.clip_polyline(line))

    def _curves(self, entity: Any) -> Iterator[list[tuple[float, float, float]]]:
        """An entity's lines. They keep their z, since a block may be tilted."""
        kind = entity.dxftype()
        if kind == "MLINE":
            self._expansion.add_elements(len(entity) * len(entity.style.elements), 0)
            for part in entity.virtual_entities():
                yield from self._curves(part) if part.dxftype() in LINES else ()
        elif kind in ("SPLINE", "HELIX"):
            self._expansion.add_elements(entity.dxf.n_control_points + entity.dxf.n_fit_points, 0)
            yield _spline_points(entity)
        elif kind != "POLYLINE" or not (entity.is_polygon_mesh or entity.is_poly_face_mesh):
            if kind == "POLYLINE":
                entity.vertices[:] = [
                    vertex for vertex in entity.vertices if not vertex.dxf.flags & SPLINE_FRAME
                ]
            self._expansion.add_elements(len(entity) if kind == "LWPOLYLINE" else 0, 0)
            for path in make_path(entity, segments=12).sub_paths():
                if len(path) and (size := _size(path.control_vertices())):
                    yield [point.xyz for point in path.flattening(MAX_FLATTENING_ERROR * size / 2, 1)]


def _size(points: Iterable[Any]) -> float:
    check_coordinates(xyz := np.array([point.xyz for point in points]), "an entity")
    return float(np.ptp(xyz, axis=0).max())


def _spline_points(entity: Any) -> list[tuple[float, float, float]]:
    """Points of the exact curve: each span between knots is halved until it is straight enough."""
    limits.SPLINE_DEGREE.check(entity.dxf.degree, "a spline")
    limits.SPLINE_FIT_POINTS.check(entity.dxf.n_fit_points, "a spline")
    fit = [point for point, _ in groupby(math.Vec3.list(entity.fit_points))]
    overlap = (
        CLOSED_SPLINE_OVERLAP_POINTS
        if entity.closed and len(fit) > 2 and not entity.control_point_count()
        else 0
    )
    if overlap:
        count = len(fit) - fit[0].isclose(fit[-1])
        spline = math.fit_points_to_cad_cv([fit[k % count] for k in range(-overlap, count + overlap + 1)])
    else:
        entity.fit_points = fit
        spline = entity.construction_tool()
    knots = np.unique(spline.knots()[spline.degree + overlap : spline.count + 1 - overlap])
    pending = np.unique(np.linspace(knots[:-1], knots[1:], 2 * spline.degree + 1))[::-1].tolist()
    tolerance = MAX_FLATTENING_ERROR * _size(spline.points(pending)) / 2
    points = [spline.point(time := pending.pop())]
    while pending:
        middle, end = spline.points([half := (time + pending[-1]) / 2, pending[-1]])
        if time < half < pending[-1] and middle.distance(points[-1].lerp(end)) > tolerance:
            pending.append(half)
        else:
            time = pending.pop()
            points.append(end)
            limits.POINTS.check(len(points), "a spline")
    return [point.xyz for point in points]
