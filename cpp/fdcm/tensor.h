// The integral directional distance tensor of fast directional chamfer matching (Liu et al., CVPR 2010).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

// All costs are in whole units.
struct TensorOptions {
    int height, width, orientations;
    int step_cost; // Of one pixel along x or y.
    int turn_cost; // Of one orientation bin.
    int max_cost;  // Distances are cut off here; at most 16,000, so that two fit 16 bits.
};

struct CostedLine {
    Line line;
    int cost; // What the line costs at no distance; faint lines cost more.
};

// For each orientation, the distance to the nearest line pixel, summed along that orientation.
// Planes of shallow orientations are stored transposed, so that every sum runs down the rows and each
// row is one vector operation.
class DistanceTensor {
  public:
    struct Plane {
        bool transposed;
        int rows, columns;
        const int* drift;         // Columns by which the orientation has moved at each row, from row -1.
        const std::int32_t* sums; // (rows + 1, columns), starting with row -1, which is zero.

        // Take a digital line that is at column c in row `first`. Its sum over the rows first..last is
        //     row_after(last)[c + moved(first, last)] - row_after(first - 1)[c + moved(first, first - 1)].
        [[nodiscard]] const std::int32_t* row_after(int row) const {
            return sums + static_cast<Index>(row + 1) * (columns + 2) + 1;
        }
        [[nodiscard]] int moved(int from_row, int to_row) const {
            return drift[to_row + 1] - drift[from_row + 1];
        }
    };

    // `memory` takes cells(options) values and must outlive the tensor.
    DistanceTensor(std::span<const CostedLine> lines, const TensorOptions& options,
                   std::span<std::int32_t> memory, int threads);
    [[nodiscard]] static Index cells(const TensorOptions& options);

    [[nodiscard]] const Plane& plane(int orientation) const { return planes_[orientation]; }
    [[nodiscard]] int orientation_of(Point direction) const;
    [[nodiscard]] int distance(int orientation, int x, int y) const;

    // Mean directional chamfer cost along a line, from two reads. The line is snapped to its orientation
    // bin about its midpoint. One that leaves the tensor costs max_cost.
    [[nodiscard]] float line_cost(Line line) const;

    TensorOptions options;

  private:
    std::vector<int> drifts_;
    std::vector<Plane> planes_;
};

} // namespace sketchdet
