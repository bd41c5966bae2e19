#include "exact/compete.h"

#include <bit>
#include <map>

#include "base/deadline.h"
#include "exact/gradient.h"

namespace sketchdet::exact {
namespace {

struct Winner {
    const Claim* claim;
    Box box;
    InversePose back;
};

// The squared distance of a place from the model's middle, in diagonals of its map.
float outwardness(const EdgeModel& model, Point place) {
    const auto diagonal =
        static_cast<float>(model.map.width * model.map.width + model.map.height * model.map.height);
    return dot(place, place) / (diagonal * square(model.pixel));
}

} // namespace

std::vector<int> compete(std::span<const Claim> claims, const CompeteOptions& options) {
    std::vector<int> kept;
    std::multimap<float, Winner> by_left_side;
    float widest = 0;
    const Deadline deadline = Deadline::of_this_thread();
    for (const Claim& claim : claims) {
        deadline.check();
        const EdgePoints& points = claim.model->points;
        const int count = std::min(claimed_points, points.size());
        std::array<Point, claimed_points> at{}, normal{};
        Box box;
        for (int k = 0; k < count; ++k) {
            normal[k] = unit(mapped_normal(claim.pose.affine, {points.normal_x[k], points.normal_y[k]}));
            at[k] = claim.pose({points.x[k], points.y[k]}) + normal[k] * claim.pose.spread;
            box.include(at[k]);
        }
        const float limit = options.most_shared * static_cast<float>(std::popcount(claim.seen));
        const bool keeps_inner =
            static_cast<float>(std::popcount(claim.seen)) >= options.least_seen * static_cast<float>(count);
        std::uint64_t taken = 0;
        bool loses = false;
        for (auto it = by_left_side.lower_bound(box.x0 - widest);
             it != by_left_side.end() && it->first <= box.x1 && !loses; ++it) {
            const Winner& winner = it->second;
            if (winner.box.x1 < box.x0 || winner.box.y1 < box.y0 || winner.box.y0 > box.y1) continue;
            const EdgeModel& model = *winner.claim->model;
            std::uint64_t shared = 0, inner = 0;
            for (int k = 0; k < count; ++k) {
                const Point place = winner.back(at[k] - normal[k] * winner.claim->pose.spread);
                const int index = model.map.index(place, model.pixel);
                if (index < 0) continue;
                if (keeps_inner && outwardness(*claim.model, {points.x[k], points.y[k]}) <
                                       square(options.inner_ratio) * outwardness(model, place))
                    inner |= std::uint64_t{1} << k;
                const Point n = winner.back.normal(normal[k]);
                const int direction = direction_of(n.x, n.y);
                const int either = points.polar[k] == 0 ? 1 << (direction ^ directions / 2) : 0;
                if ((model.map.expected[index] & (1 << direction | either)) != 0)
                    shared |= std::uint64_t{1} << k;
            }
            shared &= claim.seen;
            if (winner.claim->score > claim.score + options.clear_margin) taken |= shared & ~inner;
            const int forgiven = &model == claim.model ? std::popcount(shared & inner) / 2 : 0;
            loses =
                static_cast<float>(std::max(std::popcount(shared) - forgiven, std::popcount(taken))) >= limit;
        }
        if (loses) continue;
        kept.push_back(static_cast<int>(&claim - claims.data()));
        by_left_side.emplace(box.x0, Winner{&claim, box, InversePose(claim.pose)});
        widest = std::max(widest, box.x1 - box.x0);
    }
    return kept;
}

} // namespace sketchdet::exact
