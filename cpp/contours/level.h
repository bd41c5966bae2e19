// One level of a picture's pyramid, with its contours.
#pragma once

#include "contours/contours.h"

namespace sketchdet {

// Positions outside a level are in working pixels: those of the pyramid's finest picture.
struct Level {
    Contours contours;
    float edge_px;             // Working pixels per pixel of the boundary map.
    int height, width; // Of the boundary map.

    [[nodiscard]] Box frame() const { return {0, 0, static_cast<float>(width) * edge_px, static_cast<float>(height) * edge_px}; }
};

// The cell that holds a point, and the next nearest across the edge. Together they leave no gap in a
// contour for a path to slip through. `second_share` falls from 1 to 0 as the point leaves their border.
struct Footprint {
    int x, y, second_x, second_y;
    float second_share;
};

inline Footprint footprint(Point at, Point normal) {
    const int x = floor_int(at.x), y = floor_int(at.y);
    const bool sideways = std::abs(normal.x) >= std::abs(normal.y);
    const float off_centre = (sideways ? at.x - static_cast<float>(x) : at.y - static_cast<float>(y)) - 0.5F;
    const int step = off_centre < 0 ? -1 : 1;
    return {x, y, sideways ? x + step : x, sideways ? y : y + step, 2 * std::abs(off_centre)};
}

} // namespace sketchdet
