// Decides between two matches of the same object, such as two labels that differ in one small digit.
// Their scores are shares of the whole, in which that digit is lost. So their pictures are laid over the
// photo, and it is read where the two differ.
#pragma once

#include "exact/match.h"

namespace sketchdet::exact {

// 1 if the photo shows the first there, -1 if the second, and near 0 if neither or if they do not differ.
// The objects are compared at a diagonal of at most `most_diagonal_px`.
[[nodiscard]] float duel(const Photo& photo, const Match& first, const Match& second, float most_diagonal_px);

} // namespace sketchdet::exact
