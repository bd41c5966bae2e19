// Slides a model's features over the response maps, at every angle, scale and stretch, and gives the peaks.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"
#include "exact/responses.h"

namespace sketchdet::exact {

inline constexpr int feature_group = 16, feature_groups = 4, most_variants = 256;

struct Feature {
    Point at, normal; // The normal points to the lighter side.
};

struct ScanOptions {
    float early_slack;     // A place is given up when its first group of features is this far behind.
    float rival_share;     // A peak needs this share of the score of any other next to it...
    float same_pose_cells; // ...and must move the model's rim at least this far from a better one's.
};

struct Peak {
    int x, y, variant;
    float score; // From 0 to 1.
    Point shift; // To where it lies between cells.
};

// Each of the `variants` is a linear map from the model to cells. They come in families of similar poses,
// whose members compete for a place; family k ends at `family_ends[k]`. Every prefix of the 64 features must
// be spread over the whole model. Gives up to `most` peaks above `least_score`, best first.
[[nodiscard]] std::vector<Peak> scan(const Responses& responses, std::span<const Feature> features,
                                     std::span<const Affine> variants, std::span<const int> family_ends,
                                     float least_score, int most, const ScanOptions& options, int threads);

} // namespace sketchdet::exact
