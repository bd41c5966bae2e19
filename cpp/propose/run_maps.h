// Evidence for a short straight run of outline, at every cell and orientation. All sketches, sizes,
// aspects and angles share these partial sums.
#pragma once

#include <memory>

#include "contours/level.h"

namespace sketchdet {

// Evidence less a cost, stopping at 0.
inline Byte less(Byte value, Byte cost) { return static_cast<Byte>(std::max(value, cost) - cost); }

// Proposals step by two cells, so each orientation is stored as four half-size planes, one per parity
// of x and y. A run's evidence at all positions is then one contiguous stretch of bytes.
class RunMaps {
  public:
    static constexpr int orientations = 12;
    static constexpr int max_offset = 30; // Cells from a template's centre.
    static constexpr int margin = 3;      // Positions around the frame that may be read too.
    static constexpr int neutral = 14;    // The evidence of a run in an empty area, or outside the frame.
    static constexpr int ceiling = 63;

    RunMaps(const Level& level, float cell_px);

    // Evidence at position (0, 0) for a run that lies (dx, dy) cells away.
    [[nodiscard]] const Byte* origin(int orientation, int dx, int dy) const {
        return planes_.get() + offset(orientation, dx, dy);
    }

    float cell_px;
    int rows, columns; // Of positions. Position (x, y) is the centre of cell (2x, 2y).
    Index stride;

  private:
    [[nodiscard]] Index offset(int orientation, int dx, int dy) const;

    std::unique_ptr<Byte[]> planes_;
};

} // namespace sketchdet
