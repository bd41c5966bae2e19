// The contour-tracing dynamic programme (section 5.1): one lateral offset per point of an outline.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

inline constexpr int max_swerve = 3; // Offsets between one point and the next.

// Maximises the sum of score[i][path[i]] - bend[i] * (path[i] - path[i - 1])^2. A negative bend starts
// a new path. Each row of `score` holds `offsets` rewards, with max_swerve entries of minus infinity
// on either side, and is overwritten with the best total that ends there.
inline void best_path(Grid<float> score, int offsets, std::span<const float> bend, std::span<int> path) {
    for (int i = 1; i < score.height; ++i) {
        if (bend[i] < 0) continue;
        const float* __restrict before = score[i - 1] + max_swerve;
        float* __restrict here = score[i] + max_swerve;
        const float cost = bend[i];
#pragma GCC unroll 1
        for (int k = 0; k < offsets; ++k) {
            float best = before[k];
            for (int d = 1; d <= max_swerve; ++d)
                best =
                    std::max(best, std::max(before[k - d], before[k + d]) - cost * static_cast<float>(d * d));
            here[k] += best;
        }
    }
    for (int i = score.height - 1; i >= 0; --i) {
        const float* here = score[i] + max_swerve;
        if (i + 1 == score.height || bend[i + 1] < 0) {
            path[i] = static_cast<int>(std::max_element(here, here + offsets) - here);
            continue;
        }
        const int after = path[i + 1];
        const float cost = bend[i + 1];
        std::array<float, 2 * max_swerve + 1> totals{};
        for (int d = -max_swerve; d <= max_swerve; ++d)
            totals[d + max_swerve] = here[after + d] - cost * static_cast<float>(d * d);
        float best = -infinity;
        for (const float total : totals) best = std::max(best, total);
        // The first of the best, found without a branch.
        unsigned ties = 0;
        for (unsigned k = 0; k < totals.size(); ++k) ties |= static_cast<unsigned>(totals[k] == best) << k;
        const int chosen = std::clamp(after - max_swerve + std::countr_zero(ties), 0, offsets - 1);
        path[i] = chosen;
    }
}

} // namespace sketchdet
