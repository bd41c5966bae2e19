// Slides a model's features over the response maps, at every angle, scale and stretch, and gives the peaks.
#pragma once

#include <span>
#include <vector>

#include "base/geometry.h"
#include "exact/responses.h"

namespace sketchdet::exact {

inline constexpr int feature_group = 16; // Features whose responses are summed in one byte.
inline constexpr int feature_groups = 4;
inline constexpr int most_variants = 256; // In a family. The number of the best must fit a byte.

struct Feature {
    Point at, normal; // The normal points to the lighter side.
};

// detect/exact/settings.py gives the value and meaning of each field.
struct ScanOptions {
    float early_slack, rival_share, same_pose_cells;
};

struct Peak {
    int x, y, variant;
    float score; // From 0 to 1.
    Point shift; // To where it lies between cells.
};

// Each of the `variants` is a linear map from the model to cells. They come in families of similar poses, and
// a family gives at most one peak at a place. Family k ends at `family_ends[k]`. Each group of the 64
// features must be spread over the whole model. Gives up to `most` peaks above `least_score`, best first.
[[nodiscard]] std::vector<Peak> scan(const Responses& responses, std::span<const Feature> features,
                                     std::span<const Affine> variants, std::span<const int> family_ends,
                                     float least_score, int most, const ScanOptions& options, int threads);

} // namespace sketchdet::exact
