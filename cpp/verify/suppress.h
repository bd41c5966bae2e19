// Overlap suppression by shared evidence: two detections conflict if they explain the same boundaries,
// so touching and overlapping objects stay apart.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"

namespace sketchdet {

struct Claim {
    std::span<const Point> traced;
    std::span<const bool> seen;
    Box box;
    float reach; // Traced points this near are on the same boundary.
};

// The indices of the claims that stand. `claims` is ordered best first.
[[nodiscard]] std::vector<int> suppress(std::span<const Claim> claims);

} // namespace sketchdet
