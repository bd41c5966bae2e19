// Measures clutter: the photo's edges on and around an object that its model does not explain.
#pragma once

#include <array>

#include "exact/edge_model.h"
#include "exact/pyramid.h"

namespace sketchdet::exact {

// The model's map is divided into so many cells each way.
inline constexpr int clutter_cells = 8;

// Lengths of edge in the level's pixels, weighted by strength.
struct Clutter {
    std::array<float, clutter_cells * clutter_cells> unexplained{}; // On the object, by row and column.
    float surrounding = 0;                                          // Unexplained, around the object.
    float explained = 0;                                            // On the object or around it.
};

// `pose` is in the level's pixels. An edge counts from `faintest` grey levels per pixel, and in full from
// twice that.
[[nodiscard]] Clutter find_clutter(const Planes& level, const EdgeModel& model, const Pose& pose,
                                   float faintest);

} // namespace sketchdet::exact
