#include "appearance/appearance.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/simd.h"
#include "base/sum.h"

namespace sketchdet::appearance {
namespace {

constexpr float diagonal = std::numbers::sqrt2_v<float> / 2;
constexpr std::array<std::array<float, 2>, channels> unit_vectors{{{1, 0},
                                                                   {diagonal, diagonal},
                                                                   {0, 1},
                                                                   {-diagonal, diagonal},
                                                                   {-1, 0},
                                                                   {-diagonal, -diagonal},
                                                                   {0, -1},
                                                                   {diagonal, -diagonal}}};
// A tent that is two cells wide, over the pixels from two before a cell to two after it.
constexpr std::array<float, 2 * std::size_t{cell_px}> tent{1, 3, 5, 7, 7, 5, 3, 1};
constexpr int overhang = cell_px / 2;

// Central differences, and none across the picture's border.
void gradients(Grid<const float> tones, float* __restrict dx, float* __restrict dy) {
    const float* in = tones.data;
    const Index size = tones.size(), width = tones.width;
    for (Index i = 1; i + 1 < size; ++i) dx[i] = in[i + 1] - in[i - 1];
    for (Index i = 0; i < size; i += width) dx[i] = dx[i + width - 1] = 0;
    std::fill_n(dy, width, 0.F);
    std::fill_n(dy + size - width, width, 0.F);
    for (Index i = width; i + width < size; ++i) dy[i] = in[i + width] - in[i - width];
}

// Takes off each cell's mean over the directions, and then each direction's weighted mean over the cells.
void decorrelate(std::span<const float> cells, std::span<const float> weights, bool polar, float* out) {
    const int count = static_cast<int>(weights.size()), kept = polar ? channels : channels / 2;
    const Index opposite = polar ? 0 : Index{kept} * count;
    for (int i = 0; i < kept * count; ++i) out[i] = cells[i] + cells[i + opposite];
    float* __restrict mean = out + Index{channels} * count;
    std::fill_n(mean, count, 0.F);
    for (int k = 0; k < kept; ++k)
        for (int i = 0; i < count; ++i) mean[i] += out[k * count + i] / static_cast<float>(kept);
    const float total = total_of(weights.data(), count) + 1e-6F;
    for (int k = 0; k < kept; ++k) {
        float* __restrict channel = out + Index{k} * count;
        for (int i = 0; i < count; ++i) channel[i] -= mean[i];
        const float usual = inner_product(channel, weights.data(), count) / total;
        for (int i = 0; i < count; ++i) channel[i] = (channel[i] - usual) * std::sqrt(weights[i]);
    }
}

} // namespace

void describe(Grid<const float> tones, std::vector<float>& cells) {
    const int width = tones.width, rows = tones.height / cell_px, columns = width / cell_px;
    const Index size = tones.size();
    cells.resize(Index{channels} * rows * columns);
    thread_local std::vector<float> scratch;
    scratch.resize(5 * size + width + 2 * Index{overhang});
    vectorised([&, memory = scratch.data()](auto) {
        float* __restrict dx = memory, * __restrict dy = dx + size, * __restrict floor = dy + size;
        float* __restrict gain = floor + size, * __restrict strength = gain + size;
        float* __restrict line = strength + size;
        gradients(tones, dx, dy);
        for (Index i = 0; i < size; ++i) {
            const float length = std::sqrt(dx[i] * dx[i] + dy[i] * dy[i]);
            floor[i] = diagonal * length; // A direction's share falls to nothing at its neighbours.
            gain[i] = 1 / std::sqrt(length + 1);
        }
        for (int k = 0; k < channels; ++k) {
            const auto [ux, uy] = unit_vectors[k];
            for (Index i = 0; i < size; ++i)
                strength[i] = std::max(ux * dx[i] + uy * dy[i] - floor[i], 0.F) * gain[i];
            for (int row = 0; row < rows; ++row) {
                std::fill_n(line, width + 2 * overhang, 0.F);
                for (int tap = 0; tap < std::ssize(tent); ++tap) {
                    const Index y = row * cell_px - overhang + tap;
                    if (y < 0 || y >= tones.height) continue;
                    for (int x = 0; x < width; ++x) line[x + overhang] += tent[tap] * strength[y * width + x];
                }
                for (int column = 0; column < columns; ++column)
                    cells[(k * rows + row) * columns + column] =
                        inner_product(line + Index{column} * cell_px, tent.data(), std::ssize(tent));
            }
        }
    });
}

float similarity(std::span<const float> first, std::span<const float> second,
                 std::span<const float> cell_weights, bool polar) {
    const int count = static_cast<int>(cell_weights.size()), used = (polar ? channels : channels / 2) * count;
    std::vector<float> scratch(2 * Index{channels + 1} * count);
    return vectorised([&](auto) {
        float *a = scratch.data(), *b = a + Index{channels + 1} * count;
        decorrelate(first, cell_weights, polar, a);
        decorrelate(second, cell_weights, polar, b);
        return inner_product(a, b, used) /
               std::sqrt(inner_product(a, a, used) * inner_product(b, b, used) + 1e-6F);
    });
}

} // namespace sketchdet::appearance
