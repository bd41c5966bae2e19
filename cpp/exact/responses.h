// For each cell of a pyramid level and each direction, how clearly the cell holds an edge of that direction.
// These are the response maps of Hinterstoisser et al. (2012), but graded: a cell's strongest edge sets the
// scale, so contrast does not matter, and the mean over directions is taken off, so texture scores little.
#pragma once

#include <vector>

#include "base/workspace.h"
#include "exact/pyramid.h"

namespace sketchdet::exact {

struct ResponseOptions {
    float noise_slope;      // Grey levels per pixel that count for nothing.
    float clear_slope;      // An edge must be this steep for the full response.
    float neighbour_share;  // What an edge gives to the directions next to its own.
    float texture_discount; // The share of the mean over directions that is taken off.
};

struct Responses {
    static constexpr int full = 15;  // Sixteen responses add up within a byte.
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
