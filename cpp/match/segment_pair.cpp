#include "match/segment_pair.h"

#include "base/affine_fit.h"
#include "match/part_model.h"

namespace sketchdet {
namespace {

constexpr std::size_t most_matches = 6;
constexpr float gap_weight = 0.3F;
constexpr float consistency_weight = 0.3F;
constexpr float stiffness = 0.5F;
constexpr float hopeless_error = 15; // Cells, over three control points.

Pair finish(const Triplet& model, std::vector<PairMatch> matches) {
    keep_cheapest(matches, most_matches);
    for (PairMatch& match : matches) {
        AffineFit fit;
        for (int k = 0; k < 3; ++k) fit.add(model[k], match.points[k]);
        match.map = fit.solve(stiffness);
    }
    return {model, std::move(matches)};
}

bool adjacent(const Triplet& a, const Triplet& b) {
    return std::min(norm2(a[1] - b[0]), norm2(a[0] - b[1])) < 1e-4F;
}

} // namespace

Pair match_pair(const Triplet& model, std::span<const SegmentMatch> first,
                std::span<const SegmentMatch> second) {
    std::vector<PairMatch> matches;
    matches.reserve(first.size() * second.size());
    for (const SegmentMatch& a : first)
        for (const SegmentMatch& b : second)
            if (around(a.to, max_gap).contains(b.from))
                matches.push_back({{a.from, midpoint(a.to, b.from), b.to},
                                   {},
                                   (a.cost + b.cost) / 2 + gap_weight * gap_cost(a.to, b.from, 1)});
    return finish(model, std::move(matches));
}

Pair match_halves(const Triplet& model, std::span<const SegmentMatch> whole) {
    std::vector<PairMatch> matches;
    for (const SegmentMatch& m : whole) matches.push_back({{m.from, m.middle, m.to}, {}, m.cost});
    return finish(model, std::move(matches));
}

void check_consistency(std::span<Pair> pairs) {
    for (Pair& pair : pairs)
        for (PairMatch& match : pair.matches) {
            float least = infinity;
            for (const Pair& other : pairs) {
                if (&other == &pair || !adjacent(pair.model, other.model)) continue;
                const Triplet predicted{match.map(other.model[0]), match.map(other.model[1]),
                                        match.map(other.model[2])};
                least = std::min(least, hopeless_error);
                for (const PairMatch& m : other.matches)
                    least =
                        std::min(least, norm(predicted[0] - m.points[0]) + norm(predicted[1] - m.points[1]) +
                                            norm(predicted[2] - m.points[2]));
            }
            if (least < infinity) match.cost += consistency_weight * least / hopeless_error;
        }
}

} // namespace sketchdet
