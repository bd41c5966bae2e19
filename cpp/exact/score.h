// The one score of the exact matcher. training/exact fits its weights.
#pragma once

#include <bit>

#include "exact/cues.h"

namespace sketchdet::exact {

// A network of one hidden layer, from the cues to the log odds that a fit is the object.
struct ScoreWeights {
    std::vector<std::array<float, cue_count>> hidden;
    std::vector<float> hidden_biases, output;
    float bias;
};

struct ScoreOptions {
    float varied_share; // Of the scores above 0.5, the share that a part gets however much its edges vary.
    float other_colour; // From this `hue_mismatch` on, a fit is no match however well the rest agrees.
};

[[nodiscard]] inline float chance_of_object(const Cues& cues, const ScoreWeights& weights,
                                            const ScoreOptions& options) {
    const auto values = std::bit_cast<std::array<float, cue_count>>(cues);
    float log_odds = weights.bias;
    for (std::size_t unit = 0; unit < weights.hidden.size(); ++unit) {
        float sum = weights.hidden_biases[unit];
        for (int k = 0; k < cue_count; ++k) sum += weights.hidden[unit][k] * values[k];
        log_odds += weights.output[unit] * sum / (1 + std::abs(sum));
    }
    const float colour_allows = std::clamp(2.5F - 2 * cues.hue_mismatch / options.other_colour, 0.05F, 1.F);
    return colour_allows / (1 + std::exp(-log_odds));
}

// Up to 0.5 it is the chance itself. Above that it also falls with the edges that are missing or extra, so a
// flawed part is found and yet stands apart from a perfect one. A part that shows too little gets half.
[[nodiscard]] inline float score_of(float chance, const Verdict& verdict, float min_visible,
                                    const ScoreOptions& options) {
    if (verdict.visible < min_visible) return chance * 0.499F;
    const float whole = square(square(verdict.coverage * (1 - verdict.clutter)));
    return std::min(chance,
                    0.5F + (chance - 0.5F) * (options.varied_share + (1 - options.varied_share) * whole));
}

} // namespace sketchdet::exact
