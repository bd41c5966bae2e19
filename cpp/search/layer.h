// What the search needs of a picture for half an octave of object sizes.
#pragma once

#include <memory>

#include "propose/edgelet_maps.h"
#include "trace/edge_grid.h"

namespace sketchdet {

// The levels must outlive the layer. Cell sizes are in working pixels.
struct LayerRecipe {
    const Level* scan_level;
    float scan_cell_px;
    const Level* trace_level;
    float trace_cell_px;
};

struct Layer {
    std::unique_ptr<EdgeletMaps> edgelets;
    std::unique_ptr<EdgeGrid> grid;
};

[[nodiscard]] std::vector<Layer> make_layers(std::span<const LayerRecipe> recipes,
                                             const EdgeletOptions& options, int threads);

// A pose of one sketch, from which a stage starts. The indices are into that stage's sketches and layers.
struct Start {
    int sketch, layer;
    Affine pose; // From the unit frame to working pixels.
    float score; // Of the dense scan.
};

} // namespace sketchdet
