// The paper's coarse matcher, in the window of each start.
#pragma once

#include "match/match.h"
#include "search/layer.h"

namespace sketchdet {

// Writes each part's map within the unit frame to a row of `maps` for each start.
void match_parts(std::span<const PartModel* const> sketches, std::span<const Layer* const> layers,
                 std::span<const Start> starts, const MatchOptions& options, Grid<Affine> maps, int threads);

} // namespace sketchdet
