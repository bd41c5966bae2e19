// The straight line that best turns a model's tones into a photo's, by weighted least squares.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/sum.h"

namespace sketchdet::exact {

struct Regression {
    float gain, offset, correlation;
    float error; // The root mean square of the residuals.
};

inline Regression regress(const float* x, const float* y, const float* weights, int count) {
    const float total = total_of(weights, count) + 1e-6F;
    const float mean_x = inner_product(x, weights, count) / total,
                mean_y = inner_product(y, weights, count) / total;
    const auto mean = [&](const auto& term) { return sum_of(count, term) / total; };
    // Add the variance of rounding to bytes, so that a flat picture gets a correlation of 0.
    constexpr float byte_rounding_variance = 1.F / 12;
    const float xx =
        mean([&](int i) { return weights[i] * (x[i] - mean_x) * (x[i] - mean_x); }) + byte_rounding_variance;
    const float yy =
        mean([&](int i) { return weights[i] * (y[i] - mean_y) * (y[i] - mean_y); }) + byte_rounding_variance;
    const float xy = mean([&](int i) { return weights[i] * (x[i] - mean_x) * (y[i] - mean_y); });
    return {xy / xx, mean_y - xy / xx * mean_x, xy / std::sqrt(xx * yy),
            std::sqrt(std::max(yy - xy * xy / xx, 0.F))};
}

} // namespace sketchdet::exact
