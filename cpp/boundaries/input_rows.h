// Makes the rows of a layer's input: from the picture, for a stride of 2, or from two layers' sum. Rows are
// of lanes, as in byte_dot.h.
#pragma once

#include "boundaries/filters.h"

namespace sketchdet {

constexpr int block_channels = 6;
constexpr int middle_activation = 64; // Stands for zero in a result that is added to another.

// The first layer sees each 2x2 block of pixels as four greys, the mean red and the mean blue, in 7 bits.
// That is half as many products as twelve values would take, and colour has little fine detail to lose.
template <int Depth, class Lane>
void block_row(const std::uint32_t* __restrict upper, const std::uint32_t* __restrict lower, Index count,
               Lane* __restrict out, Index plane) {
    constexpr std::uint32_t red_and_blue = 0xFF00FFU;
    const auto grey = [](std::uint32_t pixel) {
        return ((pixel & 255) + (pixel >> 7 & 510) + (pixel >> 16 & 255)) >> 3;
    };
    const auto channel_pairs = [&](Index x, int pair) {
        const std::uint32_t a = upper[2 * x], b = upper[2 * x + 1], c = lower[2 * x], d = lower[2 * x + 1];
        if (pair == 0) return grey(a) | grey(b) << 8;
        if (pair == 1) return grey(c) | grey(d) << 8;
        const std::uint32_t sums =
            (a & red_and_blue) + (b & red_and_blue) + (c & red_and_blue) + (d & red_and_blue);
        return (sums >> 3 & 127) | sums >> 19 << 8;
    };
#pragma GCC unroll 6
    for (int first = 0; first < block_channels; first += Depth, out += plane)
        for (Index x = 0; x < count; ++x) {
            const std::uint32_t pair = channel_pairs(x, first / 2);
            if constexpr (Depth == 1) out[x] = static_cast<Lane>(pair >> 8 * (first % 2) & 255);
            if constexpr (Depth == 2) out[x] = static_cast<Lane>(pair);
            if constexpr (Depth == 4) out[x] = first == 0 ? pair | channel_pairs(x, 1) << 16 : pair;
        }
}

// With the even and the odd columns apart, a stride of 2 reads neighbouring lanes.
template <class Lane>
void split_row(const Lane* __restrict row, Index count, Lane* __restrict even, Lane* __restrict odd) {
    for (Index x = 0; x < count; ++x) {
        even[x] = row[2 * x];
        odd[x] = row[2 * x + 1];
    }
}

inline void mean_of_bytes(const Byte* a, const Byte* b, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Byte>((a[i] + b[i] + 1) >> 1);
}

// Doubles a coarse layer in size and adds it to a row of `fine`. The coarse row is the mean of `upper` and
// `lower`, which have `count` lanes. Its values go to the even columns, and the odd columns lie halfway
// between them. `spare` needs 2 * count + 1 lanes.
template <class Lane>
void merge_row(const Lane* fine, const Lane* upper, const Lane* lower, Index count, Lane* __restrict spare,
               Lane* __restrict out) {
    const auto bytes = [](const Lane* lanes) { return reinterpret_cast<const Byte*>(lanes); };
    const Index size = count * sizeof(Lane);
    Lane *even = spare, *odd = spare + count + 1;
    mean_of_bytes(bytes(upper), bytes(lower), size, reinterpret_cast<Byte*>(even));
    even[count] = even[count - 1];
    mean_of_bytes(bytes(even), bytes(even + 1), size, reinterpret_cast<Byte*>(odd));
    for (Index x = 0; x < count; ++x) {
        out[2 * x] = even[x];
        out[2 * x + 1] = odd[x];
    }
    Byte* sums = reinterpret_cast<Byte*>(out);
    for (Index i = 0; i < 2 * size; ++i) {
        const auto sum = static_cast<Byte>(sums[i] + bytes(fine)[i]);
        sums[i] = static_cast<Byte>(
            std::min<Byte>(std::max<Byte>(sum, middle_activation), middle_activation + greatest_activation) -
            middle_activation);
    }
}

} // namespace sketchdet
