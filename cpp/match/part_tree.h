// Section 4.2: the dynamic programme over the tree of parts.
#pragma once

#include <span>

#include "match/part_model.h"

namespace sketchdet {

struct Placement {
    Affine map;
    float cost;
};

// One placement per part that minimises equation 7: the placements' costs, plus `joint_cost` times the
// distance between where a part and its parent put their joint. Each part has at least one placement.
[[nodiscard]] std::vector<int> choose_placements(std::span<const PartModel::Part> parts,
                                                 std::span<const std::vector<Placement>> placements,
                                                 float joint_cost);

} // namespace sketchdet
