// Verification (section 5.3): the part model is matched again, to the traced contours alone, and the
// fit is described by cues that mean the same for every sketch.
#pragma once

#include "trace/trace.h"
#include "verify/chroma.h"

namespace sketchdet {

struct CueOptions {
    float affine_stiffness, part_stiffness;
    float hidden_share;
    float crossing_angle;
    float near_depth, far_depth;
    float side_depth, beyond_depth;
    ChromaSteps chroma;
};

struct Refit {
    Affine pose;                         // The nearest similarity, from the unit frame to working pixels.
    Affine affine;                       // The nearest affine map.
    std::array<Affine, max_parts> parts; // Each part's own affine map.
};

[[nodiscard]] Refit refit(const Outline& outline, const Trace& trace, bool mirrored,
                          const CueOptions& options);

// What is known of each point of a fit. Lengths are in the unit frame and angles in radians. The verifier
// clips and scales each cue itself. backends/structs.py names them in the same order.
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
    // What other boundaries the photo holds there.
    surroundings,
    inside_clutter,
    outside_clutter,
    inside_crossing,
    outside_crossing,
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
    distinctiveness,
    outer,
    width,
    limb,
    // The colours on either side; see verify/regions.h. They are 0 where there is no picture.
    colour_step,
    step_agreement,
    ridge,
    outside_change,
    inside_figure,
    outside_figure,
    beyond_figure,
    outside_ground,
    point_cue_count
};

// "Inside", "near" and "far" are the sketch's three sets of probes.
enum WholeCue : std::uint8_t {
    anisotropy,
    log_length,
    log_turning,
    proposal_score,
    unoccluded_evidence,
    inside_edges,
    near_edges,
    far_edges,
    // From the picture, and 0 where there is none.
    has_picture,
    inside_near_likeness,
    inside_far_likeness,
    near_far_likeness,
    inside_uniformity,
    near_uniformity,
    inside_texture,
    near_texture,
    far_texture,
    whole_cue_count
};

struct Cues {
    alignas(64) std::array<PerPoint<float>, point_cue_count> points;
    std::array<float, whole_cue_count> whole;
};

// A picture of the view, whose pixels span `pixel_px` working pixels. It may be empty.
struct Picture {
    Grid<const Pixel> pixels;
    float pixel_px = 1;
};

[[nodiscard]] Cues describe(const Outline& outline, const Trace& trace, const Refit& fit,
                            const EdgeGrid& grid, const Picture& picture, float proposal,
                            const CueOptions& options);

} // namespace sketchdet
