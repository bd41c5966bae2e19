// Sums values over cells of four pixels, under a tent that is two cells wide. What lies outside the picture
// counts as nothing. These are for use inside a `vectorised` kernel.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "appearance/appearance.h"
#include "base/simd.h"

namespace sketchdet::appearance {

// Over the pixels from two before a cell to two after it.
inline constexpr std::array<float, 2 * std::size_t{cell_px}> tent{1, 3, 5, 7, 7, 5, 3, 1};
inline constexpr int overhang = cell_px / 2;

constexpr int cells_across(int pixels) { return (pixels + cell_px - 1) / cell_px; }

// A strip is the four rows of pixels between the middles of two rows of cells: strip n ends at the middle of
// row n, and so finishes row n - 1.
constexpr int top_of_strip(int strip) { return strip * cell_px - overhang; }

using Block = Vector<float, 8>;
inline constexpr Index block_px = 8;

// Rows in scratch memory are whole blocks, with zeros past the picture's width.
constexpr Index row_length(int width) { return (width + block_px - 1) / block_px * block_px; }

// The floats that `pool_strip` needs for its `line`. They start as zeros.
constexpr Index line_length(int width) { return row_length(width) + cell_px; }

inline void load(Block& block, const float* values) { std::memcpy(&block, values, sizeof block); }

// Takes one strip, of which read(block, i) gives the pixels from index i. `begun` holds the column sums of
// the strip above, and is left with this one's. The finished row of cells goes to `cells`, unless that is
// null.
template <class Read>
void pool_strip(const Read& read, int width, float* begun, float* __restrict line, float* __restrict cells) {
    const Index length = row_length(width);
    for (Index x = 0; x < length; x += block_px) {
        Block a, b, c, d, above;
        read(a, x);
        read(b, x + length);
        read(c, x + 2 * length);
        read(d, x + 3 * length);
        load(above, begun + x);
        const Block finished = above + tent[4] * a + tent[5] * b + tent[6] * c + tent[7] * d;
        const Block started = tent[0] * a + tent[1] * b + tent[2] * c + tent[3] * d;
        std::memcpy(line + x + overhang, &finished, sizeof finished);
        std::memcpy(begun + x, &started, sizeof started);
    }
    if (cells == nullptr) return;
    const Index columns = cells_across(width);
    for (Index column = 0; column < columns; ++column) {
        const auto term = [&](int tap) { return tent[tap] * line[column * cell_px + tap]; };
        cells[column] =
            ((term(0) + term(4)) + (term(2) + term(6))) + ((term(1) + term(5)) + (term(3) + term(7)));
    }
}

// The floats that `pool_gradients` needs for its `scratch`.
constexpr Index gradient_scratch(int width) {
    return Index{4 * cell_px + channels} * row_length(width) + line_length(width);
}

// Fills the rows of cells from `first` to before `end`, in each of the `channels` planes that start at
// `cells`. `row_of(y)` gives a row of tones. Gradients are central differences, with none across the border.
template <class Rows>
void pool_gradients(const Rows& row_of, int height, int width, int first, int end, float* scratch,
                    float* cells) {
    constexpr float diagonal = std::numbers::sqrt2_v<float> / 2;
    constexpr std::array<float, channels> cosines{1, diagonal, 0, -diagonal, -1, -diagonal, 0, diagonal};
    const Index length = row_length(width), size = cell_px * length, columns = cells_across(width);
    float* __restrict dx = scratch, * __restrict dy = dx + size;
    float* __restrict floor = dy + size, * __restrict gain = floor + size;
    float *begun = gain + size, *line = begun + channels * length;
    std::fill_n(scratch, gradient_scratch(width), 0.F);
    for (int strip = first; strip <= end; ++strip) {
        for (int row = 0; row < cell_px; ++row) {
            const int y = top_of_strip(strip) + row;
            float* __restrict across = dx + row * length, * __restrict down = dy + row * length;
            if (y >= 0 && y < height) {
                const float* tones = row_of(y);
                for (Index x = 1; x + 1 < width; ++x) across[x] = tones[x + 1] - tones[x - 1];
                across[0] = across[width - 1] = 0;
            } else {
                std::fill_n(across, width, 0.F);
            }
            if (y > 0 && y + 1 < height) {
                const float *above = row_of(y - 1), *below = row_of(y + 1);
                for (Index x = 0; x < width; ++x) down[x] = below[x] - above[x];
            } else {
                std::fill_n(down, width, 0.F);
            }
        }
        for (Index i = 0; i < size; ++i) {
            const float slope = std::sqrt(dx[i] * dx[i] + dy[i] * dy[i]);
            floor[i] = diagonal * slope; // A direction's share falls to nothing at its neighbours.
            gain[i] = 1 / std::sqrt(slope + 1);
        }
        for (int k = 0; k < channels; ++k) {
            const float cosine = cosines[k], sine = cosines[(k + 3 * channels / 4) % channels];
            const auto strength = [=](Block& block, Index i) {
                Block across, down, least, factor;
                load(across, dx + i);
                load(down, dy + i);
                load(least, floor + i);
                load(factor, gain + i);
                block = cosine * across + sine * down - least;
                block = (block > 0 ? block : Block{}) * factor;
            };
            const Index finished = Index{k} * cells_across(height) + strip - 1;
            pool_strip(strength, width, begun + k * length, line,
                       strip > first ? cells + finished * columns : nullptr);
        }
    }
}

} // namespace sketchdet::appearance
