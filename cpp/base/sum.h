// Sums of floats that vectorise, and give the same bits on every target.
#pragma once

#include <array>
#include <cstring>

#include "base/simd.h"

namespace sketchdet {

// The sum of term(0) to term(count - 1), in eight running sums.
template <class Term> float sum_of(int count, const Term& term) {
    std::array<float, 8> sums{};
    int i = 0;
    for (; i + 8 <= count; i += 8)
        for (int k = 0; k < 8; ++k) sums[k] += term(i + k);
    for (; i < count; ++i) sums[0] += term(i);
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

inline float total_of(const float* values, int count) {
    return sum_of(count, [&](int i) { return values[i]; });
}

// `count` is a multiple of eight.
inline float inner_product(const float* a, const float* b, int count) {
    Vector<float, 8> sums{}, x, y;
    for (int k = 0; k < count; k += 8) {
        std::memcpy(&x, a + k, sizeof x);
        std::memcpy(&y, b + k, sizeof y);
        sums += x * y;
    }
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

} // namespace sketchdet
