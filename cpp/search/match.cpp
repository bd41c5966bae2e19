#include "search/match.h"

#include "base/parallel.h"

namespace sketchdet {

void match_parts(std::span<const PartModel* const> sketches, std::span<const Layer* const> layers,
                 std::span<const Start> starts, const MatchOptions& options, Grid<Affine> maps, int threads) {
    parallel_for(static_cast<int>(starts.size()), threads, [&](int k) {
        const Start& start = starts[k];
        std::vector<Affine> own =
            match_parts(*sketches[start.sketch], start.pose, *layers[start.layer]->grid->level, options);
        own.resize(maps.width);
        std::ranges::copy(own, maps[k]);
    });
}

} // namespace sketchdet
