// A small convolutional network that reads a crop: is the fit a whole object, and where does that object end?
#pragma once

#include "verify/crop.h"

namespace sketchdet {

class FigureNetwork {
  public:
    static constexpr int output_step = 8; // A layer's outputs are a multiple of this.
    using Outputs = std::array<float, output_step>;

    // A kernel of an odd side is padded with zeros. Each layer but the last is cut off at zero.
    struct Layer {
        int side, stride, inputs, outputs;
        std::vector<float> weights; // As (y, x, input, output).
        std::vector<float> biases;
    };

    // Throws std::invalid_argument unless the layers lead from a crop to one cell of `Outputs`.
    explicit FigureNetwork(std::vector<Layer> layers);

    [[nodiscard]] Outputs run(const Crop& crop) const;

  private:
    std::vector<Layer> layers_;
};

} // namespace sketchdet
