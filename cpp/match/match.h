// Coarse matching (section 4) inside one proposed window.
#pragma once

#include "contours/level.h"
#include "fdcm/tensor.h"
#include "match/part_model.h"

namespace sketchdet {

// The tensor of the lines that `to_cells` puts in the window. It is valid until the thread's next one.
[[nodiscard]] DistanceTensor window_tensor(std::span<const ContourLine> lines, const Affine& to_cells,
                                           const MatchOptions& options);

// Each part's affine map within the unit frame, which `pose` maps to working pixels.
[[nodiscard]] std::vector<Affine> match_parts(const PartModel& model, const Affine& pose, const Level& level,
                                              const MatchOptions& options);

} // namespace sketchdet
