#include "verify/figure_network.h"

#include <cstring>
#include <stdexcept>

#include "base/simd.h"

namespace sketchdet {
namespace {

using Layer = FigureNetwork::Layer;

// Square, as (y, x, channel), with a border of one cell of zeros.
struct Map {
    std::vector<float> values;
    int side = 0, channels = 0;

    void reset(int new_side, int new_channels) {
        side = new_side;
        channels = new_channels;
        values.assign(static_cast<std::size_t>(side + 2) * (side + 2) * channels, 0);
    }
    [[nodiscard]] Index pitch() const { return Index{side + 2} * channels; }
    [[nodiscard]] float* at(int y, int x) { return &values[(y + 1) * pitch() + Index{x + 1} * channels]; }
};

// Computes `Together` cells of the output, from cell `first` on. Their sums stay in registers.
template <int Lanes, int Together>
void convolve(const Layer& layer, Map& in, int first, float least, Map& out) {
    using Floats = Vector<float, Lanes>;
    const int inset = layer.side % 2 * (layer.side / 2), run = layer.side * layer.inputs;
    std::array<const float*, Together> corners{};
    for (int c = 0; c < Together; ++c)
        corners[c] = in.at((first + c) / out.side * layer.stride - inset,
                           (first + c) % out.side * layer.stride - inset);
    for (int output = 0; output < layer.outputs; output += Lanes) {
        std::array<Floats, Together> sums;
        for (Floats& sum : sums) std::memcpy(&sum, &layer.biases[output], sizeof sum);
        for (Index y = 0; y < layer.side; ++y)
            for (Index k = 0; k < run; ++k) {
                Floats weights;
                std::memcpy(&weights, &layer.weights[(y * run + k) * layer.outputs + output], sizeof weights);
#pragma GCC unroll 8
                for (int c = 0; c < Together; ++c) sums[c] += weights * corners[c][y * in.pitch() + k];
            }
#pragma GCC unroll 8
        for (int c = 0; c < Together; ++c) {
            const Floats cut = sums[c] > least ? sums[c] : least;
            std::memcpy(out.at((first + c) / out.side, (first + c) % out.side) + output, &cut, sizeof cut);
        }
    }
}

} // namespace

FigureNetwork::FigureNetwork(std::vector<Layer> layers) : layers_(std::move(layers)) {
    int side = crop_side, channels = crop_channels;
    bool fits = true;
    for (const Layer& layer : layers_) {
        fits = fits && layer.inputs == channels && layer.outputs % output_step == 0 && layer.stride > 0 &&
               side % layer.stride == 0 &&
               (layer.side % 2 == 0 ? layer.side == layer.stride : layer.side <= 3);
        side /= std::max(layer.stride, 1);
        channels = layer.outputs;
    }
    if (!fits || side != 1 || channels != output_step)
        throw std::invalid_argument("the network's layers do not fit together");
}

FigureNetwork::Outputs FigureNetwork::run(const Crop& crop) const {
    thread_local std::array<Map, 2> maps;
    Map &in = maps[0], &out = maps[1];
    vectorised([&]<class Isa>(Isa) {
        constexpr int lanes = std::min(Isa::lanes, output_step), together = 8;
        in.reset(crop_side, crop_channels);
        for (int i = 0; i < crop_side * crop_side; ++i)
            std::ranges::copy(crop[i], in.at(i / crop_side, i % crop_side));
        for (const Layer& layer : layers_) {
            out.reset(in.side / layer.stride, layer.outputs);
            const float least = &layer == &layers_.back() ? -infinity : 0;
            int cell = 0;
            for (; cell + together <= out.side * out.side; cell += together)
                convolve<lanes, together>(layer, in, cell, least, out);
            for (; cell < out.side * out.side; ++cell) convolve<lanes, 1>(layer, in, cell, least, out);
            std::swap(in, out);
        }
    });
    Outputs outputs{};
    std::copy_n(in.at(0, 0), output_step, outputs.begin());
    return outputs;
}

} // namespace sketchdet
