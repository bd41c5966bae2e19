#include "search/match.h"

#include "base/parallel.h"

namespace sketchdet {

std::vector<Bends> match_parts(std::span<const PartModel* const> sketches,
                               std::span<const Layer* const> layers, std::span<const Start> starts,
                               const MatchOptions& options, int threads) {
    std::vector<Bends> bends(starts.size());
    parallel_for(static_cast<int>(starts.size()), threads, [&](int k) {
        const Start& start = starts[k];
        const Level& level = *layers[start.layer]->grid->level;
        std::ranges::copy(match_parts(*sketches[start.sketch], start.pose, level, options), bends[k].begin());
    });
    return bends;
}

} // namespace sketchdet
