// Gives each edge of a photo to one object. A match loses if better ones explain the edges that it rests on.
#pragma once

#include "exact/match.h"

namespace sketchdet::exact {

struct CompeteOptions {
    float most_shared; // Times its coverage: the share of its seen edges that a match may have in common with
                       // better ones.
    float same_box;    // Matches whose boxes overlap by this much (IoU) may be of one object.
    float echo_overlap;     // The share of its box that an echo has in common with the true match.
    float echo_similarity;  // Of that match's similarity to the example, below which it is an echo.
    float close_merit;      // A loser with this share of the merit of its winner gets a duel.
    float duel_margin;      // By which a loser must win a duel, to take the winner's place.
    float duel_diagonal_px; // The greatest size at which a duel compares objects.
};

// The indices of the winners. Sure matches go first, so that doubtful ones never displace them.
[[nodiscard]] std::vector<int> compete(const Photo& photo, std::span<const Match> matches,
                                       const CompeteOptions& options, int threads);

} // namespace sketchdet::exact
