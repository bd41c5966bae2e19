"""One sketch, ready for the kernels."""

import numpy as np

from ...arrays import Floats
from ...backends import Kernels
from ...backends.structs import PartTable
from ...sketch import Sketch, decompose
from ...sketch.polyline import dot, norms, unit
from ..effort import Effort
from ..options import Poses
from .deformation import flexible_basis, rigid_basis
from .outline import Layout, Path, contour_paths, outline_table, sample_outline, to_unit
from .score_offset import score_offset
from .templates import make_templates

SHORTEST_SUBSEGMENT = 0.005  # A tiny loop or hairpin has no direction to match.
ASPECTS = (0.8, 1, 1.25)  # Of width to height, against the sketch's.
# Angles per 45 degrees. A rigid part cannot bend to make up for a coarse step.
ANGLES, RIGID_ANGLES = 3, 5
EDGE_SAMPLES = 400
CORNER_REACH = 0.012  # Blur rounds a corner, so the subpixel fit stays this far from one.


class Model:
    def __init__(self, sketch: Sketch, poses: Poses, rigid: bool, effort: Effort, kernels: Kernels) -> None:
        tree = decompose(sketch)
        paths = contour_paths(sketch, tree)
        outline = sample_outline(paths, tree, [to_unit(sketch, polygon) for polygon in tree.body])
        # Parts come parents first, so those past the last one that has a point can go.
        parts = tree.parts[: outline.part.max() + 1]
        parents = np.array([part.parent for part in parts])
        joints = to_unit(sketch, np.array([part.joint for part in parts]))
        shortest = SHORTEST_SUBSEGMENT * sketch.diagonal
        kept = [
            k
            for k, s in enumerate(tree.segments)
            if s.part < len(parts) and norms(s.knots[1:] - s.knots[:-1]).min() > shortest
        ]
        renumbered = {old: new for new, old in enumerate(kept)}
        knots = [tree.segments[k].knots for k in kept]

        self.poses, self.rigid = poses, rigid
        self.score_offset = 0.0 if rigid else score_offset(outline, poses.rotation)
        self.origin = to_unit(sketch, np.array(sketch.origin))
        shift, scale = to_unit(sketch, np.zeros(2)), 1 / sketch.diagonal
        from_sketch = np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])
        self.layout = Layout(outline, parents, self.origin, from_sketch)
        self.vertices = np.concatenate([path.points for path in paths])
        templates = make_templates(
            paths,
            outline,
            poses,
            (1,) if rigid else ASPECTS,
            RIGID_ANGLES if rigid else ANGLES,
            effort.cells,
            self.origin,
        )
        # The middle template of each sector, as a map from the unit frame.
        self.sectors = templates.to_cells[0, :, templates.to_cells.shape[2] // 2]
        self.templates = kernels.Templates(templates)
        self.parts = kernels.PartModel(
            PartTable(
                parents,
                joints,
                [own * scale + shift for own in knots],
                np.array([tree.segments[k].part for k in kept]),
                np.array(
                    [
                        [renumbered[a], renumbered[b]]
                        for a, b in tree.pairs
                        if a in renumbered and b in renumbered
                    ]
                ).reshape(-1, 2),
            )
        )
        table = outline_table(outline, flexible_basis(outline, parents, joints))
        self.flexible = self.tracer = kernels.Outline(table)
        if rigid:
            self.tracer = kernels.Outline(table._replace(basis=rigid_basis(outline)))
            self.edge_samples = _edge_samples(paths)


def _edge_samples(paths: list[Path]) -> Floats:
    """Rows of x, y and the unit normal."""
    spacing = sum(path.length for path in paths) / EDGE_SAMPLES
    rows = []
    for path in paths:
        where = path.spread(max(round(path.length / spacing), 1))
        before, at, after = (path.at(where + shift) for shift in (-CORNER_REACH, 0, CORNER_REACH))
        straight = (dot(unit(at - before), unit(after - at)) > 0.95) & (
            norms(after - before) > 1.9 * CORNER_REACH
        )
        rows.append(np.c_[at, unit(after - before)[:, ::-1] * (-1, 1)][straight])
    return np.concatenate(rows)
