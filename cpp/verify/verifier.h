// The learned, class-agnostic score: one layer over each point's cues, the mean over the outline, and
// one more layer over that and the cues of the whole.
#pragma once

#include "verify/cues.h"

namespace sketchdet {

struct Verifier {
    static constexpr int width = 32;
    using Row = std::array<float, width>;

    // Each cue is first clipped to the range that training saw, the points' cues and then the whole's.
    struct Range {
        float low, high;
    };
    std::array<Range, std::size_t{point_cue_count} + whole_cue_count> ranges;
    // The last row of each layer is its bias.
    std::array<Row, point_cue_count + 1> point_layer;
    std::array<Row, width + whole_cue_count + 1> whole_layer;
    std::array<float, width + 1> output;

    // The log odds that a fit of `count` points is the sketched object. It clips `cues` in place.
    [[nodiscard]] float log_odds(Cues& cues, int count) const;
};

} // namespace sketchdet
