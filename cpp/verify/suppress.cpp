#include "verify/suppress.h"

#include "base/simd.h"

namespace sketchdet {
namespace {

constexpr float same_box = 0.8F; // Boxes with this IoU conflict whatever they traced.
constexpr float box_weight = 0.4F;
constexpr float most_shared = 0.6F;    // Of the shared outline plus box_weight times the IoU.
constexpr std::size_t sample_step = 4; // Points.

// The share of the seen points of `claim` that lie on the outline of `holder`.
float shared(const Claim& claim, const Claim& holder) {
    const float reach = std::max(claim.reach, holder.reach);
    const Box near{holder.box.x0 - reach, holder.box.y0 - reach, holder.box.x1 + reach,
                   holder.box.y1 + reach};
    int seen = 0, taken = 0;
    for (std::size_t i = 0; i < claim.traced.size(); i += sample_step) {
        if (!claim.seen[i]) continue;
        ++seen;
        const Point point = claim.traced[i];
        if (!near.contains(point)) continue;
        int close = 0;
        for (const Point other : holder.traced)
            close += static_cast<int>(norm2(other - point) < reach * reach);
        taken += static_cast<int>(close > 0);
    }
    return static_cast<float>(taken) / static_cast<float>(std::max(seen, 1));
}

bool conflicts(const Claim& claim, const Claim& holder) {
    const float common = intersection(claim.box, holder.box).area();
    if (common <= 0) return false;
    const float overlap = common / (claim.box.area() + holder.box.area() - common);
    return overlap > same_box || shared(claim, holder) + box_weight * overlap > most_shared;
}

} // namespace

std::vector<int> suppress(std::span<const Claim> claims) {
    return vectorised([&](auto) {
        std::vector<int> kept;
        for (int i = 0; i < std::ssize(claims); ++i)
            if (std::ranges::none_of(kept, [&](int k) { return conflicts(claims[i], claims[k]); }))
                kept.push_back(i);
        return kept;
    });
}

} // namespace sketchdet
