// Overlap suppression by shared evidence: two detections conflict if they explain the same boundaries,
// so touching and overlapping objects stay apart.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"

namespace sketchdet {

struct SuppressOptions {
    float same_boundary, same_box, box_weight, most_shared;
    int sample_step;
    float least_log_odds, sure_log_odds;
    int most_kept;
};

struct Claim {
    int group; // Only claims of one group conflict.
    float log_odds;
    std::span<const Point> traced;
    std::span<const bool> seen;
    Box box;
    float size; // The diagonal of the sketch, as it was fitted.
};

// The indices of the claims that stand, by group and then best first. None stands at minus infinity.
[[nodiscard]] std::vector<int> suppress(std::span<const Claim> claims, const SuppressOptions& options);

} // namespace sketchdet
