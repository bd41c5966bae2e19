// The strongest edgel near each cell, packed so that tracing needs one read per sample.
#pragma once

#include "contours/level.h"

namespace sketchdet {

class EdgeGrid {
  public:
    using Cell = std::uint32_t; // From the top: 6 bits of strength, 6 of orientation, 20 of edgel.
    static constexpr int max_edgels = 1 << 20;
    static constexpr int angles = 64; // In half a turn.

    EdgeGrid(const Level& source, float cell_px);

    // The index of the cell at a position. A position outside the frame gives an empty cell. So does a NaN,
    // because 0 is the first argument of std::max.
    [[nodiscard]] int index(Point working_px) const {
        const float x = std::min(std::max(0.F, working_px.x * per_px_ + border), last_.x);
        const float y = std::min(std::max(0.F, working_px.y * per_px_ + border), last_.y);
        return static_cast<int>(y) * stride_ + static_cast<int>(x);
    }
    Cell operator[](int index) const { return cells_[index]; }
    [[nodiscard]] Cell at(Point working_px) const { return cells_[index(working_px)]; }

    static int angle_of(Point normal) {
        return static_cast<int>(heading(normal) * (angles / pi) + (angles + 0.5F)) & (angles - 1);
    }
    static float strength(Cell cell) { return static_cast<float>(static_cast<int>(cell >> 26)) * (1 / 63.F); }
    static int edgel(Cell cell) { return static_cast<int>(cell % max_edgels); }
    // How far the cell's orientation is from `angle`, in radians of either sign.
    static float misalignment(Cell cell, int angle) {
        return static_cast<float>(((static_cast<int>(cell >> 20) - angle + angles / 2) & (angles - 1)) -
                                  angles / 2) *
               (pi / angles);
    }

    const Level* level;

  private:
    static constexpr int border = 2; // Empty cells around the frame.
    float per_px_;
    Point last_;
    int stride_;
    Buffer<Cell> cells_;
};

} // namespace sketchdet
