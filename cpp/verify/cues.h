// Verification (section 5.3): the part model is matched again, to the traced contours alone, and the
// fit is described by cues that mean the same for every sketch.
#pragma once

#include "trace/trace.h"
#include "verify/chroma.h"

namespace sketchdet {

struct CueOptions {
    float affine_stiffness, part_stiffness;
    float hidden_share;
    float crossing_radians;
    float near_depth, far_depth;
    float side_depth, beyond_depth;
    float unseen_share, off_frame_weight, faint_step_levels;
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
    evidence,       // Its strength, less for a wrong orientation.
    strength,       // Its strength alone.
    seen,           // 1 if the point belongs to a stitched chain.
    misalignment,   // The angle between it and the fitted outline.
    offset,         // Its distance from the fitted outline.
    contour_length, // How far the outline follows its contour without a break.
    contour_share,  // That length as a share of the whole contour.
    // The evidence at other points.
    near_evidence,      // The mean over this point and its two neighbours.
    wide_evidence,      // The mean over nine points around this one.
    facing_evidence,    // At the point across the shape.
    part_evidence,      // The mean over this point's part.
    direction_evidence, // The mean over the points whose tangent has the same direction.
    mean_evidence,      // The mean over all points.
    // What other boundaries the photo holds there.
    surroundings,     // The mean evidence across the widest tracing box.
    inside_clutter,   // The strength of the boundaries just inside the outline.
    outside_clutter,  // The same just outside it.
    inside_crossing,  // As `inside_clutter`, for the boundaries that run across the outline.
    outside_crossing, // The same just outside it.
    crossing,         // The same on the outline.
    off_frame,        // 1 if the point lies outside the photo.
    // How the sketch was bent.
    turning_error,    // How much more or less the traced outline turns here than the sketch.
    tangent_error,    // The angle between the fitted outline and the unbent sketch.
    edge_angle_error, // The angle between the boundary and the unbent sketch.
    stretch,          // How much the spacing of the points has changed.
    width_error,      // How much the distance to the point across the shape has changed.
    warp,             // The distance from where the whole's affine map puts the point.
    part_error,       // The distance from where its part's affine map puts it.
    // The sketch itself.
    convexity,       // How much it turns here, with a sign that tells convex from concave.
    curvature,       // The same without the sign.
    distinctiveness, // The point's weight, against a mean of 1.
    outer,           // 1 if the point bounds the body.
    width,           // The square root of the distance across the shape.
    limb,            // 1 if the point is not of the root.
    // The colours on either side; see verify/regions.h. They are 0 where there is no picture.
    colour_step,    // The difference between the colours just inside and just outside.
    step_agreement, // How alike that difference is to the mean one around the outline.
    ridge,          // How much darker or lighter the outline is than both of its sides.
    outside_change, // The difference between the colours just outside and farther outside.
    inside_figure,  // How much commoner the colour just inside is in the figure than in the ground.
    outside_figure, // The same for the colour just outside.
    beyond_figure,  // The same for the colour farther outside.
    outside_ground, // How much commoner the colour just outside is in the far ring than in the near one.
    point_cue_count
};

// What is known of a fit as a whole. "Inside", "near" and "far" are the sketch's three sets of probes: over
// its figure, and over a narrow and a wide ring around it.
enum WholeCue : std::uint8_t {
    anisotropy,          // How unequally the nearest affine map stretches the sketch.
    log_length,          // Of the sketch's outline.
    log_turning,         // Of the sum of its curvature.
    proposal_score,      // The dense scan's score.
    unoccluded_evidence, // The mean evidence without the weakest unbroken stretch.
    inside_edges,        // The mean strength of the boundaries at sample points within the figure.
    near_edges,          // The same in the narrow ring around it.
    far_edges,           // The same in the wide ring.
    // From the picture, and 0 where there is none.
    has_picture,
    inside_near_likeness, // How alike the colour histograms of two sets are.
    inside_far_likeness,
    near_far_likeness,
    inside_uniformity, // The chance that two probes of a set have the same colour.
    near_uniformity,
    inside_texture, // How much the brightness changes from pixel to pixel.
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
