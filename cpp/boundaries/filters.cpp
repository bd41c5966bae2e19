#include "boundaries/filters.h"

#include <utility>

namespace sketchdet {
namespace {

using Step = Filters::Step;
constexpr int chunk_inputs = 4 * chunk_words;

Step gather(const Convolution& c, int first_output, int lanes, int row, int first_input) {
    const int padded = (c.inputs + 3) / 4 * 4;
    Step step{{}, {}, row, first_input};
    for (int k = 0; k < chunk_inputs; ++k) {
        const int column = (first_input + k) / padded, input = (first_input + k) % padded;
        for (Index lane = 0; lane < lanes && column < c.side && input < c.inputs; ++lane)
            step.weights[k / 4][4 * lane + k % 4] =
                c.weights[(((first_output + lane) * c.side + row) * c.side + column) * c.inputs + input];
    }
    return step;
}

// Sets the centring, and tells whether every half's sum then fits 16 bits.
bool centre(Step& step, int greatest) {
    bool fits = true;
    for (std::size_t half = 0; half < step.centring.size(); ++half) {
        int least = 0, most = 0;
        for (const auto& word : step.weights)
            for (const std::int8_t weight : {word[2 * half], word[2 * half + 1]})
                (weight < 0 ? least : most) += weight * greatest;
        step.centring[half] = static_cast<std::uint16_t>(INT16_MIN - least);
        fits = fits && most - least <= UINT16_MAX;
    }
    return fits;
}

// Few steps have weights so large that their last words must go into a step of their own.
void append_centred(Step step, int greatest, std::vector<Step>& steps) {
    for (bool done = false; !done;) {
        Step rest{{}, {}, step.row, step.first_input};
        done = true;
        for (int word = chunk_words - 1; !centre(step, greatest); --word) {
            std::swap(step.weights[word], rest.weights[word]);
            done = false;
        }
        steps.push_back(std::exchange(step, rest));
    }
}

template <class Isa> Filters pack_lanes(const Convolution& c, int first, int greatest) {
    const int lanes = std::min(Isa::lanes, c.outputs - first);
    Filters filters{};
    std::copy_n(&c.gain[first], lanes, filters.gain.begin());
    std::copy_n(&c.offset[first], lanes, filters.offset.begin());
    for (int row = 0; row < c.side; ++row)
        for (int input = 0; input < c.side * ((c.inputs + 3) / 4 * 4); input += chunk_inputs) {
            const Step step = gather(c, first, lanes, row, input);
            if constexpr (adds_in_halves<Isa>)
                append_centred(step, greatest, filters.steps);
            else
                filters.steps.push_back(step);
        }
    // On inputs of zero, only the excess is left.
    Sums<Isa> excess[1] = {};
    for (const Step& step : filters.steps) {
        Chunk<Isa> chunk;
        load(chunk, step);
        add_dots(excess, std::array<Byte, chunk_inputs>{}.data(), 0, chunk);
    }
    for (int lane = 0; lane < Isa::lanes; ++lane) filters.start[lane] = -excess[0][lane];
    return filters;
}

} // namespace

std::vector<Filters> pack(const Convolution& convolution, int greatest) {
    return vectorised_with_dots([&]<class Isa>(Isa) {
        std::vector<Filters> all;
        for (int first = 0; first < convolution.outputs; first += Isa::lanes)
            all.push_back(pack_lanes<Isa>(convolution, first, greatest));
        return all;
    });
}

} // namespace sketchdet
