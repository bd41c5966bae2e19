// A small picture of a fit and its surroundings, in which figure and ground can be told apart.
#pragma once

#include "verify/cues.h"

namespace sketchdet {

struct CropOptions {
    float margin, wide_margin;
    ChromaSteps chroma;
};

// Each is a signed byte. backends/structs.py names them in the same order.
enum CropChannel : std::uint8_t {
    // These three are about the figure's mean colour and in units of the crop's contrast, so that exposure
    // and
    // tint do not matter.
    crop_brightness,
    crop_red_blue,
    crop_green,
    crop_boundary,
    crop_likeness, // Positive where the cell's colour is commoner in the figure than in the ground.
    crop_wide,     // The first of the same five again, with the wide margin.
    crop_upright = 2 * crop_wide, // The boundaries times the cosine of twice their normal's angle...
    crop_slanted,                 // ...and times its sine.
    crop_figure,                  // The share of the cell that the fit encloses.
    crop_outline,                 // Its points, those of inner and open strokes too.
    crop_drawn,                   // The sketch's points, unbent but stretched to the fit's box.
    crop_off_frame,
    crop_channels
};

inline constexpr int crop_side = 32;
using Crop = std::array<std::array<std::int8_t, crop_channels>, std::size_t{crop_side} * crop_side>;

// In working pixels.
struct FittedOutline {
    std::span<const Point> traced;
    Affine pose;
    Box box;
};

// Covers the fit's box and a margin, twice. The picture must not be empty.
[[nodiscard]] Crop crop(const Outline& outline, const FittedOutline& fit, const EdgeGrid& grid,
                        const Picture& picture, const CropOptions& options);

} // namespace sketchdet
