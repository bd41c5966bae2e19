// Section 4.1.5: segment pairs vote for their part's joint, or for the root's centroid.
#pragma once

#include "match/segment_pair.h"

namespace sketchdet {

// The maps of a part at the peaks of its pairs' votes, strongest first. A peak needs votes from at
// least half of the pairs. Votes are few, so the Hough space over place and turn is kept as a list.
[[nodiscard]] std::vector<Affine> vote(std::span<const Pair> pairs, Point joint, const MatchOptions& options);

} // namespace sketchdet
