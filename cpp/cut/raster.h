// From a polygon to the cells that it covers and their depth in it, and from cells back to polygons.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

// Sets to 1 each cell whose centre the closed path winds around.
void fill_polygon(std::span<const Point> path, Grid<Byte> cells);

// Each cell's chamfer distance (Borgefors, 1986) to the nearest of the other kind: positive for a 1, and
// negative for a 0.
void signed_distances(Grid<const Byte> cells, float* depth);

// The closed paths between ones and zeros. A path runs through the middle of each cell side that it passes.
// Cells of 1 that touch at a corner count as joined. The paths come in the raster order of their first top
// side.
[[nodiscard]] std::vector<std::vector<Point>> borders_of(Grid<const Byte> cells);

} // namespace sketchdet
