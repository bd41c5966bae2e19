// The paper's coarse matcher, in the window of each start.
#pragma once

#include "match/match.h"
#include "search/layer.h"

namespace sketchdet {

// It starts from the sketch as drawn, whatever the start's own bends are.
[[nodiscard]] std::vector<Bends> match_parts(std::span<const PartModel* const> sketches,
                                             std::span<const Layer* const> layers,
                                             std::span<const Start> starts, const MatchOptions& options,
                                             int threads);

} // namespace sketchdet
