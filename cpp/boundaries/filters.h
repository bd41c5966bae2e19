// A convolution's weights, laid out for the CPU that runs it, and the loop that applies them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "boundaries/byte_dot.h"

namespace sketchdet {

constexpr int greatest_activation = 127;
constexpr int gain_bits = 9;

// Each output is (max(bias + sum, 0) * gain) / 2^gain_bits, rounded, and at most `greatest_activation`.
struct Convolution {
    int inputs, outputs, side, stride;
    int skip; // If not -1, the result is doubled in size and added to that of this earlier layer.
    // The first so many outputs take the absolute value in place of the maximum with 0.
    int absolute;
    std::span<const std::int8_t> weights; // (outputs, side, side, inputs)
    std::span<const int> bias, gain;
};

// Four outputs, which are computed together.
struct Filters {
    static constexpr int count = 4;
    using Words = std::array<std::int32_t, count>;

    // A lane's worth of input channels at one place of the kernel. Taps whose weights are all zero are left
    // out, so a grouped convolution costs only what its groups do.
    struct Tap {
        int plane, row, column;
    };
    std::vector<Tap> taps;
    std::vector<Words> weights; // For each tap, as `add_dots` takes them.

    // One number, repeated in every lane of the widest vector. It is stored this way because GCC would
    // otherwise fill a vector lane by lane.
    using Repeated = std::array<std::int32_t, 16>;
    struct alignas(64) Output {
        Repeated bias, gain;
        Repeated saturating; // The least sum that gives the greatest activation.
        Repeated absolute;   // All ones if the output takes the absolute value, and otherwise 0.
    };
    std::array<Output, count> outputs;
};

// Throws std::invalid_argument if some input could take a sum out of 16 bits.
[[nodiscard]] std::vector<Filters> pack(const Convolution& convolution);

template <class Isa> constexpr int run_pixels = Lanes<Isa>::vectors * Lanes<Isa>::pixels;

template <class V, class T> void load(V& vector, const T* values) {
    // Copying straight into an array's element makes GCC go through memory, in small pieces.
    V whole;
    std::memcpy(&whole, values, sizeof whole);
    vector = whole;
}

// Turns an output's sums into activations, and puts those in the given byte of each lane.
template <class Isa>
void activate(const Filters::Output& output, const Sums<Isa>& sums, int byte, Packed<Isa>& lanes) {
    Sums<Isa> absolute, ceiling;
    Packed<Isa> gain;
    load(absolute, output.absolute.data());
    load(ceiling, output.saturating.data());
    load(gain, output.gain.data());
    const Sums<Isa> floor = -sums & absolute;
    Sums<Isa> clipped = sums > floor ? sums : floor;
    clipped = clipped < ceiling ? clipped : ceiling;
    lanes |= (Packed<Isa>(clipped) * gain + (1 << (gain_bits - 1))) >> gain_bits << 8 * byte;
}

// Computes `pixels` outputs in a line, rounded up to whole runs. Tap t of output i reads
// in[offsets[t] + i]. The outputs' planes lie `out_plane` lanes apart.
template <class Isa, class Lane>
void convolve(const Filters& filters, const Lane* in, std::span<const int> offsets, Index pixels, Lane* out,
              Index out_plane) {
    using L = Lanes<Isa>;
    for (Index x = 0; x < pixels; x += run_pixels<Isa>) {
        Sums<Isa> sums[Filters::count][L::vectors];
#pragma GCC unroll 4
        for (int k = 0; k < Filters::count; ++k)
#pragma GCC unroll 4
            for (Sums<Isa>& sum : sums[k]) load(sum, filters.outputs[k].bias.data());
        const Filters::Words* weights = filters.weights.data();
        for (const int offset : offsets) {
            Sums<Isa> inputs[L::vectors];
#pragma GCC unroll 4
            for (int v = 0; v < L::vectors; ++v) load(inputs[v], in + x + offset + v * L::pixels);
#pragma GCC unroll 4
            for (int k = 0; k < Filters::count; ++k)
#pragma GCC unroll 4
                for (int v = 0; v < L::vectors; ++v) add_dots(Isa{}, sums[k][v], inputs[v], (*weights)[k]);
            ++weights;
        }
#pragma GCC unroll 4
        for (int plane = 0; plane < Filters::count / L::depth; ++plane)
#pragma GCC unroll 4
            for (int v = 0; v < L::vectors; ++v) {
                Packed<Isa> lanes{};
#pragma GCC unroll 4
                for (int byte = 0; byte < L::depth; ++byte)
                    activate<Isa>(filters.outputs[plane * L::depth + byte], sums[plane * L::depth + byte][v],
                                  byte, lanes);
                std::memcpy(out + plane * out_plane + x + v * L::pixels, &lanes, sizeof lanes);
            }
    }
}

} // namespace sketchdet
