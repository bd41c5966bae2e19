// Infers which part of an object is hidden, which is called its cover. Hidden edges lie together, and what
// hides them comes in from outside. So a cover is one or two straight bands across the whole model, in which
// few of its edges are seen.
#pragma once

#include <span>
#include <vector>

#include "exact/edge_model.h"

namespace sketchdet::exact {

inline constexpr int most_cover_places = 192; // The most points from which a cover is inferred.
// How far outside its band a cover may end, as a share of the diagonal.
inline constexpr float rim_share = 0.05F;

struct Band {
    Point direction;
    float from, to; // Along the direction, in model units.
};

struct Cover {
    std::vector<Band> bands;

    [[nodiscard]] bool hides(Point p) const {
        return std::ranges::any_of(bands, [&](const Band& band) {
            const float along = dot(band.direction, p);
            return along >= band.from && along < band.to;
        });
    }
    // Widens each band by a rim; or narrows it, if `diagonal` is given with a minus sign. The edge of what
    // hides an object lies somewhere between the seen edges and the missing ones, so the rim may or may not
    // be hidden.
    [[nodiscard]] Cover with_rim(float diagonal) const {
        const float margin = rim_share * diagonal;
        Cover wider = *this;
        for (Band& band : wider.bands) band = {band.direction, band.from - margin, band.to + margin};
        return wider;
    }
    // Sets the weight of each hidden place to 0.
    void hide(const Places& places, int count, float* __restrict weights) const {
        const float *x = places.x.data(), *y = places.y.data();
        for (const auto [direction, from, to] : bands)
            for (int i = 0; i < count; ++i) {
                const float along = direction.x * x[i] + direction.y * y[i];
                weights[i] = ((along >= from) & (along < to)) ? 0 : weights[i];
            }
    }
};

// `gains` says for each place how much likelier it is hidden than in view, and is negative for a seen edge.
// Takes the band with the greatest sum, and then the next, while that sum exceeds `least_gain`.
[[nodiscard]] Cover find_cover(const Places& places, std::span<const float> gains, float least_gain);

} // namespace sketchdet::exact
