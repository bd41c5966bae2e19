// A convolution's weights, laid out for the CPU that runs it.
#pragma once

#include <span>
#include <vector>

#include "boundaries/byte_dot.h"

namespace sketchdet {

// A convolution, then clamp(sum * gain + offset, 0, 127). If `skip` names an earlier layer, the result
// is doubled in size and added to that layer's.
struct Convolution {
    int inputs, outputs, side, stride, skip;
    std::span<const std::int8_t> weights; // (outputs, side, side, inputs)
    std::span<const float> gain, offset;
};

// As many outputs as a vector has lanes. Each is `start` plus the `add_dots` of all steps.
struct Filters {
    static constexpr std::size_t most_lanes = 16;

    struct alignas(64) Step {
        std::array<std::array<std::int8_t, 4 * most_lanes>, chunk_words> weights; // (word, lane, input)
        std::array<std::uint16_t, 2 * most_lanes> centring;
        int row, first_input; // Within the kernel, whose pixels' inputs are padded to whole words.
    };

    std::vector<Step> steps;
    std::array<std::int32_t, most_lanes> start;
    std::array<float, most_lanes> gain, offset;
};

// No input is above `greatest`.
[[nodiscard]] std::vector<Filters> pack(const Convolution& convolution, int greatest);

template <class V, class T> void load(V& vector, const T* values) {
    V whole; // GCC copies to a member in small pieces, through memory.
    std::memcpy(&whole, values, sizeof whole);
    vector = whole;
}

template <class Isa> void load(Chunk<Isa>& chunk, const Filters::Step& step) {
    for (Index k = 0; k < chunk_words; ++k) load(chunk.words[k], step.weights[k].data());
    load(chunk.centring, step.centring.data());
}

} // namespace sketchdet
