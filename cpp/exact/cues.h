// Measures a fit: which of the model's edges the photo shows, which of the photo's edges the model lacks,
// and how alike the two look. The score is made from these cues alone.
#pragma once

#include <array>

#include "exact/likeness.h"

namespace sketchdet::exact {

// Edges are measured twice: at a coarse level, where real parts of one kind agree, and at the finest level
// that the fit came near. Unless a cue says otherwise, it leaves out what is hidden or outside the frame.
// The order is that of `CUES` in detect/exact/settings.py, which says what each one is.
struct Cues {
    float visible, seen_fine, seen_coarse, whole_seen, nearby, merged, weakest_direction, seen_under_cover,
        chance;
    float clutter_fine, clutter_coarse, surrounding, worst_spot;
    float residual, uneven_contrast, faintness, thinness;
    float correlation, similarity, whole_correlation, whole_similarity, tone_error, worst_tones, unchanged,
        colour_mismatch, hue_mismatch, colours_alike, hues_alike;
    float edge_length, winding, texture, polar, has_ground, solid, stretchy;
};
inline constexpr int cue_count = sizeof(Cues) / sizeof(float);

struct CueOptions {
    float coarse_diagonal_px; // The coarse level is the last in which the object is this large.
    float fine_diagonal_px;   // The fine level shows it no larger than this.
    float in_place_px;        // An edge is in its place within this distance, and missing from twice that.
    float faded_share;        // An edge is missing below this share of its expected slope.
    float clutter_slope;      // Fainter edges than this share of the object's mean slope are no clutter.
    float seen_cost;          // How many missing points a cover must hide for each seen one.
    float cover_cost;         // The share of the points that it must hide besides.
};

struct Verdict {
    Cues cues;
    int resolution;         // Of the model, at the fine level.
    float visible;          // The share of the object that is neither outside the frame nor plainly hidden.
    float coverage;         // The share of all the model's edges that was seen.
    float clutter;          // The share of the edges on the object that the model lacks.
    float residual_px;      // The root mean square distance of the seen edges from their places.
    float contrast;         // Over the model's own.
    float length_px;        // Of the model's edges.
    std::vector<Byte> seen; // For each point of that resolution.
};

[[nodiscard]] Verdict judge(const Photo& photo, const Plan& plan, const Fit& fit, ChannelOrder order,
                            const FitOptions& fitting, const CueOptions& options,
                            const ColourOptions& colours);

} // namespace sketchdet::exact
