// The boundary network: a small encoder and decoder in 8-bit integers, in place of the Berkeley
// detector of section 4.1.1. Every target computes the same bytes.
#pragma once

#include <span>
#include <vector>

#include "base/image.h"
#include "boundaries/filters.h"

namespace sketchdet {

class Network {
  public:
    // Throws std::invalid_argument unless the layers chain to an output of half the picture's size.
    // The first has a 2x2 kernel over the blocks of input_rows.h; the others are 1x1 or 3x3.
    explicit Network(std::span<const Convolution> convolutions);

    // `out` has half the size of `pixels`, rounded up. Its channels are the logit of a boundary and
    // the cosine and sine of twice its normal's angle, coded as in contours/thin.cpp.
    void run(Grid<const Pixel> pixels, Grid<Pixel> out, int threads) const;

    struct Layer {
        int inputs, side, stride, skip;
        int shrink; // Picture pixels per side of an output pixel.
        std::vector<Filters> filters;
    };

  private:
    std::vector<Layer> layers_;
};

} // namespace sketchdet
