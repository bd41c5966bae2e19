// Figure and ground: whether a fit encloses something that differs from its surroundings, and whether that
// goes on beyond the outline, as it does around a piece of a larger object.
#pragma once

#include "verify/cues.h"

namespace sketchdet {

// Fills in the cues that come from the probes and the picture. `inward` is each point's normal into the
// body, as long as the unit frame's unit.
void describe_regions(const Outline& outline, const Trace& trace, const Refit& fit, const EdgeGrid& grid,
                      const Picture& picture, const PerPoint<Point>& inward, const CueOptions& options,
                      Cues& cues);

} // namespace sketchdet
