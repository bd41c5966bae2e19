// A sum of floats that vectorises, and gives the same bits on every target.
#pragma once

#include <array>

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

} // namespace sketchdet
