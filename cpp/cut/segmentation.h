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
    float exact_error, exact_seen;
    float least_area, snap_cells;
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

// Longest first. There are none if the fit has its sketch's own shape, or if colour tells nothing.
[[nodiscard]] std::vector<Border> segment_object(Grid<const std::array<Byte, 3>> colours, const PatchFit& fit,
                                                 const SegmentationOptions& options);

} // namespace sketchdet
