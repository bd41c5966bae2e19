// Follows a candidate down the pyramid, as Steger (2001) does, but by least squares at every level: each
// round measures the distance from the model's points to the photo's edges, and moves the pose to close it.
#pragma once

#include <span>

#include "exact/edge_model.h"
#include "exact/pyramid.h"

namespace sketchdet::exact {

// How a pose may change. A range whose ends are equal holds that value fixed.
struct Freedom {
    float least_scale, greatest_scale;
    float stretch; // The greatest ratio of the scales along the model's axes, either way.
    bool tilt;
};

// detect/exact/settings.py gives the value and meaning of each field.
struct FitOptions {
    float first_diagonal_px;
    int first_points, middle_points, last_points;
    int first_rounds, middle_rounds, last_rounds;
    float faintest_slope, most_skew, least_support;
    float most_softness, most_spread_px, sharp_diagonal_px, spread_share;
    float first_cutoff_steps, later_cutoff_steps, least_cutoff_steps, on_edge_steps;
    float noisy_share, most_change;
    float settled_px, finally_settled_px, settled_share, loose_residual_steps;
    double damping, first_damping, last_tilt_damping, spread_prior;
    float same_pose_px, key_reach_px, key_grades;
};

struct Fit {
    Pose pose;
    float support; // The share of the points that lie on edges, at `level`.
    int level;     // The finest level that had enough support or, if none had, the first.
    // Whether the fit went as far down the pyramid as is useful.
    bool complete;
};

// `models` are one object at successive halves of the resolution, and `diagonal` is its size in their units.
[[nodiscard]] Fit fit(const Pyramid& pyramid, std::span<const EdgeModel> models, float diagonal,
                      const Pose& start, const Freedom& freedom, const FitOptions& options);

// The index of the model whose pixels are nearest to those of a pose, which is in a level's pixels.
[[nodiscard]] int model_for(std::span<const EdgeModel> models, const Pose& pose);

} // namespace sketchdet::exact
