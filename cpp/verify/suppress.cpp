#include "verify/suppress.h"

#include <tuple>
#include <utility>

#include "base/simd.h"

namespace sketchdet {
namespace {

// The share of the seen points of `claim` that lie on the outline of `holder`.
float shared(const Claim& claim, const Claim& holder, const SuppressOptions& options) {
    const float reach = std::max(claim.size, holder.size) * options.same_boundary_distance;
    const Box near{holder.box.x0 - reach, holder.box.y0 - reach, holder.box.x1 + reach,
                   holder.box.y1 + reach};
    int seen = 0, taken = 0;
    for (std::size_t i = 0; i < claim.traced.size(); i += options.sample_step) {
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

bool conflicts(const Claim& claim, const Claim& holder, const SuppressOptions& options) {
    const float common = intersection(claim.box, holder.box).area();
    if (common <= 0) return false;
    const float overlap = common / (claim.box.area() + holder.box.area() - common);
    const float most_shared = options.most_shared - options.box_weight * overlap;
    return overlap > options.same_box_iou ||
           (most_shared < 1 && shared(claim, holder, options) > most_shared);
}

} // namespace

std::vector<int> suppress(std::span<const Claim> claims, const SuppressOptions& options) {
    std::vector<int> order;
    for (int i = 0; i < std::ssize(claims); ++i)
        if (claims[i].log_odds > options.least_log_odds) order.push_back(i);
    std::ranges::sort(order, {}, [&](int i) { return std::tuple(claims[i].group, -claims[i].log_odds, i); });
    return vectorised([&](auto) {
        std::vector<int> kept;
        std::size_t group_start = 0;
        for (const int i : order) {
            if (!kept.empty() && claims[kept.back()].group != claims[i].group) group_start = kept.size();
            const bool is_full = std::cmp_greater_equal(kept.size() - group_start, options.most_kept);
            if (is_full && claims[i].log_odds < options.sure_log_odds) continue;
            if (std::ranges::none_of(std::span(kept).subspan(group_start),
                                     [&](int k) { return conflicts(claims[i], claims[k], options); }))
                kept.push_back(i);
        }
        return kept;
    });
}

} // namespace sketchdet
