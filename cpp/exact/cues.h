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
        edges_beside;
    float clutter_fine, clutter_coarse, surrounding, worst_spot;
    float residual, uneven_contrast, faintness, thinness;
    float correlation, similarity, whole_correlation, whole_similarity, tone_error, worst_tones, unchanged,
        colour_mismatch, hue_mismatch, colours_alike, hues_alike;
    float edge_length, relative_edge_length, texture, polar, has_ground, solid, stretchy;
};
inline constexpr int cue_count = sizeof(Cues) / sizeof(float);

// detect/exact/settings.py gives the value and meaning of each field.
struct CueOptions {
    float coarse_diagonal_px, fine_diagonal_px;
    float in_place_px, faded_share, clutter_slope;
    float seen_cost, cover_cost;
};

// What was measured of one fit.
struct Verdict {
    Cues cues;
    int resolution;    // The index of the model's resolution that was used at the fine level.
    float visible;     // The share of the object that is neither outside the frame nor plainly hidden.
    float coverage;    // The share of all the model's edges that was seen.
    float clutter;     // The share of the edges on the object that the model lacks.
    float residual_px; // The root mean square distance of the seen edges from their places.
    float contrast;    // The slope of the seen edges, as a multiple of their slope in the model.
    float length_px;   // The length of the model's edges in the photo.
    // 1 for each point of that resolution that was seen.
    std::vector<Byte> seen;
};

[[nodiscard]] Verdict judge(const Photo& photo, const Plan& plan, const Fit& fit, ChannelOrder order,
                            const FitOptions& fitting, const CueOptions& options,
                            const ColourOptions& colours);

} // namespace sketchdet::exact
