"""The ways in which a sketch may differ from its object, as modes scaled by their standard deviations."""

import numpy as np

from ...arrays import Floats, Ints, product
from ...backends.constants import MODES
from ...sketch.polyline import distances, unit
from .outline import Outline

SIMILARITY_MODES = 4  # The first modes: two shifts, a turn and a growth.
# One standard deviation of each kind of deformation.
SHIFT = 0.1  # Of the whole sketch, as a share of its diagonal.
TURN = 0.1  # Of the whole, in radians.
GROWTH = 0.1  # Of the whole, as a share of its size.
ASPECT = 0.15  # The share by which the whole grows wider and also less tall.
SHEAR = 0.05  # Of the whole, as a share of the distance from its centre.
PART_TURN = 0.28  # Of a part about its joint, in radians.
PART_STRETCH = 0.16  # Of a part away from its joint, as a share of its length.
BULGE = 0.03  # The height of a smooth bump in the outline, as a share of the diagonal.
BULGE_WIDTH = 0.15  # The Gaussian width of such a bump, as a share of the diagonal.


def _quarter_turn(vectors: Floats) -> Floats:
    return np.stack([-vectors[:, 1], vectors[:, 0]], axis=1)


def _similarity(points: Floats) -> list[Floats]:
    shifts = [np.tile(axis * SHIFT, (len(points), 1)) for axis in np.eye(2)]
    return [*shifts, TURN * _quarter_turn(points), GROWTH * points]


def _padded(modes: Floats) -> Floats:
    return np.concatenate([modes, np.zeros((*modes.shape[:2], MODES - modes.shape[2]))], axis=2)


def _principal_axes(rows: Floats) -> Floats:
    """Orthonormal columns, strongest first. It avoids `eigh` and `svd`, which wake OpenBLAS's threads."""
    values, vectors = np.linalg.eig(product(rows.T, rows))
    # Equal eigenvalues may come as a conjugate pair. The real and imaginary parts of their vectors span their
    # plane.
    return np.asarray(np.linalg.qr((vectors.real + vectors.imag)[:, np.argsort(-values.real)])[0])


def flexible_basis(outline: Outline, parents: Ints, joints: Floats, freedom: float) -> Floats:
    """The modes of deformation, as (point, x or y, mode).

    The first six make an affine map. The rest are the strongest mixtures of turning parts, stretching parts
    and bulges. `freedom` scales all modes but those of a similarity.
    """
    points = outline.points
    whole = [*_similarity(points), ASPECT * points * (1, -1), SHEAR * points[:, ::-1]]
    local = []
    carries = np.eye(len(parents), dtype=bool)
    for part in range(len(parents) - 1, 0, -1):
        carries[parents[part]] |= carries[part]
        moved = carries[part][outline.part]
        if moved.any():
            arms = (points - joints[part]) * moved[:, None]
            axis = unit(arms.sum(axis=0))
            local += [PART_TURN * _quarter_turn(arms), PART_STRETCH * np.outer(arms @ axis, axis)]
    bumps = np.exp(-0.5 * (distances(points, points[:: -(-len(points) // 24)]) / BULGE_WIDTH) ** 2)
    bumps *= BULGE / np.sqrt((bumps**2).sum(axis=1, keepdims=True) + 1e-3)
    fields = np.concatenate(
        [*(m[..., None] for m in local), *(bumps[:, None] * a[:, None] for a in np.eye(2))], axis=2
    )
    fields = (fields[outline.previous] + fields + fields[outline.next]) / 3
    across = np.einsum("na,nam->nm", outline.normals, fields)
    mixtures = _principal_axes(across)[:, : MODES - len(whole)]
    basis = _padded(np.concatenate([np.stack(whole, axis=2), fields @ mixtures], axis=2))
    basis[..., SIMILARITY_MODES:] *= freedom
    return basis
