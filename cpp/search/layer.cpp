#include "search/layer.h"

#include "base/parallel.h"

namespace sketchdet {

std::vector<Layer> make_layers(std::span<const LayerRecipe> recipes, const EdgeletOptions& options,
                               int threads) {
    std::vector<Layer> layers(recipes.size());
    for (std::size_t k = 0; k < recipes.size(); ++k) layers[k].picture = recipes[k].picture;
    parallel_for(2 * static_cast<int>(recipes.size()), threads, [&](int task) {
        const LayerRecipe& recipe = recipes[task / 2];
        if (task % 2 == 0)
            layers[task / 2].edgelets =
                std::make_unique<EdgeletMaps>(*recipe.scan_level, recipe.scan_cell_px, options);
        else
            layers[task / 2].grid = std::make_unique<EdgeGrid>(*recipe.trace_level, recipe.trace_cell_px);
    });
    return layers;
}

} // namespace sketchdet
