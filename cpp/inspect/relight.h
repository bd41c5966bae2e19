// Puts a photo in the light of the examples that it is compared with.
#pragma once

#include "base/image.h"

namespace sketchdet::inspect {

// The rows of each grid hold `channels` values for each pixel.
//
// Smooths the picture by 1-2-1 both ways, multiplies by `gains`, a coarse grid that is stretched over the
// picture, and takes `offset` off. A pixel from `clipped_level` up may be brighter than the sensor could
// tell, so it comes out no darker than it is in `expected`.
void relight(Grid<const Byte> picture, int channels, Grid<const float> gains, float offset,
             Grid<const Byte> expected, Grid<Byte> out);

inline constexpr int clipped_level = 250;

} // namespace sketchdet::inspect
