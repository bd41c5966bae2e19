// Verification (section 5.3): the part model is matched again, to the traced contours alone, and the
// fit is described by cues that mean the same for every sketch.
#pragma once

#include "trace/trace.h"

namespace sketchdet {

struct Refit {
    Affine pose;                         // The nearest similarity, from the unit frame to working pixels.
    Affine affine;                       // The nearest affine map.
    std::array<Affine, max_parts> parts; // Each part's own affine map.
};

[[nodiscard]] Refit refit(const Outline& outline, const Trace& trace, bool mirrored);

// What is known of each point of a fit. All are about 0 to 1.
enum PointCue : std::uint8_t {
    // The boundary that the path met.
    evidence,
    strength,
    seen,
    misalignment,
    offset,
    contour_length,
    contour_share,
    // Evidence around the point.
    near_evidence,
    wide_evidence,
    facing_evidence,
    part_evidence,
    direction_evidence,
    mean_evidence,
    // What else the photo holds there.
    surroundings,
    inside_clutter,
    outside_clutter,
    inside_crossing,
    crossing,
    off_frame,
    // How the sketch was bent.
    turning_error,
    tangent_error,
    edge_angle_error,
    stretch,
    width_error,
    warp,
    part_error,
    // The sketch itself.
    convexity,
    curvature,
    telling,
    outer,
    narrowness,
    limb,
    point_cue_count
};

enum WholeCue : std::uint8_t {
    log_size,
    anisotropy,
    log_length,
    log_turning,
    proposal_score,
    unoccluded_evidence,
    whole_cue_count
};

struct Cues {
    alignas(64) std::array<PerPoint<float>, point_cue_count> points;
    std::array<float, whole_cue_count> whole;
};

[[nodiscard]] Cues describe(const Outline& outline, const Trace& trace, const Refit& fit,
                            const EdgeGrid& grid, float proposal);

} // namespace sketchdet
