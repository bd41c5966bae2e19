// One level of a picture's pyramid, with its contours.
#pragma once

#include "contours/contours.h"

namespace sketchdet {

// Positions outside a level are in working pixels: those of the pyramid's finest picture.
struct Level {
    Contours contours;
    float edge_px;     // Working pixels per pixel of the boundary map.
    int height, width; // Of the boundary map.

    [[nodiscard]] Box frame() const {
        return {0, 0, static_cast<float>(width) * edge_px, static_cast<float>(height) * edge_px};
    }
};

// The cell that holds a point, and the next nearest across the edge. Together they leave no gap in a
// contour for a path to slip through. `second_share` falls from 1 to 0 as the point leaves their border.
struct Footprint {
    int x, y, second_x, second_y;
    float second_share;
};

inline Footprint footprint(Point at, Point normal) {
    // In arithmetic, since neither the side nor the axis can be predicted.
    const int x = static_cast<int>(at.x), y = static_cast<int>(at.y);
    const int sideways = static_cast<int>(std::abs(normal.x) >= std::abs(normal.y));
    const std::array<float, 2> within{at.y - static_cast<float>(y), at.x - static_cast<float>(x)};
    const float off_centre = within[sideways] - 0.5F;
    const int step = 1 - 2 * static_cast<int>(off_centre < 0);
    return {x, y, x + step * sideways, y + step * (1 - sideways), 2 * std::abs(off_centre)};
}

} // namespace sketchdet
