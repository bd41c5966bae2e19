// The paper's coarse matcher, in the window of each start.
#pragma once

#include "match/match.h"
#include "search/layer.h"

namespace sketchdet {

// New bends for each start. The search begins at the sketch as drawn, not at the start's old bends.
[[nodiscard]] std::vector<Bends> match_parts(std::span<const PartModel* const> sketches,
                                             std::span<const Layer* const> layers,
                                             std::span<const Start> starts, const MatchOptions& options,
                                             int threads);

} // namespace sketchdet
