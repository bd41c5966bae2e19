// Compares a photo, pixel by pixel, with the range of levels that good parts have at each place.
#pragma once

#include "base/image.h"

namespace sketchdet::inspect {

inline constexpr int block_px = 4;
inline constexpr int most_slack_px = 4;

// The rows of all three hold `channels` bytes for each pixel, 1 or 3.
struct Levels {
    Grid<const Byte> seen, low, high;
    int channels;
};

struct PixelOptions {
    float slack_px;   // How far an edge may lie from its place.
    float edge_share; // Of the range of levels within the slack, which is forgiven too, since blur varies.
};

// A byte's excess is how far it lies outside all the ranges within the slack of it. So that a thin feature
// cannot vanish unseen, it is also how far its own range lies outside all that is seen within the slack.
// `excess` gets that for each byte, and 0 where `counts`, a byte to a pixel, is 0. `peaks` gets the greatest
// in each block of pixels.
void compare_pixels(const Levels& levels, Grid<const Byte> counts, const PixelOptions& options,
                    Grid<Byte> excess, Grid<Byte> peaks);

} // namespace sketchdet::inspect
