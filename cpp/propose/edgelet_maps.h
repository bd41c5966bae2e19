// Evidence for a short straight piece of outline (an edgelet), at every cell and orientation. All sketches,
// sizes, aspects and angles share these partial sums.
#pragma once

#include "contours/level.h"

namespace sketchdet {

struct EdgeletOptions {
    float falloff_bins, second_cell_floor;
    float near_tap_cells, far_tap_cells;
    int shift_cost;
    int gain, same_orientation_discount;
};

// Evidence less a cost, stopping at 0.
inline Byte less(Byte value, Byte cost) { return static_cast<Byte>(std::max(value, cost) - cost); }

// The scan tries every other cell, and those cells are its positions. So each orientation is stored as four
// half-size planes, one for each parity of x and y. An edgelet's evidence at all positions is then one
// contiguous stretch of bytes.
class EdgeletMaps {
  public:
    static constexpr int orientations = 12;
    static constexpr int max_offset = 30; // Cells from a template's centre.
    static constexpr int margin = 3;      // Positions around the frame that may be read too.
    static constexpr int neutral = 14; // The evidence of an edgelet in an empty area, or outside the frame.
    static constexpr int ceiling = 63; // The greatest evidence. Four of them fit a byte.

    EdgeletMaps(const Level& level, float cell_px, const EdgeletOptions& options);

    // Evidence at position (0, 0) for an edgelet that lies (dx, dy) cells away.
    [[nodiscard]] const Byte* origin(int orientation, int dx, int dy) const {
        return planes_.data() + offset(orientation, dx, dy);
    }

    float cell_px;
    int rows, columns; // Of positions. Position (x, y) is the centre of cell (2x, 2y).
    Index stride;

  private:
    [[nodiscard]] Index offset(int orientation, int dx, int dy) const;

    Buffer<Byte> planes_;
};

} // namespace sketchdet
