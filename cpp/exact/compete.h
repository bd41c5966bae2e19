// Gives each edge of a photo to one object. A match loses if better matches explain most of its edges.
#pragma once

#include "exact/match.h"

namespace sketchdet::exact {

// detect/exact/settings.py gives the value and meaning of each field.
struct CompeteOptions {
    float most_shared, same_box_iou;
    float echo_overlap, echo_similarity;
    float duel_merit_share, duel_margin, duel_diagonal_px;
    float least_similarity, outline_likeness;
    float neighbour_distance, neighbour_edge_weight;
};

// The indices of the winners. Matches that score at least `sure_score` go first, in order of merit, so that
// one with a lower score never displaces them.
[[nodiscard]] std::vector<int> compete(const Photo& photo, std::span<const Match> matches,
                                       const CompeteOptions& options, int threads);

} // namespace sketchdet::exact
