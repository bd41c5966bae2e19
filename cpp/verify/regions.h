// Figure and ground: whether a fit encloses something that differs from its surroundings, and whether the
// enclosed colours go on beyond the outline. They do so when the fit is only a piece of a larger object.
#pragma once

#include "verify/cues.h"

namespace sketchdet {

// Fills in the cues that come from the probes and the picture. `inward` is each point's normal into the body,
// with the length of the fit's diagonal.
void describe_regions(const Outline& outline, const Trace& trace, const Refit& fit, const EdgeGrid& grid,
                      const Picture& picture, const PerPoint<Point>& inward, const CueOptions& options,
                      Cues& cues);

} // namespace sketchdet
