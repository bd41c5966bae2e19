#include "appearance/appearance.h"

#include <algorithm>
#include <cmath>

#include "appearance/pooling.h"
#include "base/simd.h"
#include "base/sum.h"

namespace sketchdet::appearance {
namespace {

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
    const int rows = tones.height / cell_px;
    cells.resize(Index{channels} * rows * (tones.width / cell_px));
    thread_local std::vector<float> scratch;
    scratch.resize(gradient_scratch(tones.width));
    vectorised([&, memory = scratch.data()](auto) {
        pool_gradients([&](int y) { return tones[y]; }, tones.height, tones.width, 0, rows, memory,
                       cells.data());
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
