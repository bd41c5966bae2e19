// The other direction of the verdict: which of the photo's edges inside an object its model does not explain.
#pragma once

#include <array>

#include "exact/edge_model.h"
#include "exact/pyramid.h"

namespace sketchdet::exact {

inline constexpr int clutter_cells = 8; // Across the model's map, each way.

// Lengths of edge in the level's pixels, weighted by strength.
struct Clutter {
    std::array<float, clutter_cells * clutter_cells> unexplained{}; // On the object, by row and column.
    float surrounding = 0;                                          // Unexplained, around it.
    float explained = 0;
};

// `pose` is in the level's pixels. An edge counts from `faintest` grey levels per pixel, and in full from
// twice that.
[[nodiscard]] Clutter find_clutter(const Planes& level, const EdgeModel& model, const Pose& pose,
                                   float faintest);

} // namespace sketchdet::exact
