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

// Arrays are [channel][row][column], and `examples` is [example][channel][row][column]. A cell may match one
// that is up to `give_cells` away in x and y. The two outputs are:
// - `unexplained`: each cell of `seen` minus its best match in any example.
// - `unseen`: each example's cell minus its best match in `seen`, averaged over the examples. The closer a
//   match, the more it weighs.
void compare_regions(std::span<const float> seen, std::span<const float> examples, CellShape shape,
                     int give_cells, std::span<float> unexplained, std::span<float> unseen);

} // namespace sketchdet::inspect
