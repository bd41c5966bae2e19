// Overlap suppression by shared evidence: two detections conflict if they explain the same boundaries,
// so touching and overlapping objects stay apart.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"

namespace sketchdet {

struct SuppressOptions {
    float same_boundary_distance, same_box_iou, box_weight, most_shared;
    int sample_step;
    float least_log_odds, sure_log_odds;
    int most_kept;
};

// A fit, as a claim to the boundaries that it traced.
struct Claim {
    int group; // Only claims of one group conflict.
    float log_odds;
    std::span<const Point> traced;
    std::span<const bool> seen;
    Box box;
    float size; // The diagonal of the sketch, as it was fitted.
};

// The indices of the claims that are kept, by group and then best first. A claim with log odds of minus
// infinity is never kept.
[[nodiscard]] std::vector<int> suppress(std::span<const Claim> claims, const SuppressOptions& options);

} // namespace sketchdet
