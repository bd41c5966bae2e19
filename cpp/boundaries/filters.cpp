#include "boundaries/filters.h"

#include <stdexcept>

namespace sketchdet {
namespace {

// How weights are packed into a word: the channels in a lane, and the bits for each one's weight.
struct Packing {
    int depth, bits;
};

void check_range(const Convolution& c, int output) {
    const std::size_t fan_in = c.weights.size() / c.outputs;
    std::int64_t least = c.bias[output], most = least;
    for (const std::int8_t weight : c.weights.subspan(output * fan_in, fan_in))
        (weight < 0 ? least : most) += weight * greatest_activation;
    if (std::max(most, -least) > INT16_MAX || c.gain[output] < 1 || c.gain[output] >= 1 << gain_bits)
        throw std::invalid_argument("a layer's sums or gains are out of range");
}

std::int32_t word_of(const Convolution& c, int output, Filters::Tap tap, Packing packing) {
    const Index first = ((Index{output} * c.side + tap.row) * c.side + tap.column) * c.inputs;
    std::uint32_t word = 0;
    for (int k = 0; k < 32 / packing.bits; ++k)
        if (const int input = tap.plane * packing.depth + k % packing.depth; input < c.inputs)
            word |= (c.weights[first + input] & ((1U << packing.bits) - 1)) << k * packing.bits;
    return static_cast<std::int32_t>(word);
}

Filters::Repeated repeated(int value, Packing packing) {
    const bool halves = packing.depth * packing.bits == 16;
    Filters::Repeated words{};
    words.fill(halves ? static_cast<std::int32_t>((value & 0xFFFFU) * 0x10001U) : value);
    return words;
}

Filters pack_from(const Convolution& c, int first, Packing packing) {
    constexpr int saturated = (greatest_activation << gain_bits) - (1 << (gain_bits - 1));
    const int count = std::min(Filters::count, c.outputs - first);
    Filters filters{};
    for (int k = 0; k < count; ++k) {
        check_range(c, first + k);
        const int gain = c.gain[first + k];
        filters.outputs[k] = {repeated(c.bias[first + k], packing), repeated(gain, packing),
                              repeated(std::min((saturated + gain - 1) / gain, INT16_MAX), packing),
                              repeated(first + k < c.absolute ? -1 : 0, packing)};
    }
    for (int plane = 0; plane * packing.depth < c.inputs; ++plane)
        for (int place = 0; place < c.side * c.side; ++place) {
            const Filters::Tap tap{plane, place / c.side, place % c.side};
            Filters::Words words{};
            for (int k = 0; k < count; ++k) words[k] = word_of(c, first + k, tap, packing);
            if (words == Filters::Words{}) continue;
            filters.taps.push_back(tap);
            filters.weights.push_back(words);
        }
    return filters;
}

} // namespace

std::vector<Filters> pack(const Convolution& convolution) {
    const Packing packing = vectorised_with_dots([]<class Isa>(Isa) {
        return Packing{Lanes<Isa>::depth, 8 * sizeof(typename Lanes<Isa>::Lane) / Lanes<Isa>::depth};
    });
    std::vector<Filters> all;
    for (int first = 0; first < convolution.outputs; first += Filters::count)
        all.push_back(pack_from(convolution, first, packing));
    return all;
}

} // namespace sketchdet
