// Brings a photo to the size, contrast and channel order at which the boundary network works.
#pragma once

#include "base/image.h"

namespace sketchdet {

// Output pixel (x, y) is the mean of the photo over a square of side max(1, 1 / scale) around
// (x + 0.5, y + 0.5) / scale: area averaging when shrinking, bilinear when enlarging. The fourth
// channel is arbitrary until `normalise` clears it.
void resample(const PhotoView& photo, double scale, Grid<Pixel> out, int threads);

// Stretches the contrast, and swaps the first and third channel if the third is brighter overall.
// RGB and BGR copies of a picture come out the same.
void normalise(Grid<Pixel> pixels, int threads);

// Means of 2x2 blocks. `out` has half the size, rounded up.
void halve(Grid<const Pixel> pixels, Grid<Pixel> out, int threads);

} // namespace sketchdet
