#include "exact/cover.h"

#include <cstring>
#include <tuple>

#include "base/simd.h"

namespace sketchdet::exact {
namespace {

constexpr int most_bands = 2;
constexpr int band_directions = 8; // That are tried, in half a turn.
constexpr int slices = 16;         // Of the model, along each direction. A band is a run of them.
constexpr float rounding = 1e-3F;  // Bands whose gains differ by less are equal, and the first is kept.

// Finds the run of slices along `band.direction` that has the greatest sum of gains, by Kadane's algorithm.
// Sets the band's ends, and gives that sum.
float best_band(const Places& places, std::span<const float> gains, Band& band) {
    const int count = static_cast<int>(gains.size());
    std::array<float, most_cover_places> along;
    std::array<int, most_cover_places> slice;
    for (int i = 0; i < count; ++i) along[i] = dot(band.direction, {places.x[i], places.y[i]});
    Vector<float, point_block> lows{}, highs{}, next;
    for (int i = 0; i < count; i += point_block) {
        std::memcpy(&next, &along[i], sizeof next);
        lows = next < lows ? next : lows;
        highs = next > highs ? next : highs;
    }
    float low = 0, high = 0; // The model's middle lies between them.
    for (int k = 0; k < point_block; ++k)
        std::tie(low, high) = std::pair(std::min(low, lows[k]), std::max(high, highs[k]));
    const float thickness = (high - low) / slices + 1e-3F;
    for (int i = 0; i < count; ++i)
        slice[i] = std::min(static_cast<int>((along[i] - low) / thickness), slices - 1);
    std::array<float, slices> sums{};
    for (int i = 0; i < count; ++i) sums[slice[i]] += gains[i];
    float best = 0, run = 0;
    for (int start = 0, k = 0; k < slices; ++k) {
        if (run < 0) start = k;
        run = std::max(run, 0.F) + sums[k];
        if (run <= best) continue;
        best = run;
        band.from = start == 0 ? -infinity : low + static_cast<float>(start) * thickness;
        band.to = k + 1 == slices ? infinity : low + static_cast<float>(k + 1) * thickness;
    }
    return best;
}

} // namespace

Cover find_cover(const Places& places, std::span<const float> gains, float least_gain) {
    std::vector<float> left(gains.begin(), gains.end());
    Cover cover;
    while (std::ssize(cover.bands) < most_bands) {
        float attainable = 0, best = least_gain;
        for (const float gain : left) attainable += std::max(gain, 0.F);
        Band chosen{};
        for (int k = 0; k < band_directions && attainable > least_gain; ++k) {
            const float angle = pi * static_cast<float>(k) / band_directions;
            Band band{{std::cos(angle), std::sin(angle)}, 0, 0};
            const float gain = vectorised([&](auto) { return best_band(places, left, band); });
            if (gain > best + rounding) std::tie(best, chosen) = std::pair(gain, band);
        }
        if (best == least_gain) break;
        cover.bands.push_back(chosen);
        cover.hide(places, static_cast<int>(left.size()), left.data());
    }
    return cover;
}

} // namespace sketchdet::exact
