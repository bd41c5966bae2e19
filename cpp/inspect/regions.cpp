#include "inspect/regions.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "base/simd.h"

namespace sketchdet::inspect {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float least_cost = 1e-6F; // Keeps the weight of a perfect match finite.
constexpr int widest_vector = 16;

// Planes with a margin all round, each as one long row. A shift is then one offset, and a loop has no seams.
struct Layout {
    CellShape shape;
    int margin;

    [[nodiscard]] int stride() const { return shape.width + 2 * margin; }
    [[nodiscard]] int at(int y, int x) const { return (y + margin) * stride() + x + margin; }
    [[nodiscard]] int plane() const { return (shape.height + 2 * margin + 1) * stride() + widest_vector; }

    // The margin repeats the outermost cells.
    void pad(const float* cells, std::vector<float>& planes) const {
        planes.resize(Index{shape.channels} * plane());
        for (Index k = 0; k < shape.channels; ++k)
            for (int y = -margin; y < shape.height + margin; ++y) {
                const float* row =
                    cells + (k * shape.height + std::clamp(y, 0, shape.height - 1)) * shape.width;
                float* out = std::fill_n(&planes[k * plane() + at(y, -margin)], margin, row[0]);
                std::fill_n(std::copy_n(row, shape.width, out), margin, row[shape.width - 1]);
            }
    }
};

// For each place, the least cost so far, and the offset at which it was met.
struct Best {
    std::vector<float> costs;
    std::vector<int> offsets;

    explicit Best(int size) : costs(size, infinity), offsets(size) {}

    void consider(const float* candidates, int first, int count, int offset) {
        float* __restrict least = costs.data() + first;
        int* __restrict where = offsets.data() + first;
        for (int i = 0; i < count; ++i) {
            const float cost = candidates[i], before = least[i];
            const int earlier = where[i];
            where[i] = cost < before ? offset : earlier;
            least[i] = cost < before ? cost : before;
        }
    }
};

template <int Lanes>
void squared_distances(const float* a, const float* b, const Layout& layout, int count, float* out) {
    const Index plane = layout.plane();
    for (int i = 0; i < count; i += Lanes) {
        Vector<float, Lanes> sum{}, x, y;
        for (Index k = 0; k < layout.shape.channels; ++k) {
            std::memcpy(&x, a + k * plane + i, sizeof x);
            std::memcpy(&y, b + k * plane + i, sizeof y);
            sum += (x - y) * (x - y);
        }
        std::memcpy(out + i, &sum, sizeof sum);
    }
}

void sum_context(const float* in, Index step, int count, float* __restrict out) {
    for (int i = 0; i < count; ++i) {
        float sum = in[i - context_cells * step];
        for (Index k = 1 - context_cells; k <= context_cells; ++k) sum += in[i + k * step];
        out[i] = sum;
    }
}

// One shift's costs serve both directions. Only cells within the picture add to a context.
void match(const float* seen, const float* example, const Layout& layout, const std::vector<float>& inside,
           int give, Best& of_seen, Best& of_example) {
    const int first = layout.at(0, 0), stride = layout.stride();
    const int count = layout.at(layout.shape.height - 1, layout.shape.width) - first;
    std::vector<float> distances(layout.plane()), across(layout.plane()), pooled(layout.plane());
    vectorised([&](auto target) {
        for (int dy = -give; dy <= give; ++dy)
            for (int dx = -give; dx <= give; ++dx) {
                const int offset = dy * stride + dx;
                float* __restrict alone = distances.data() + first, * __restrict costs = pooled.data();
                const float* weights = inside.data() + first;
                squared_distances<target.lanes>(seen + first, example + first + offset, layout, count, alone);
                for (int i = 0; i < count + widest_vector; ++i) alone[i] *= weights[i];
                sum_context(alone, 1, count, across.data() + first);
                sum_context(across.data() + first, stride, count, costs);
                for (int i = 0; i < count; ++i) {
                    const float cost = costs[i];
                    costs[i] = weights[i] > 0 ? cost : infinity;
                }
                of_seen.consider(costs, first, count, offset);
                of_example.consider(costs, first + offset, count, -offset);
            }
    });
}

} // namespace

void compare_regions(std::span<const float> seen, std::span<const float> examples, CellShape shape,
                     int give_cells, std::span<float> unexplained, std::span<float> unseen) {
    const Layout layout{shape, std::max(give_cells, context_cells)};
    const Index plane = layout.plane(), cells = Index{shape.height} * shape.width;
    std::vector<float> photo, example, inside(plane), nearest(cells, infinity), total_weights(cells);
    layout.pad(seen.data(), photo);
    for (int y = 0; y < shape.height; ++y) std::fill_n(&inside[layout.at(y, 0)], shape.width, 1.F);
    std::ranges::fill(unexplained, 0.F);
    std::ranges::fill(unseen, 0.F);
    for (Index start = 0; start < std::ssize(examples); start += shape.size()) {
        layout.pad(&examples[start], example);
        Best of_seen(layout.plane()), of_example(layout.plane());
        match(photo.data(), example.data(), layout, inside, give_cells, of_seen, of_example);
        for (int y = 0, cell = 0; y < shape.height; ++y)
            for (int i = layout.at(y, 0); i < layout.at(y, shape.width); ++i, ++cell) {
                if (of_seen.costs[i] < nearest[cell]) {
                    nearest[cell] = of_seen.costs[i];
                    for (Index k = 0; k < shape.channels; ++k)
                        unexplained[k * cells + cell] =
                            photo[k * plane + i] - example[k * plane + i + of_seen.offsets[i]];
                }
                const float weight = 1 / (of_example.costs[i] + least_cost);
                total_weights[cell] += weight;
                for (Index k = 0; k < shape.channels; ++k)
                    unseen[k * cells + cell] +=
                        weight * (example[k * plane + i] - photo[k * plane + i + of_example.offsets[i]]);
            }
    }
    for (Index k = 0; k < shape.channels; ++k)
        for (Index cell = 0; cell < cells; ++cell) unseen[k * cells + cell] /= total_weights[cell];
}

} // namespace sketchdet::inspect
