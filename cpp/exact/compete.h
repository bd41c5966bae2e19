// Gives each edge of a photo to one object. A fit loses if better ones explain the edges that it rests on.
#pragma once

#include <span>
#include <vector>

#include "exact/edge_model.h"

namespace sketchdet::exact {

inline constexpr int claimed_points = 64; // The first of a model's points stand for it.

struct Claim {
    const EdgeModel* model;
    Pose pose;
    std::uint64_t seen; // A bit for each of the claimed points.
    float score;
};

struct CompeteOptions {
    float most_shared;  // The share of its seen points that a fit may have in common with one winner...
    float clear_margin; // ...or with all the winners together whose score is this much higher.
    // A crop of touching parts holds edges of its neighbours. So the winners together do not get an edge
    // whose distance from the fit's middle is under this share of that from theirs, each in its model's size.
    // One winner of the same model gets half of such edges.
    float inner_ratio;
    float least_seen; // That holds only for a fit which has seen this share of its points.
};

// The indices of the winners. Claims come in order of merit.
[[nodiscard]] std::vector<int> compete(std::span<const Claim> claims, const CompeteOptions& options);

} // namespace sketchdet::exact
