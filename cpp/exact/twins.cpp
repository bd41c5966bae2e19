#include "exact/twins.h"

#include "exact/photo.h"
#include "exact/profile.h"

namespace sketchdet::exact {
namespace {

Pose twin_of(const Pose& pose, const Affine& map) {
    const Point slant{dot(pose.slant, {map.xx, map.yx}), dot(pose.slant, {map.xy, map.yy})};
    return {pose.affine * map, slant, pose.spread};
}

// Radians from the middle of the allowed angles.
float turn_from_middle(const Plan& plan, const Affine& map) {
    const float side = map.determinant() < 0 ? -1 : 1;
    return std::abs(std::remainder(
        std::atan2(map.xy - side * map.yx, map.yy + side * map.xx) - plan.middle_angle, 2 * pi));
}

// The mean slope of the key edges that are in their places.
float key_slope(const Planes& level, const EdgePoints& keys, const Pose& pose, const FitOptions& options) {
    thread_local Profiles found;
    measure(level, keys, keys.size(), pose, options.key_reach_px, found);
    float total = 0;
    for (int i = 0; i < keys.size(); ++i)
        if (std::abs(found.offset[i]) < options.key_reach_px && found.skew[i] < options.most_skew)
            total += found.slope[i];
    return total / static_cast<float>(keys.size());
}

} // namespace

std::optional<Fit> best_twin(const Pyramid& pyramid, const Plan& plan, const Fit& fitted,
                             const FitOptions& options) {
    const Model& model = *plan.model;
    const auto& [maps, keys] = model.symmetry;
    const int level = std::max(level_for(pyramid, keys.pixel * fitted.pose.affine.scale()), fitted.level);
    struct Twin {
        int index;
        float turn, slope;
    };
    std::vector<Twin> twins;
    float steepest = 0;
    for (int k = 0; k < std::ssize(maps); ++k) {
        const Pose pose = twin_of(fitted.pose, maps[k]);
        const float turn = turn_from_middle(plan, pose.affine);
        if (turn > plan.most_turn) continue;
        const float slope = keys.points.size() > 0
                                ? key_slope(pyramid[level], keys.points, pose.at_level(level), options)
                                : 0;
        twins.push_back({k, turn + (pose.affine.determinant() < 0 ? 2 * pi : 0), slope});
        steepest = std::max(steepest, slope);
    }
    if (twins.empty()) return std::nullopt;
    const Twin best = std::ranges::max(twins, {}, [&](const Twin& twin) {
        return std::pair(round_int(options.key_grades * twin.slope / (steepest + options.faintest_slope)),
                         -twin.turn);
    });
    if (best.index == 0) return fitted;
    // The symmetry is not exact, so fit the twin again, starting in the level that the first fit had reached.
    FitOptions again = options;
    again.first_diagonal_px = 0.99F * std::ldexp(model.diagonal * fitted.pose.affine.scale(), -fitted.level);
    Fit twin = fitted;
    twin.pose = twin_of(fitted.pose, maps[best.index]);
    const Fit settled = fit(pyramid, model.resolutions, model.diagonal, twin.pose, plan.freedom, again);
    const bool holds = settled.support >= options.least_support &&
                       turn_from_middle(plan, settled.pose.affine) <= plan.most_turn;
    return holds ? settled : twin;
}

} // namespace sketchdet::exact
