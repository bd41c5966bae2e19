// Scans a photo with every pose grid of a request.
#pragma once

#include "exact/photo.h"
#include "exact/request.h"

namespace sketchdet::exact {

struct GridPeaks {
    int plan;
    const PoseGrid* grid;
    std::vector<Peak> peaks; // Best first.

    [[nodiscard]] Pose pose(const Peak& peak) const {
        const auto cell = static_cast<float>(grid->cell_px << grid->level);
        const Point at =
            Point{static_cast<float>(peak.x) + 0.5F, static_cast<float>(peak.y) + 0.5F} + peak.shift;
        return {Affine{cell, 0, at.x * cell, 0, cell, at.y * cell} * grid->variants[peak.variant], {}, 0};
    }
};

// Gives the peaks that reach `least_response` times their model's score on its own picture. With a mask or
// earlier poses in the request, it gives only the peaks near those: within about `reach` diagonals.
[[nodiscard]] std::vector<GridPeaks> find_peaks(const Photo& photo, const Request& request,
                                                float least_response, float reach,
                                                const ResponseOptions& responses, const ScanOptions& options,
                                                int threads);

} // namespace sketchdet::exact
