// Section 4.1.2: the places where a short straight piece of the sketch matches, by directional chamfer cost.
#pragma once

#include "fdcm/tensor.h"
#include "match/part_model.h"

namespace sketchdet {

inline constexpr int most_turns = 7; // Orientation bins either way. A turn must fit four bits.

struct LineMatch {
    Line line;
    float cost; // 0..1
};

// Looks within `reach` cells of the expected place and `turns` orientation bins of its direction, and
// returns the cheapest local minima, each at the best of three lengths.
[[nodiscard]] std::vector<LineMatch> match_subsegment(const DistanceTensor& tensor, Line expected, int reach,
                                                      int turns, const MatchOptions& options);

} // namespace sketchdet
