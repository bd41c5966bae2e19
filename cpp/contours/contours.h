// From a boundary map to salient contours and their lines (section 4.1.1).
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"
#include "base/workspace.h"

namespace sketchdet {

// backends/tuning.py gives the value and meaning of each field of the options in cpp/.
struct ContourOptions {
    float coarse_share, low_threshold, high_threshold;
    float max_link_cost, link_length_cost;
    float half_salient_edgels, shared_strength;
    float line_tolerance_px;
};

// A point on the crest of a boundary, in pixels of the boundary map.
struct Edgel {
    Point at;
    Point normal;   // Of unit length and either sign.
    float strength; // 0..1
    float angle;    // Of the normal, in half turns, from 0 to 1.
};

struct ContourLine {
    Line line;
    float strength;
};

struct Contours {
    Buffer<Edgel> edgels;    // Contour by contour, in order along each.
    std::vector<int> starts; // Contour c is edgels[starts[c]] up to edgels[starts[c + 1]].
    Buffer<int> owner;       // The contour of each edgel.
    Buffer<ContourLine> lines;
};

// The ridges of a boundary map, one pixel wide: their edgels in raster order, with the pixel that each came
// from.
struct Crests {
    Buffer<Edgel> edgels;
    Buffer<int> pixel;
};

// Blends the network's output with that for the half-size picture, and keeps the crests.
[[nodiscard]] Crests thin(Grid<const Pixel> fine, Grid<const Pixel> coarse, const ContourOptions& options,
                          int threads);

// Links two edgels if each is the other's best neighbour. Drops the contours that are nowhere strong.
[[nodiscard]] Contours group(const Crests& crests, int height, int width, const ContourOptions& options);

// Indices of the corners of a polyline that stays within `tolerance` of every point, ends included.
[[nodiscard]] std::vector<int> fit_lines(std::span<const Point> points, float tolerance);

// Runs `thin`, `group` and `fit_lines`.
[[nodiscard]] Contours find_contours(Grid<const Pixel> fine, Grid<const Pixel> coarse,
                                     const ContourOptions& options, int threads);

// Rebuilds contours from their lines, with an edgel for each pixel along them. A line that starts where the
// one before it ended continues that contour. What lies outside the boundary map is left out.
[[nodiscard]] Contours contours_along(std::span<const ContourLine> lines, int height, int width);

} // namespace sketchdet
