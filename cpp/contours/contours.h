// From a boundary map to salient contours and their lines (section 4.1.1).
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

// A point on the crest of a boundary, in pixels of the boundary map.
struct Edgel {
    Point at;
    Point normal;   // Of unit length and either sign.
    float strength; // 0..1
    float angle;    // Of the normal, in half turns, from 0 to 1.
};

struct Stroke {
    Line line;
    float strength;
};

struct Contours {
    std::vector<Edgel> edgels; // Contour by contour, in order along each.
    std::vector<int> starts;   // Contour c is edgels[starts[c]] up to edgels[starts[c + 1]].
    std::vector<int> owner;    // The contour of each edgel.
    std::vector<Stroke> strokes;
};

// Edgels in raster order, with the pixel that each came from.
struct Crests {
    std::vector<Edgel> edgels;
    std::vector<int> pixel;
};

// Blends the network's output with that for the half-size picture, and keeps the crests.
[[nodiscard]] Crests thin(Grid<const Pixel> fine, Grid<const Pixel> coarse, int threads);

// Links edgels that choose each other into contours, and drops contours that are nowhere strong.
[[nodiscard]] Contours group(const Crests& crests, int height, int width, int threads);

// Indices of the corners of a polyline that stays within `tolerance` of every point, ends included.
[[nodiscard]] std::vector<int> fit_lines(std::span<const Point> points, float tolerance);

// All three steps.
[[nodiscard]] Contours find_contours(Grid<const Pixel> fine, Grid<const Pixel> coarse, int threads);

} // namespace sketchdet
