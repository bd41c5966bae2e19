#include "inspect/relight.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/simd.h"
#include "base/workspace.h"

namespace sketchdet::inspect {
namespace {

struct Between {
    int first, second;
    float share; // Of the second.
};

// The two cells of a coarse axis between whose centres a pixel lies.
Between between(int pixel, int pixels, int cells) {
    const float stretch = static_cast<float>(cells) / static_cast<float>(pixels);
    const float place =
        std::clamp((static_cast<float>(pixel) + 0.5F) * stretch - 0.5F, 0.F, static_cast<float>(cells - 1));
    const int first = static_cast<int>(place);
    return {first, std::min(first + 1, cells - 1), place - static_cast<float>(first)};
}

// Each row of gains, with a value for every byte of a picture's row.
Buffer<float> widened(Grid<const float> gains, int width, int channels) {
    Buffer<float> rows(Index{gains.height} * width * channels);
    std::vector<Between> columns(width);
    for (int x = 0; x < width; ++x) columns[x] = between(x, width, gains.width / channels);
    float* out = rows.data();
    for (int y = 0; y < gains.height; ++y)
        for (const auto& [first, second, share] : columns) {
            const float *left = gains[y] + Index{first} * channels,
                        *right = gains[y] + Index{second} * channels;
            for (int k = 0; k < channels; ++k) *out++ = left[k] + share * (right[k] - left[k]);
        }
    return rows;
}

// `sums` has room for a pixel before and after, which repeat the outermost ones.
void sum_columns(const Byte* above, const Byte* row, const Byte* below, int width, int channels,
                 std::uint16_t* __restrict sums) {
    for (int x = 0; x < width; ++x) sums[x] = above[x] + 2 * row[x] + below[x];
    std::copy_n(sums, channels, sums - channels);
    std::copy_n(sums + width - channels, channels, sums + width);
}

struct GainRows {
    const float *upper, *lower;
    float share; // Of the lower.
};

void relight_row(const std::uint16_t* sums, int width, int channels, GainRows gains, float offset,
                 Byte* __restrict out) {
    for (int x = 0; x < width; ++x) {
        const auto sum = static_cast<std::uint16_t>(sums[x - channels] + 2 * sums[x] + sums[x + channels]);
        const float gain = gains.upper[x] + gains.share * (gains.lower[x] - gains.upper[x]);
        const float level = static_cast<float>(sum) * (1.F / 16) * gain + (0.5F - offset);
        out[x] = static_cast<Byte>(std::min(std::max(static_cast<int>(level), 0), 255));
    }
}

void restore_clipped(const Byte* row, const Byte* expected, int width, Byte* __restrict out) {
    for (int x = 0; x < width; ++x) {
        const Byte least = expected[x] & (row[x] >= clipped_level ? 255 : 0), level = out[x];
        out[x] = level > least ? level : least;
    }
}

} // namespace

void relight(Grid<const Byte> picture, int channels, Grid<const float> gains, float offset,
             Grid<const Byte> expected, Grid<Byte> out) {
    const int width = picture.width, last = picture.height - 1;
    const Buffer<float> wide = widened(gains, width / channels, channels);
    const Grid<const float> rows{wide.data(), gains.height, width};
    std::vector<std::uint16_t> columns(width + 2 * Index{channels});
    vectorised([&](auto) {
        std::uint16_t* sums = columns.data() + channels;
        for (int y = 0; y <= last; ++y) {
            const auto [upper, lower, share] = between(y, picture.height, gains.height);
            sum_columns(picture[std::max(y - 1, 0)], picture[y], picture[std::min(y + 1, last)], width,
                        channels, sums);
            relight_row(sums, width, channels, {rows[upper], rows[lower], share}, offset, out[y]);
            restore_clipped(picture[y], expected[y], width, out[y]);
        }
    });
}

} // namespace sketchdet::inspect
