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

struct FitOptions {
    float first_diagonal_px; // The fit starts at the coarsest level in which the object is this large.
    int first_points, middle_points, last_points;
    int first_rounds, middle_rounds, last_rounds;
    float faintest_slope;    // Grey levels per step.
    float most_skew;         // The tangent of the greatest angle between an edge and the model's.
    float least_support;     // The share of points that must lie on edges for a level to count.
    float most_softness;     // Edges that are softer than this would be a blur at the next level...
    float most_spread_px;    // ...and lines that have grown by more would be out of reach.
    float sharp_diagonal_px; // Softness ends a fit only if the object is this large in the level.
    float spread_share;      // Of the diagonal: how far dark regions may grow, beyond half a pixel.
};

struct Fit {
    Pose pose;
    float support; // At `level`.
    int level;     // The finest that the fit holds in or, if `support` is too low, the first.
    bool complete; // Whether no finer level could tell more.
};

// `models` are one object at successive halves of the resolution, and `diagonal` is its size in their units.
[[nodiscard]] Fit fit(const Pyramid& pyramid, std::span<const EdgeModel> models, float diagonal,
                      const Pose& start, const Freedom& freedom, const FitOptions& options);

// The index of the model whose pixels are nearest to those of a pose, which is in a level's pixels.
[[nodiscard]] int model_for(std::span<const EdgeModel> models, const Pose& pose);

} // namespace sketchdet::exact
