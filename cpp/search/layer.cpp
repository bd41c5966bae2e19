#include "search/layer.h"

#include "base/parallel.h"

namespace sketchdet {

std::vector<Layer> make_layers(std::span<const LayerRecipe> recipes, const EdgeletOptions& options,
                               int threads) {
    std::vector<Layer> layers(recipes.size());
    for (std::size_t k = 0; k < recipes.size(); ++k) layers[k].picture = recipes[k].picture;
    // The finest layers trace in the same cells.
    const auto shares_grid = [&](std::size_t k) {
        return k > 0 && recipes[k].trace_level == recipes[k - 1].trace_level &&
               recipes[k].trace_cell_px == recipes[k - 1].trace_cell_px;
    };
    parallel_for(2 * static_cast<int>(recipes.size()), threads, [&](int task) {
        const LayerRecipe& recipe = recipes[task / 2];
        if (task % 2 == 0)
            layers[task / 2].edgelets =
                std::make_unique<EdgeletMaps>(*recipe.scan_level, recipe.scan_cell_px, options);
        else if (!shares_grid(task / 2))
            layers[task / 2].grid = std::make_shared<EdgeGrid>(*recipe.trace_level, recipe.trace_cell_px);
    });
    for (std::size_t k = 0; k < recipes.size(); ++k)
        if (shares_grid(k)) layers[k].grid = layers[k - 1].grid;
    return layers;
}

} // namespace sketchdet
