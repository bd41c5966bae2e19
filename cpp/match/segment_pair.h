// Section 4.1.4: connected segment pairs, each with the affine map of its three control points.
#pragma once

#include <array>

#include "match/segment.h"

namespace sketchdet {

using Triplet = std::array<Point, 3>;

struct PairMatch {
    Triplet points;
    Affine map;
    float cost;
};

struct Pair {
    Triplet model;
    std::vector<PairMatch> matches; // Cheapest first.
};

// Joins matches of two segments where the first one's end is near the second one's start.
[[nodiscard]] Pair match_pair(const Triplet& model, std::span<const SegmentMatch> first,
                              std::span<const SegmentMatch> second, const MatchOptions& options);

// A segment that has no neighbour in its part stands as the pair of its halves.
[[nodiscard]] Pair match_halves(const Triplet& model, std::span<const SegmentMatch> whole,
                                const MatchOptions& options);

// Charges each match for how badly its map predicts the best match of an adjacent pair (equation 6).
void check_consistency(std::span<Pair> pairs, const MatchOptions& options);

} // namespace sketchdet
