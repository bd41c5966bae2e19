// Section 4.1.3: stitches the matches of a segment's subsegments by dynamic programming.
#pragma once

#include "match/subsegment.h"

namespace sketchdet {

// Equation 4.
[[nodiscard]] float gap_cost(Point end, Point start, float scale, const MatchOptions& options);

struct SegmentMatch {
    Point from, middle, to;
    float cost; // Equation 1, per subsegment.
};

// For each match of the last subsegment, the cheapest chain that ends in it; the cheapest of those first.
// `matches[i]` belongs to the subsegment from knots[i] to knots[i + 1].
[[nodiscard]] std::vector<SegmentMatch> match_segment(std::span<const Point> knots,
                                                      std::span<const std::vector<LineMatch>> matches,
                                                      const MatchOptions& options);

} // namespace sketchdet
