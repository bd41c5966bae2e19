// Decides between two matches of the same object, such as two labels that differ in one small digit. Their
// scores are averages over the whole object, in which that digit hardly counts. So a duel lays both pictures
// over the photo, and reads the photo only where they differ.
#pragma once

#include "exact/match.h"

namespace sketchdet::exact {

// 1 if the photo looks like the first match where the two differ, and -1 if like the second. It is near 0 if
// the photo looks like neither, or if they do not differ. Large objects are sampled down to a diagonal of
// `most_diagonal_px`.
[[nodiscard]] float duel(const Photo& photo, const Match& first, const Match& second, float most_diagonal_px);

} // namespace sketchdet::exact
