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
    // The first three are the cell's colour less the figure's mean colour, in units of the crop's contrast.
    // So exposure and tint do not matter.
    crop_brightness,
    crop_red_blue,
    crop_green,
    crop_boundary, // The strength of the boundaries in the cell.
    crop_likeness, // Positive where the cell's colour is commoner in the figure than in the ground.
    crop_wide,     // The same five channels follow from here, for the crop with the wide margin.
    // The boundaries' strength times the cosine of twice their normal's angle.
    crop_upright = 2 * crop_wide,
    crop_slanted,   // Their strength times the sine of that.
    crop_figure,    // The share of the cell that the fit encloses.
    crop_outline,   // The fit's points, also those of inner and open strokes.
    crop_drawn,     // The sketch's points, unbent but stretched to the fit's box.
    crop_off_frame, // Whether the cell lies outside the photo.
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

// Reads the fit's box with its margin, and again with its wide margin. The picture must not be empty.
[[nodiscard]] Crop crop(const Outline& outline, const FittedOutline& fit, const EdgeGrid& grid,
                        const Picture& picture, const CropOptions& options);

} // namespace sketchdet
