// The appearance of a whole picture: its colours and its gradients, averaged over the cells of appearance.h.
#pragma once

#include "appearance/appearance.h"

namespace sketchdet::appearance {

// Lightness (R + 2G + B) / 4, magenta over green (R + B) / 2 - G, and red over blue R - B, in grey levels.
// They stand for Lab's three axes at a fraction of the cost, and swapping red and blue only negates the last.
inline constexpr int colour_channels = 3;
inline constexpr int picture_channels = colour_channels + channels;

// By channel, row and column: the colours, and then the lightness's gradients as `describe` has them. Each
// is a mean over the part of the cell's tent that lies in the picture, whose sides may be of any length.
// `cells` has room for picture_channels * ceil(height / cell_px) * ceil(width / cell_px).
void describe_picture(Grid<const Pixel> picture, float* cells, int threads);

} // namespace sketchdet::appearance
