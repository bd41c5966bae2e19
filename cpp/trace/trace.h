// Contour tracing (section 5): follow the image's boundaries inside oriented boxes around the placed
// sketch, refit the sketch to what was found, and narrow the boxes.
#pragma once

#include "trace/edge_grid.h"
#include "trace/outline.h"

namespace sketchdet {

struct TraceOptions {
    std::vector<float> reaches; // The boxes' half-widths in the unit frame, one for each round.
    float angle_tolerance_radians, stray_cost, bend_cost;
    float trust_per_length;
    float stitch_gap, stitch_evidence;
};

// All positions are in working pixels.
struct Trace {
    PerPoint<Point> fitted;
    PerPoint<Point> traced;        // On the boundary where that was seen, and as fitted elsewhere.
    PerPoint<EdgeGrid::Cell> cell; // What the path met at each point; 0 for nothing.
    PerPoint<float> evidence;      // The strength of that edge, less for a wrong orientation.
    PerPoint<bool> seen;           // Whether the point belongs to a stitched chain.
    PerPoint<float> surroundings;  // The mean evidence across the first, widest boxes.
};

// The outline with each part under its own map, and the steps at the joints smoothed out.
[[nodiscard]] std::vector<Point> articulate(const Outline& outline, std::span<const Affine> part_maps);

// `rest` is the outline before any deformation, in the unit frame, which `pose` maps to the image.
[[nodiscard]] Trace trace(const Outline& outline, std::span<const Point> rest, const Affine& pose,
                          const EdgeGrid& grid, const TraceOptions& options);

} // namespace sketchdet
