// One level of a picture's pyramid, with its contours.
#pragma once

#include "contours/contours.h"

namespace sketchdet {

// The edgels again, field by field, so that each layer's tables are made from them in vectors.
struct EdgelColumns {
    explicit EdgelColumns(std::span<const Edgel> edgels)
        : x(edgels.size()), y(x), strength(x), angle(x), sideways(edgels.size()) {
        for (std::size_t i = 0; i < edgels.size(); ++i) {
            const Edgel& edgel = edgels[i];
            x[i] = edgel.at.x;
            y[i] = edgel.at.y;
            strength[i] = edgel.strength;
            angle[i] = edgel.angle;
            sideways[i] = static_cast<int>(std::abs(edgel.normal.x) >= std::abs(edgel.normal.y));
        }
    }

    Buffer<float> x, y, strength, angle;
    Buffer<int> sideways; // 1 if the normal is nearer to the x axis, or else 0.
};

// The contours at one resolution. Other stages give positions in working pixels, which are those of the
// pyramid's finest picture.
struct Level {
    Contours contours;
    float edge_px;     // Working pixels per pixel of the boundary map.
    int height, width; // Of the boundary map.
    EdgelColumns columns{contours.edgels};

    [[nodiscard]] Box frame() const {
        return {0, 0, static_cast<float>(width) * edge_px, static_cast<float>(height) * edge_px};
    }
};

// The two cells of a grid that each edgel marks, for a batch of edgels: the cell that holds it, and the next
// nearest across the edge. Marking both leaves no gap in a contour for a path to slip through. `second_share`
// is 1 for an edgel on the border between the two cells, and 0 for one in the middle of the first.
struct Footprints {
    static constexpr int capacity = 256;
    template <class T> using PerEdgel = std::array<T, capacity>;

    // From edgel `start` on, in a grid that has `scale` cells to a pixel and `stride` to a row.
    Footprints(const EdgelColumns& edgels, int start, float scale, int stride)
        : count(std::min(capacity, static_cast<int>(edgels.x.size()) - start)) {
        const float* __restrict xs = &edgels.x[start], * __restrict ys = &edgels.y[start];
        const int* __restrict sideways = &edgels.sideways[start];
        for (int i = 0, end = count; i < end; ++i) {
            const float x = xs[i] * scale, y = ys[i] * scale, across = sideways[i] != 0 ? x : y;
            const float off_centre = across - static_cast<float>(static_cast<int>(across)) - 0.5F;
            const int step = stride + sideways[i] * (1 - stride);
            first[i] = static_cast<int>(y) * stride + static_cast<int>(x);
            second[i] = first[i] + (off_centre < 0 ? -step : step);
            second_share[i] = 2 * std::abs(off_centre);
        }
    }

    int count;
    PerEdgel<int> first, second;
    PerEdgel<float> second_share;
};

} // namespace sketchdet
