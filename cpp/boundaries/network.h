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
    // Throws std::invalid_argument if the layers do not chain to an output of half the input's size.
    explicit Network(std::span<const Convolution> convolutions);

    // `out` has half the size of `pixels`, rounded up. Its channels are the logit of a boundary and
    // the cosine and sine of twice its normal's angle, coded as in contours/thin.cpp.
    void run(Grid<const Pixel> pixels, Grid<Pixel> out, int threads) const;

    // Outputs are padded to whole blocks, and inputs to whole words.
    struct Layer {
        int inputs, outputs, side, stride, skip;
        int shrink; // Input pixels per side of an output pixel.
        std::vector<Filters> filters;
    };

  private:
    std::vector<Layer> layers_;
};

} // namespace sketchdet
