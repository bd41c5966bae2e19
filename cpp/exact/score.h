// The score of the exact matcher, in two steps: `chance_of_object` from the cues, and then `score_of`.
//
// To change it, edit these functions and their twins in numpy_backend/exact/score.py. The options stand in
// detect/exact/settings.py. The weights are in data/exact_score.npz, and `make exact-score` fits them again.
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

// detect/exact/settings.py gives the value and meaning of each field.
struct ScoreOptions {
    float varied_share, other_colour_mismatch, min_copy_agreement;
};

// A fit that repeats the example's pixels is the object, however plain the example and however busy its
// surroundings. This is 1 for a perfect copy, and 0.5 where the fit agrees by `min_copy_agreement`.
[[nodiscard]] inline float chance_of_copy(const Cues& cues, const ScoreOptions& options) {
    const float agreement = cues.has_ground * cues.whole_correlation * cues.colours_alike * cues.visible *
                            cues.seen_fine * (1 - cues.clutter_fine);
    return std::min(1 - (1 - agreement) / (2 * (1 - options.min_copy_agreement)), 1.F);
}

// The chance that a fit is the object. It is the network's answer or the chance of a copy, times a factor
// that falls from 1 to 0.05 as the hue departs from the example's. That factor is 0.5 at
// `other_colour_mismatch`.
[[nodiscard]] inline float chance_of_object(const Cues& cues, const ScoreWeights& weights,
                                            const ScoreOptions& options) {
    const auto values = std::bit_cast<std::array<float, cue_count>>(cues);
    float log_odds = weights.bias;
    for (std::size_t unit = 0; unit < weights.hidden.size(); ++unit) {
        float sum = weights.hidden_biases[unit];
        for (int k = 0; k < cue_count; ++k) sum += weights.hidden[unit][k] * values[k];
        log_odds += weights.output[unit] * sum / (1 + std::abs(sum));
    }
    const float colour_allows =
        std::clamp(2.5F - 2 * cues.hue_mismatch / options.other_colour_mismatch, 0.05F, 1.F);
    return colour_allows * std::max(1 / (1 + std::exp(-log_odds)), chance_of_copy(cues, options));
}

// The score that the user sees. Up to 0.5 it is the chance itself. Above that it also falls with the edges
// that are missing or extra, so a flawed part is found and yet scores less than a perfect one. A part that
// shows less than `min_visible` gets just under half of its chance, and so stays below 0.5.
[[nodiscard]] inline float score_of(float chance, const Verdict& verdict, float min_visible,
                                    const ScoreOptions& options) {
    if (verdict.visible < min_visible) return chance * 0.499F;
    const float whole = square(square(verdict.coverage * (1 - verdict.clutter)));
    return std::min(chance,
                    0.5F + (chance - 0.5F) * (options.varied_share + (1 - options.varied_share) * whole));
}

} // namespace sketchdet::exact
