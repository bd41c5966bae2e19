// Tracing and verification of each start: trace, refit the parts, describe the fit, and score it.
#pragma once

#include "search/layer.h"
#include "verify/verifier.h"

namespace sketchdet {

// A row for each start, in working pixels. Rows are as long as the largest sketch needs. A shorter
// outline is filled up with its first point, unseen.
struct Fits {
    std::span<float> log_odds;
    std::span<Box> boxes;
    std::span<Affine> poses; // The nearest similarity, from the unit frame.
    Grid<Affine> part_maps;  // From the unit frame.
    Grid<Point> traced;
    Grid<bool> seen;
    // For training, and otherwise of no width. The first is as (cue, point).
    Grid<float> point_cues, whole_cues;
};

// How a fit's log odds are made from the verifier's. `Scoring` in backends/structs.py describes the fields.
struct Scoring {
    struct Angles {
        Point middle;
        float least_cosine;
    };
    float least_size, greatest_size;
    std::vector<Angles> angles;
    std::vector<float> offsets;
};

struct FitOptions {
    TraceOptions trace;
    CueOptions cues;
    Scoring scoring;
};

void fit(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
         std::span<const Start> starts, const Verifier& verifier, const FitOptions& options, const Fits& fits,
         int threads);

} // namespace sketchdet
