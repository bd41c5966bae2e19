#include "trace/edge_grid.h"

#include "base/simd.h"

namespace sketchdet {
namespace {

// `cell = std::max(cell, least)`, without the branch that the compiler would make of it and that cannot be
// predicted.
void raise(EdgeGrid::Cell& cell, EdgeGrid::Cell least) {
    cell += (least - cell) & -static_cast<EdgeGrid::Cell>(cell < least);
}

} // namespace

EdgeGrid::EdgeGrid(const Level& source, float cell_px)
    : level(&source), per_px_(1 / cell_px), last_{std::floor(source.frame().x1 * per_px_) + 2 * border,
                                                  std::floor(source.frame().y1 * per_px_) + 2 * border},
      stride_(static_cast<int>(last_.x) + 1), cells_(static_cast<std::size_t>(last_.y + 1) * stride_) {
    vectorised([&](auto) {
        const EdgelColumns& edgels = source.columns;
        Cell* corner = &cells_[border * stride_ + border];
        for (int start = 0; start < std::ssize(edgels.x); start += Footprints::capacity) {
            const Footprints places(edgels, start, source.edge_px * per_px_, stride_);
            Footprints::PerEdgel<Cell> first, second;
            for (int i = 0; i < places.count; ++i) {
                const int angle = static_cast<int>(edgels.angle[start + i] * angles + 0.5F) & (angles - 1);
                const auto packed = [&](float strength) {
                    return static_cast<Cell>(static_cast<int>(strength * 63 + 0.5F)) << 26 |
                           static_cast<Cell>(angle << 20 | (start + i));
                };
                first[i] = packed(edgels.strength[start + i]);
                second[i] = packed(edgels.strength[start + i] * (0.6F + 0.35F * places.second_share[i]));
            }
            for (int i = 0; i < places.count; ++i) {
                raise(corner[places.first[i]], first[i]);
                raise(corner[places.second[i]], second[i]);
            }
        }
    });
}

} // namespace sketchdet
