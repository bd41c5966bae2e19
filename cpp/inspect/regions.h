// Compares the appearance of a photo with that of good examples, region by region, with some give.
//
// As in PatchCore (Roth et al., CVPR 2022), a place is explained by the most similar one in any example. Here
// that one must lie nearby, and the search also runs the other way, since a lost feature leaves behind
// nothing but background, which looks normal.
#pragma once

#include <span>

#include "base/image.h"

namespace sketchdet::inspect {

inline constexpr int context_cells = 2; // Cells are matched together with their neighbours up to this far.
inline constexpr int most_give_cells = 8;

struct CellShape {
    int channels, height, width;

    [[nodiscard]] Index size() const { return Index{channels} * height * width; }
};

// All are laid out by channel, row and column, and `examples` holds one after the other. Cells match within
// `give_cells` of each other. `unexplained` gets each cell of `seen` less its best match in any example.
// `unseen` gets each example's cells less their best matches in `seen`, averaged over the examples with
// weights that fall as their squared distance grows.
void compare_regions(std::span<const float> seen, std::span<const float> examples, CellShape shape,
                     int give_cells, std::span<float> unexplained, std::span<float> unseen);

} // namespace sketchdet::inspect
