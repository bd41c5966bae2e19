// Moves a flexible fit's outline onto its object's own colours, also where the sketch has no such limb.
// Lengths are in the cells of a small patch of the photo.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"
#include "cut/colour_cut.h"

namespace sketchdet {

struct SegmentationOptions {
    CutOptions cut;
    float exact_error_cells, exact_seen_share;
    float least_area_cells, snap_cells;
    int least_contrast;
};

// `PatchFit` in backends/structs.py describes the fields.
struct PatchFit {
    Grid<const Point> bodies;
    std::span<const Point> drawn, traced;
    std::span<const int> next;
    std::span<const bool> seen, outer;
};

// A closed border of the object, or of a hole in it.
struct Border {
    std::vector<Point> points;
    std::vector<Byte> seen;
};

// The object's borders, longest first. There are none if the fit has just the shape of its sketch, or if
// colour does not tell the object from its ground.
[[nodiscard]] std::vector<Border> segment_object(Grid<const std::array<Byte, 3>> colours, const PatchFit& fit,
                                                 const SegmentationOptions& options);

} // namespace sketchdet
