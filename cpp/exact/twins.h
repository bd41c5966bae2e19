// Picks among the poses that a model's symmetry makes alike. The scan covers only one pose of each such set.
#pragma once

#include <optional>

#include "exact/model.h"

namespace sketchdet::exact {

// Of the allowed angles, the twin whose key edges show best or, among equals, the one nearest to the middle
// of the range. There is none if no twin's angle is allowed.
[[nodiscard]] std::optional<Fit> best_twin(const Pyramid& pyramid, const Plan& plan, const Fit& fitted,
                                           const FitOptions& options);

} // namespace sketchdet::exact
