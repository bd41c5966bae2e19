"""Picks among twins: the poses in which a symmetric model fits equally well. The scan tries only one."""

import numpy as np

from ..geometry import Array, Maps, compose, determinant, rotor, single, skew
from .edge_model import Poses
from .fit import Fit, Fitter
from .model import ExactPlan
from .profile import measure


def _turns_from_middle(plan: ExactPlan, maps: Maps) -> Array:
    """Radians from the middle of the allowed angles."""
    angles = -np.angle(np.where(determinant(maps) < 0, -skew(maps), rotor(maps)))
    return np.asarray(np.abs((angles.astype(float) - plan.middle_angle + np.pi) % (2 * np.pi) - np.pi))


def _key_grades(fitter: Fitter, plan: ExactPlan, fit: Fit, twins: Poses) -> Array:
    """For each twin, how well its key edges show against the best twin's, rounded to a whole grade."""
    if not plan.model.keys:
        return np.zeros(len(twins))
    keys, options = plan.model.keys[0], fitter.options
    level = max(int(fitter.pyramid.level_for(keys.pixel * fit.pose.scale)), fit.level)
    _, found = measure(fitter.pyramid.at(level), keys.points, twins.at_level(level), options.key_reach_px)
    slopes = (
        found.slope * (np.abs(found.offset) < options.key_reach_px) * (found.skew < options.most_skew)
    ).mean(axis=1)
    return np.asarray(np.floor(options.key_grades * slopes / (slopes.max() + options.faintest_slope) + 0.5))


def best_twin(fitter: Fitter, plan: ExactPlan, fit: Fit) -> Fit | None:
    """Among the allowed twins, the one whose key edges show best; among equals, the nearest to the middle
    angle.
    """
    model, pose = plan.model, fit.pose
    maps = compose(pose.affine, model.twins)
    twins = Poses.of(maps, Poses.of(model.twins).normals_to_model(pose.slant)[:, 0], pose.spread)
    turns = _turns_from_middle(plan, maps)
    allowed = np.flatnonzero(turns <= plan.most_turn)
    if not len(allowed):
        return None
    turns += 2 * np.pi * (determinant(maps) < 0)  # A mirror image comes last.
    best = allowed[np.lexsort((turns[allowed], -_key_grades(fitter, plan, fit, twins.take(allowed))))[0]]
    if best == 0:
        return fit
    # The symmetry is not exact, so fit the twin again, starting in the level that the first fit had reached.
    [settled] = fitter.fit(twins.take([best]), single([0.99 * model.diagonal * pose.scale / 2**fit.level]))
    holds = settled.support >= fitter.options.least_support
    is_allowed = _turns_from_middle(plan, settled.pose.affine) <= plan.most_turn
    return settled if holds and is_allowed else fit._replace(pose=twins.take(best))
