"""One sketch, ready for the kernels."""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...backends import Kernels
from ...backends.structs import PartTable
from ...sketch import Sketch, decompose
from ...sketch.polyline import norms
from ..effort import Effort
from ..options import Poses
from .calibration import score_offset, traits
from .deformation import flexible_basis
from .limbs import limb_tree
from .outline import Layout, contour_paths, outline_table, sample_outline, to_unit
from .templates import make_templates

TRUE_FREEDOM = 0.65  # How far a sketch that is not loose may bend, as a share of how far a loose one may.
# As a share of the diagonal. A segment with a shorter piece, such as a tiny loop, has no direction to match.
SHORTEST_SUBSEGMENT = 0.005


class Turn(NamedTuple):
    degrees: float
    mirrored: bool


def turn_of(pose: Floats) -> Turn:
    """How a pose turns the sketch. The angle is that of the y axis, which mirroring leaves alone."""
    (xx, xy, _), (yx, yy, _) = pose.tolist()
    return Turn(math.degrees(math.atan2(xy, yy)), xx * yy < xy * yx)


class Model:
    """A sketch's tables for each stage: `templates` to scan, `parts` to match and `tracer` to trace."""

    def __init__(self, sketch: Sketch, poses: Poses, effort: Effort, kernels: Kernels) -> None:
        tree = decompose(sketch)
        paths = contour_paths(sketch, tree)
        body = [to_unit(sketch, polygon) for polygon in tree.body]
        outline = sample_outline(paths, tree, body)
        # Parents come before their children, so the parts after the last one with a point can be dropped.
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

        self.poses = poses
        # A drawn body is loose: it stands for a class of objects, whose proportions vary. A photo, or a
        # symbol of open lines, has the true proportions of its object.
        has_body = outline.inward.any() and (len(parts) > 1 or any(path.closed for path in paths))
        self.loose = bool(has_body) and not (sketch.example and sketch.example.is_photo)
        self.origin = to_unit(sketch, np.array(sketch.origin))
        shift, scale = to_unit(sketch, np.zeros(2)), 1 / sketch.diagonal
        from_sketch = np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])
        self.layout = Layout(outline, parents, self.origin, from_sketch)
        root = limb_tree(outline, parents, joints)
        templates = make_templates(outline, root, poses, effort.cells / effort.scan_coarseness, self.origin)
        self.sectors = [turn_of(middle) for middle in templates.to_cells[0, :, 0]]
        self.traits = traits(outline, poses.rotation, len(self.sectors), self.loose)
        self.score_offset = score_offset(self.traits, effort.name)
        self.templates = kernels.Templates(templates)
        self.parts = kernels.PartModel(
            PartTable(
                parents,
                joints,
                [segment * scale + shift for segment in knots],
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
        freedom = 1 if self.loose else TRUE_FREEDOM
        table = outline_table(outline, body, flexible_basis(outline, parents, joints, freedom))
        self.border = table.border if outline.inward.any() else None  # Around the body, if there is one.
        self.tracer = kernels.Outline(table)
