#include "match/segment_pair.h"

#include "base/affine_fit.h"

namespace sketchdet {
namespace {

Pair finish(const Triplet& model, std::vector<PairMatch> matches, const MatchOptions& options) {
    keep_cheapest(matches, options.pair_matches);
    for (PairMatch& match : matches) {
        AffineFit fit;
        for (int k = 0; k < 3; ++k) fit.add(model[k], match.points[k]);
        match.map = fit.solve(options.stiffness);
    }
    return {model, std::move(matches)};
}

bool adjacent(const Triplet& a, const Triplet& b) {
    return std::min(norm2(a[1] - b[0]), norm2(a[0] - b[1])) < 1e-4F;
}

} // namespace

Pair match_pair(const Triplet& model, std::span<const SegmentMatch> first,
                std::span<const SegmentMatch> second, const MatchOptions& options) {
    std::vector<PairMatch> matches;
    matches.reserve(first.size() * second.size());
    for (const SegmentMatch& a : first)
        for (const SegmentMatch& b : second)
            if (around(a.to, options.max_gap_cells).contains(b.from))
                matches.push_back(
                    {{a.from, midpoint(a.to, b.from), b.to},
                     {},
                     (a.cost + b.cost) / 2 + options.gap_weight * gap_cost(a.to, b.from, 1, options)});
    return finish(model, std::move(matches), options);
}

Pair match_halves(const Triplet& model, std::span<const SegmentMatch> whole, const MatchOptions& options) {
    std::vector<PairMatch> matches;
    for (const SegmentMatch& m : whole) matches.push_back({{m.from, m.middle, m.to}, {}, m.cost});
    return finish(model, std::move(matches), options);
}

void check_consistency(std::span<Pair> pairs, const MatchOptions& options) {
    for (Pair& pair : pairs)
        for (PairMatch& match : pair.matches) {
            float least = infinity;
            for (const Pair& other : pairs) {
                if (&other == &pair || !adjacent(pair.model, other.model)) continue;
                const Triplet predicted{match.map(other.model[0]), match.map(other.model[1]),
                                        match.map(other.model[2])};
                least = std::min(least, options.max_pair_error_cells);
                for (const PairMatch& m : other.matches)
                    least =
                        std::min(least, norm(predicted[0] - m.points[0]) + norm(predicted[1] - m.points[1]) +
                                            norm(predicted[2] - m.points[2]));
            }
            if (least < infinity)
                match.cost += options.consistency_weight * least / options.max_pair_error_cells;
        }
}

} // namespace sketchdet
