#include "trace/edge_grid.h"

#include "base/simd.h"

namespace sketchdet {

EdgeGrid::EdgeGrid(const Level& source, float cell_px)
    : level(&source), per_px_(1 / cell_px), last_{std::floor(source.frame().x1 * per_px_) + 2 * border,
                                                  std::floor(source.frame().y1 * per_px_) + 2 * border},
      stride_(static_cast<int>(last_.x) + 1), cells_(static_cast<std::size_t>(last_.y + 1) * stride_) {
    vectorised([&](auto) {
        const float scale = source.edge_px * per_px_;
        Cell number = 0;
        for (const Edgel& edgel : source.contours.edgels) {
            const Footprint place = footprint(edgel.at * scale, edgel.normal);
            const Cell rest = static_cast<Cell>(static_cast<int>(edgel.angle * angles + 0.5F) & (angles - 1))
                                  << 20 |
                              number++;
            const auto stamp = [&](int x, int y, float strength) {
                Cell& cell = cells_[(y + border) * stride_ + x + border];
                cell = std::max(cell, static_cast<Cell>(static_cast<int>(strength * 63 + 0.5F)) << 26 | rest);
            };
            stamp(place.x, place.y, edgel.strength);
            stamp(place.second_x, place.second_y, edgel.strength * (0.6F + 0.35F * place.second_share));
        }
    });
}

} // namespace sketchdet
