// The photo of one search, with its pyramids.
#pragma once

#include "exact/model.h"

namespace sketchdet::exact {

struct Photo {
    PhotoView pixels; // Three equal channels count as grey.
    Pyramid grey, colour;

    // Makes those pyramids that the plans need.
    Photo(const PhotoView& given, std::span<const Plan* const> plans, int threads);

    [[nodiscard]] bool has_colour() const { return pixels.channel_stride != 0; }
    [[nodiscard]] const Pyramid& pyramid(const Model& model) const {
        return model.colour_gradients && has_colour() ? colour : grey;
    }
    // The pixel that holds a place, or the nearest one.
    [[nodiscard]] const Byte* at(Point p) const {
        const auto x = static_cast<Index>(std::clamp(p.x, 0.F, static_cast<float>(pixels.width - 1)));
        const auto y = static_cast<Index>(std::clamp(p.y, 0.F, static_cast<float>(pixels.height - 1)));
        return pixels.data + y * pixels.row_stride + x * pixels.pixel_stride;
    }
};

// The level whose pixels are nearest to `pixel_px` of the finest level's.
[[nodiscard]] inline int level_for(const Pyramid& pyramid, float pixel_px) {
    const int level = std::ilogb(std::max(pixel_px * std::numbers::sqrt2_v<float>, 1.F));
    return std::min(level, static_cast<int>(pyramid.size()) - 1);
}

// Reads one tone for each place, from the level whose pixels span about `pixel` model units.
// If `polar`, the tone is the mean of the colour planes. Otherwise the object may differ from its ground in
// colour alone. Then each plane is weighted by its covariance with `taught` or, if that is null, with the
// plane that varies most.
void read_tones_like(const Pyramid& pyramid, const Places& places, float pixel, const Pose& pose, bool polar,
                     const float* taught, float* out);

} // namespace sketchdet::exact
