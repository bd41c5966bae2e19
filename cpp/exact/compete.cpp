#include "exact/compete.h"

#include <bit>
#include <numeric>

#include "base/deadline.h"
#include "base/parallel.h"
#include "exact/duel.h"
#include "exact/gradient.h"

namespace sketchdet::exact {
namespace {

constexpr int claimed_points = 64;       // The first of a model's points stand for it.
constexpr float least_similarity = 0.1F; // A match that looks no more like its model still has a merit.
constexpr float outline_likeness =
    0.7F; // Stands for that of a bare outline, which has no picture to be like.
constexpr float neighbour_distance = 0.35F; // Diagonals between the middles of two objects, at least.
constexpr float lent_weight = 0.75F; // Of an edge that a match has only because its crop held a neighbour.

// How much a match looks like its example. All of the picture counts, or a fit could gain by calling what it
// gets wrong hidden.
float similarity(const Match& match) {
    const Cues& cues = match.verdict.cues;
    return std::max(std::min(cues.whole_similarity, cues.whole_correlation), least_similarity);
}

// The length of edge that a match accounts for, less what it gets wrong. So a symbol beats a simpler one
// inside it, and the whole beats a look-alike that adds little to it.
float merit(const Match& match) {
    const Verdict& verdict = match.verdict;
    const float found = verdict.coverage + verdict.cues.merged * verdict.cues.visible / 2;
    const float likeness = match.model->has_ground
                               ? std::sqrt(similarity(match)) * (1 - verdict.cues.surrounding)
                               : outline_likeness;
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
    float pixel_px; // How exactly they lie.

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

// A bit for each edge of a claim that a winner explains, and one for those of them that lie nearer to the
// claim's middle than to the winner's.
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

// Whether most of a claim is in a winner's hull, or just around it. Rods that cross have one box, too.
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

bool are_neighbours(const Match& a, const Match& b) {
    return norm(a.pose({}) - b.pose({})) > neighbour_distance * a.model->diagonal * a.pose.affine.scale();
}

// An example holds some of its ground. Where that repeats, as the holes of a board do, the edges also fit one
// step to the side. Such an echo lies largely on the true match, and looks much less like the example.
bool is_echo(const Match& match, const Match& winner, const CompeteOptions& options) {
    return match.model == winner.model &&
           intersection(match.box, winner.box).area() > options.echo_overlap * match.box.area() &&
           similarity(match) < options.echo_similarity * similarity(winner) && match.model->has_ground;
}

// The winner that takes most from a match, or -1 if the match stands.
int beaten_by(const Match& match, std::span<const Match> matches, std::span<const int> winners,
              const CompeteOptions& options) {
    if (winners.empty()) return -1;
    const Claim claim(match);
    std::uint64_t taken = 0, lent = 0;
    int strongest = -1, most = 0;
    for (const int k : winners) {
        const Match& winner = matches[k];
        if (intersection(match.box, winner.box).area() <= 0) continue;
        if (overlap(match.box, winner.box) > options.same_box && lies_within(claim, winner)) return k;
        if (is_echo(match, winner, options)) return k;
        auto [shared, inner] = shared_edges(claim, winner);
        // A crop of touching parts holds edges of its neighbours, which are not theirs to give away.
        const bool is_neighbour =
            winner.model == match.model && match.score >= sure && are_neighbours(match, winner);
        if (is_neighbour) shared &= ~inner;
        (is_neighbour ? lent : taken) |= shared;
        if (std::popcount(shared) > most) std::tie(strongest, most) = std::pair(k, std::popcount(shared));
    }
    const float lost = static_cast<float>(std::popcount(taken)) +
                       lent_weight * static_cast<float>(std::popcount(lent & ~taken));
    return lost >= options.most_shared * match.verdict.coverage * static_cast<float>(claim.count) ? strongest
                                                                                                  : -1;
}

// Whether two matches are different accounts of one object, whose pictures can be compared.
bool are_rivals(const Match& a, const Match& b, const CompeteOptions& options) {
    const Affine &p = a.pose.affine, &q = b.pose.affine;
    const bool is_turned = norm(p.rotor() - q.rotor()) + norm(p.skew() - q.skew()) > p.scale() / 2;
    return (a.model != b.model || is_turned) && a.model->kind == b.model->kind &&
           overlap(a.box, b.box) > options.same_box;
}

} // namespace

std::vector<int> compete(const Photo& photo, std::span<const Match> matches, const CompeteOptions& options,
                         int threads) {
    std::vector<float> ranks(matches.size());
    std::ranges::transform(matches, ranks.begin(), [](const Match& match) {
        return match.score >= sure ? 1 + merit(match) : match.score;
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
        } else if (matches[k].score >= sure && ranks[k] > options.close_merit * ranks[winner]) {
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
