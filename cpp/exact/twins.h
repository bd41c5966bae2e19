// A symmetric model fits equally well in several poses, which are called twins. The scan tries only one of
// them, and this picks the right one afterwards.
#pragma once

#include <optional>

#include "exact/model.h"

namespace sketchdet::exact {

// Among the twins whose angle is allowed, the one whose key edges show best. Among equals, it is the one
// nearest to the middle of the range of angles. There is none if no twin's angle is allowed.
[[nodiscard]] std::optional<Fit> best_twin(const Pyramid& pyramid, const Plan& plan, const Fit& fitted,
                                           const FitOptions& options);

} // namespace sketchdet::exact
