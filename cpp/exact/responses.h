// For each cell of a pyramid level and each direction, how clearly the cell holds an edge of that direction.
// These are the response maps of Hinterstoisser et al. (2012), but graded: a cell's strongest edge sets the
// scale, so contrast does not matter, and the mean over directions is taken off, so texture scores little.
#pragma once

#include <vector>

#include "base/workspace.h"
#include "exact/pyramid.h"

namespace sketchdet::exact {

// detect/exact/settings.py gives the value and meaning of each field.
struct ResponseOptions {
    float noise_slope, clear_slope;
    float neighbour_share, texture_discount;
};

struct Responses {
    static constexpr int full = 15;  // The response of a clear edge. Sixteen of them add up within a byte.
    static constexpr int block = 64; // The widest vector, in cells.

    // A cell is `cell_px` pixels of the level across. Unless `polar`, opposite directions are one.
    // They are made for `height` rows of cells from `top` on, and for `margin` more cells all round, which
    // are empty outside the picture.
    Responses(const Planes& level, int cell_px, bool polar, int margin, int top, int height,
              const ResponseOptions& options, int threads);

    int top, height, width, planes, margin;
    Index stride;
    Buffer<Byte> bytes;         // By row, then direction, then column.
    std::vector<Byte> occupied; // By row and block: whether it holds a clear edge.

    [[nodiscard]] int blocks() const { return (width + block - 1) / block; }
    [[nodiscard]] Index offset(int x, int y, int plane) const {
        return (Index{y} * planes + plane) * stride + x;
    }
    [[nodiscard]] Index index(int x, int y, int plane) const { return offset(x + margin, y + margin, plane); }
};

} // namespace sketchdet::exact
