#include "verify/verifier.h"

#include <cstring>

#include "base/simd.h"

namespace sketchdet {
namespace {

template <class Isa> Verifier::Row pooled(const Verifier& verifier, const Cues& cues, int count) {
    using Floats = Vector<float, Isa::lanes>;
    constexpr int together = 8; // Points.
    Verifier::Row mean{};
    for (int first = 0; first < Verifier::width; first += Isa::lanes) {
        Floats total{}, bias;
        std::memcpy(&bias, &verifier.point_layer.back()[first], sizeof bias);
        for (int start = 0; start < count; start += together) {
            std::array<int, together> point{};
            std::array<Floats, together> sums;
            for (int p = 0; p < together; ++p) {
                point[p] = std::min(start + p, count - 1);
                sums[p] = bias;
            }
            for (int c = 0; c < point_cue_count; ++c) {
                Floats weights;
                std::memcpy(&weights, &verifier.point_layer[c][first], sizeof weights);
#pragma GCC unroll 8
                for (int p = 0; p < together; ++p) sums[p] += weights * cues.points[c][point[p]];
            }
#pragma GCC unroll 8
            for (int p = 0; p < together; ++p)
                if (start + p < count) total += sums[p] > 0 ? sums[p] : 0;
        }
        total /= static_cast<float>(count);
        std::memcpy(&mean[first], &total, sizeof total);
    }
    return mean;
}

} // namespace

float Verifier::log_odds(Cues& cues, int count) const {
    return vectorised([&]<class Isa>(Isa) {
        const auto clip = [](float& value, Range range) {
            value = std::min(std::max(range.low, value), range.high);
        };
        for (int c = 0; c < point_cue_count; ++c)
            for (int i = 0; i < count; ++i) clip(cues.points[c][i], ranges[c]);
        for (int c = 0; c < whole_cue_count; ++c) clip(cues.whole[c], ranges[point_cue_count + c]);
        const Row mean = pooled<Isa>(*this, cues, count);
        Row hidden = whole_layer.back();
        for (int c = 0; c < width + whole_cue_count; ++c) {
            const float value = c < width ? mean[c] : cues.whole[c - width];
            for (int k = 0; k < width; ++k) hidden[k] += whole_layer[c][k] * value;
        }
        float total = output.back();
        for (int k = 0; k < width; ++k) total += output[k] * std::max(hidden[k], 0.F);
        return total;
    });
}

} // namespace sketchdet
