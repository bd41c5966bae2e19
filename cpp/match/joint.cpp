#include "match/joint.h"

#include "base/affine_fit.h"

namespace sketchdet {
namespace {

struct Vote {
    Point place, turn;
    float weight;
    const Pair* pair;
    const PairMatch* match;
};

struct Cluster {
    const Vote* centre = nullptr;
    float cost = 0;
};

// 1 for equal votes, falling to 0 at the edge of the smoothing window.
float closeness(const Vote& a, const Vote& b, const MatchOptions& options) {
    return std::max(1 - norm2(a.place - b.place) * (1 / square(options.vote_reach_cells)) -
                        norm2(a.turn - b.turn) * (1 / square(options.vote_turn_radians)),
                    0.F);
}

// Calls count(vote, weight) with each pair's best vote near `centre`. A pair's votes are adjacent.
template <class Count>
void gather(std::span<const Vote> votes, const Vote& centre, const MatchOptions& options,
            const Count& count) {
    const Vote* best = nullptr;
    float most = 0;
    for (std::size_t i = 0; i < votes.size(); ++i) {
        const float weight = votes[i].weight * closeness(centre, votes[i], options);
        best = weight > most ? &votes[i] : best;
        most = std::max(most, weight);
        if (i + 1 < votes.size() && votes[i + 1].pair == votes[i].pair) continue;
        if (most > 0) count(*best, most);
        most = 0;
    }
}

} // namespace

std::vector<Affine> vote(std::span<const Pair> pairs, Point joint, const MatchOptions& options) {
    std::vector<Vote> votes;
    for (const Pair& pair : pairs)
        for (const PairMatch& match : pair.matches)
            votes.push_back(
                {match.map(joint), unit(match.map.rotor()), 1 / square(1 + match.cost), &pair, &match});
    std::vector<Cluster> peaks;
    for (const Vote& centre : votes) {
        float total = 0;
        std::size_t voters = 0;
        gather(votes, centre, options, [&](const Vote&, float weight) {
            total += weight;
            ++voters;
        });
        if (2 * voters >= pairs.size()) peaks.push_back({&centre, -total});
    }
    keep_cheapest(peaks, peaks.size());
    std::vector<const Vote*> kept;
    std::vector<Affine> maps;
    for (const Cluster& peak : peaks) {
        if (std::ssize(maps) == options.vote_peaks) break;
        if (std::ranges::any_of(kept, [&](const Vote* other) {
                return closeness(*peak.centre, *other, options) > options.same_peak_closeness;
            }))
            continue;
        AffineFit fit;
        gather(votes, *peak.centre, options, [&](const Vote& v, float weight) {
            for (int k = 0; k < 3; ++k) fit.add(v.pair->model[k], v.match->points[k], weight);
        });
        kept.push_back(peak.centre);
        maps.push_back(fit.solve(options.stiffness));
    }
    return maps;
}

} // namespace sketchdet
