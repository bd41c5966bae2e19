// Coarse matching (section 4) inside one proposed window.
#pragma once

#include "contours/level.h"
#include "match/part_model.h"

namespace sketchdet {

// Each part's affine map within the unit frame, which `pose` maps to working pixels.
[[nodiscard]] std::vector<Affine> match_parts(const PartModel& model, const Affine& pose, const Level& level);

} // namespace sketchdet
