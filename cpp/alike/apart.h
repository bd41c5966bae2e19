// Keeps one candidate for each object, and lets objects touch.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"

namespace sketchdet::alike {

// A candidate is an ellipse: the unit circle under its map. They come best first. One is dropped if it and
// a better one that was kept are so near that, on average, each has the other's centre inside it, unless
// their sizes differ by more than `most_size_ratio`. Gives the indices of those kept, in linear time.
[[nodiscard]] std::vector<int> keep_apart(std::span<const Affine> ellipses, float most_size_ratio);

} // namespace sketchdet::alike
