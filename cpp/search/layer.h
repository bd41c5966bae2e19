// What the search needs of a picture for half an octave of object sizes.
#pragma once

#include <memory>

#include "propose/edgelet_maps.h"
#include "verify/cues.h"

namespace sketchdet {

// The levels and the picture must outlive the layer. Cell sizes are in working pixels.
struct LayerRecipe {
    const Level* scan_level;
    float scan_cell_px;
    const Level* trace_level;
    float trace_cell_px;
    Picture picture;
};

struct Layer {
    std::unique_ptr<EdgeletMaps> edgelets;
    std::shared_ptr<EdgeGrid> grid;
    Picture picture;
};

[[nodiscard]] std::vector<Layer> make_layers(std::span<const LayerRecipe> recipes,
                                             const EdgeletOptions& options, int threads);

using Bends = std::array<Affine, max_parts>; // Each part's map within the unit frame.

// A pose of one sketch, from which a stage starts. The indices are into that stage's sketches and layers.
struct Start {
    int sketch, layer;
    Affine pose; // From the unit frame to working pixels.
    float score; // Of the dense scan.
    Bends bends;
};

} // namespace sketchdet
