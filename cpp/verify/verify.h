// Verification (section 5.3): the part model is matched again, to the traced contours alone, and the
// fit is summed up in cues that mean the same for every sketch.
#pragma once

#include "trace/trace.h"

namespace sketchdet {

inline constexpr int cue_count = 36;
using Cues = std::array<float, cue_count>;

struct Verified {
    Affine pose;                         // The nearest similarity, from the unit frame to working pixels.
    std::array<Affine, max_parts> parts; // Each part's own affine map.
    Box box;
    Cues cues;
};

[[nodiscard]] Verified verify(const Outline& outline, const Trace& trace, bool mirrored, const EdgeGrid& grid);

} // namespace sketchdet
