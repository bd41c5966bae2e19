#include "exact/compete.h"

#include <bit>
#include <numeric>

#include "base/deadline.h"
#include "base/parallel.h"
#include "exact/duel.h"
#include "exact/gradient.h"

namespace sketchdet::exact {
namespace {

constexpr int claimed_points = 64; // A match competes with its model's first points, each one bit of a word.

// How much a match looks like its example. All of its picture counts, hidden or not. Otherwise a fit could
// gain by treating whatever it gets wrong as hidden.
float similarity(const Match& match, const CompeteOptions& options) {
    const Cues& cues = match.verdict.cues;
    return std::max(std::min(cues.whole_similarity, cues.whole_correlation), options.least_similarity);
}

// The length of edge that a match accounts for, reduced by what it gets wrong. So a symbol beats a simpler
// one that lies inside it, but not if its extra edges are missing from the photo.
float merit(const Match& match, const CompeteOptions& options) {
    const Verdict& verdict = match.verdict;
    const float found = verdict.coverage + verdict.cues.merged * verdict.cues.visible / 2;
    const float likeness = match.model->has_ground
                               ? std::sqrt(similarity(match, options)) * (1 - verdict.cues.surrounding)
                               : options.outline_likeness;
    return std::sqrt(match.chance) * verdict.length_px * found * std::sqrt(found) *
           square(1 - verdict.clutter) * likeness;
}

float overlap(const Box& a, const Box& b) {
    const float common = intersection(a, b).area();
    return common / (a.area() + b.area() - common + 1e-6F);
}

// The seen edges of a match, in the photo.
struct Claim {
    std::array<Point, claimed_points> at, normal;
    std::array<float, claimed_points> outwardness; // The distance from the model's middle, in its radii.
    std::array<bool, claimed_points> polar;
    int count = 0;
    // The photo's pixels per pixel of the resolution that they come from.
    float pixel_px;

    explicit Claim(const Match& match) {
        const EdgeModel& edges = match.model->resolutions[match.verdict.resolution];
        const EdgePoints& points = edges.points;
        pixel_px = edges.pixel * match.pose.affine.scale();
        for (int k = 0; k < std::min(claimed_points, points.size()); ++k) {
            if (match.verdict.seen[k] == 0) continue;
            const Point place{points.x[k], points.y[k]};
            normal[count] = unit(mapped_normal(match.pose.affine, {points.normal_x[k], points.normal_y[k]}));
            at[count] = match.pose(place) + normal[count] * match.pose.spread;
            outwardness[count] = norm(place) / match.model->radius;
            polar[count++] = points.polar[k] != 0;
        }
    }
};

// Two masks with a bit for each edge of the claim. The first has the edges that the winner explains too. The
// second has those of them that lie nearer to the claim's middle than to the winner's.
std::pair<std::uint64_t, std::uint64_t> shared_edges(const Claim& claim, const Match& winner) {
    const auto& resolutions = winner.model->resolutions;
    const Pose in_claims_pixels{
        Affine{1 / claim.pixel_px, 0, 0, 0, 1 / claim.pixel_px, 0} * winner.pose.affine, {}, 0};
    const EdgeModel& edges =
        resolutions[std::max(model_for(resolutions, in_claims_pixels), winner.verdict.resolution)];
    const InversePose back(winner.pose);
    std::uint64_t shared = 0, inner = 0;
    for (int k = 0; k < claim.count; ++k) {
        const Point place = back(claim.at[k] - claim.normal[k] * winner.pose.spread);
        const int index = edges.map.index(place, edges.pixel);
        if (index < 0) continue;
        const Point normal = back.normal(claim.normal[k]);
        const int direction = direction_of(normal.x, normal.y);
        const int either = claim.polar[k] ? 0 : 1 << (direction ^ directions / 2);
        if ((edges.map.expected[index] & (1 << direction | either)) == 0) continue;
        shared |= std::uint64_t{1} << k;
        if (claim.outwardness[k] < 0.97F * norm(place) / winner.model->radius) inner |= std::uint64_t{1} << k;
    }
    return {shared, inner};
}

// Whether two thirds of a claim lie in the winner's convex hull, or just outside it. Overlapping boxes are
// not enough to tell, since two rods that cross have much the same box.
bool lies_within(const Claim& claim, const Match& winner) {
    const InversePose back(winner.pose);
    const std::vector<Point>& hull = winner.model->hull;
    const float slack = winner.model->diagonal / 20;
    const auto inside = std::ranges::count_if(std::span(claim.at).first(claim.count), [&](Point at) {
        const Point place = back(at);
        for (std::size_t k = 0; k < hull.size(); ++k)
            if (cross(unit(hull[(k + 1) % hull.size()] - hull[k]), place - hull[k]) < -slack) return false;
        return true;
    });
    return 3 * inside >= 2 * claim.count;
}

bool are_neighbours(const Match& a, const Match& b, const CompeteOptions& options) {
    return norm(a.pose({}) - b.pose({})) >
           options.neighbour_distance * a.model->diagonal * a.pose.affine.scale();
}

// An echo is a second match of one object, shifted to the side. It arises where the example includes a ground
// that repeats, such as the holes of a board. It lies largely on the true match, and looks much less like the
// example.
bool is_echo(const Match& match, const Match& winner, const CompeteOptions& options) {
    return match.model == winner.model &&
           intersection(match.box, winner.box).area() > options.echo_overlap * match.box.area() &&
           similarity(match, options) < options.echo_similarity * similarity(winner, options) &&
           match.model->has_ground;
}

// If the winners leave the match too few edges, gives the one that shares most with it. Otherwise gives -1.
int beaten_by(const Match& match, std::span<const Match> matches, std::span<const int> winners,
              const CompeteOptions& options) {
    if (winners.empty()) return -1;
    const Claim claim(match);
    std::uint64_t taken = 0, taken_by_neighbours = 0;
    int strongest = -1, most = 0;
    for (const int k : winners) {
        const Match& winner = matches[k];
        if (intersection(match.box, winner.box).area() <= 0) continue;
        if (overlap(match.box, winner.box) > options.same_box_iou && lies_within(claim, winner)) return k;
        if (is_echo(match, winner, options)) return k;
        auto [shared, inner] = shared_edges(claim, winner);
        // An example that was cropped among touching parts includes edges of its neighbours. So a
        // neighbouring winner takes only the edges that lie nearer to its own middle, and even those count
        // for less.
        const bool is_neighbour = winner.model == match.model && match.score >= sure_score &&
                                  are_neighbours(match, winner, options);
        if (is_neighbour) shared &= ~inner;
        (is_neighbour ? taken_by_neighbours : taken) |= shared;
        if (std::popcount(shared) > most) std::tie(strongest, most) = std::pair(k, std::popcount(shared));
    }
    const float lost =
        static_cast<float>(std::popcount(taken)) +
        options.neighbour_edge_weight * static_cast<float>(std::popcount(taken_by_neighbours & ~taken));
    return lost >= options.most_shared * match.verdict.coverage * static_cast<float>(claim.count) ? strongest
                                                                                                  : -1;
}

// Whether two matches explain one object in different ways: by another model of the same kind, or at another
// angle. Only such matches can duel.
bool are_rivals(const Match& a, const Match& b, const CompeteOptions& options) {
    const Affine &p = a.pose.affine, &q = b.pose.affine;
    const bool is_turned = norm(p.rotor() - q.rotor()) + norm(p.skew() - q.skew()) > p.scale() / 2;
    return (a.model != b.model || is_turned) && a.model->kind == b.model->kind &&
           overlap(a.box, b.box) > options.same_box_iou;
}

} // namespace

std::vector<int> compete(const Photo& photo, std::span<const Match> matches, const CompeteOptions& options,
                         int threads) {
    std::vector<float> ranks(matches.size());
    std::ranges::transform(matches, ranks.begin(), [&](const Match& match) {
        return match.score >= sure_score ? 1 + merit(match, options) : match.score;
    });
    std::vector<int> order(matches.size()), winners, near;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int k) { return ranks[k]; });

    PlaceIndex standing(photo.pixels.height, photo.pixels.width);
    std::vector<std::vector<int>> losers(matches.size());
    const Deadline deadline = Deadline::of_this_thread();
    for (const int k : order) {
        deadline.check();
        standing.find(matches[k].box, near);
        const int winner = beaten_by(matches[k], matches, near, options);
        if (winner < 0) {
            winners.push_back(k);
            standing.add(matches[k].box, k);
        } else if (matches[k].score >= sure_score && ranks[k] > options.duel_merit_share * ranks[winner]) {
            losers[winner].push_back(k);
        }
    }
    parallel_for(static_cast<int>(winners.size()), threads, [&](int k) {
        int& holder = winners[k];
        for (const int challenger : losers[holder])
            if (are_rivals(matches[challenger], matches[holder], options) &&
                duel(photo, matches[challenger], matches[holder], options.duel_diagonal_px) >
                    options.duel_margin)
                holder = challenger;
    });
    return winners;
}

} // namespace sketchdet::exact
