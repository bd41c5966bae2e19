#include "pixels/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/parallel.h"
#include "base/simd.h"

namespace sketchdet {
namespace {

constexpr int weight_one = 256;
constexpr int band_rows = 24;
constexpr int tone_stride_px = 4;
constexpr int clipped_one_in = 1000;
constexpr int max_gain = 5;

int band_count(int rows) { return (rows + band_rows - 1) / band_rows; }

// For each output position, `count` weights that sum to weight_one, from source position first[i].
struct Taps {
    int count;
    std::vector<int> first;
    std::vector<std::uint16_t> weights;
};

Taps taps_along(int source, int size, double scale) {
    const double side = std::min<double>(std::max(1.0, 1 / scale), source);
    const int count = scale == 1 ? 1 : std::min(static_cast<int>(std::ceil(side)) + 1, source);
    Taps taps{count, {}, {}};
    for (int i = 0; i < size; ++i) {
        const double start = std::clamp((i + 0.5) / scale - side / 2, 0.0, source - side);
        const int first = std::min(static_cast<int>(start), source - count);
        taps.first.push_back(first);
        for (int k = 1, used = 0; k <= count; ++k) {
            const int covered =
                static_cast<int>(std::clamp((first + k - start) / side, 0.0, 1.0) * weight_one + 0.5);
            taps.weights.push_back(static_cast<std::uint16_t>(covered - used));
            used = covered;
        }
    }
    return taps;
}

// The bytes of a row as three interleaved channels, copied to `spare` only if they lie otherwise.
const Byte* packed_row(const PhotoView& photo, int y, Byte* __restrict spare) {
    const Byte* row = photo.data + y * photo.row_stride;
    const Index width = photo.width, pixel = photo.pixel_stride, channel = photo.channel_stride;
    if (pixel == 3 && channel == 1) return row;
    if (pixel == 1 && channel == 0) {
        for (Index x = 0; x < width; ++x) spare[3 * x] = spare[3 * x + 1] = spare[3 * x + 2] = row[x];
    } else {
        for (Index x = 0; x < width; ++x)
            for (Index c = 0; c < 3; ++c) spare[3 * x + c] = row[x * pixel + c * channel];
    }
    return spare;
}

void add_row(const Byte* __restrict row, std::uint16_t weight, Index count, std::uint16_t* __restrict sums) {
    for (Index i = 0; i < count; ++i) sums[i] = static_cast<std::uint16_t>(sums[i] + row[i] * weight);
}

void spread_row(const Byte* __restrict row, Index width, Byte* __restrict out) {
    using Block = Vector<Byte, 16>;
    Index x = 0;
    for (; 3 * x + 16 <= 3 * width; x += 4) {
        Block block;
        std::memcpy(&block, row + 3 * x, sizeof block);
        block = __builtin_shufflevector(block, block, 0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11);
        std::memcpy(out + 4 * x, &block, sizeof block);
    }
    for (; x < width; ++x) std::memcpy(out + 4 * x, row + 3 * x, 3);
}

// `sums` becomes whole grey levels; four lanes then filter a pixel's channels and one that is ignored.
void filter_row(std::vector<std::uint16_t>& sums, const Taps& taps, Pixel* out) {
    using Channels = Vector<std::uint16_t, 4>;
    for (auto& sum : sums)
        sum = static_cast<std::uint16_t>(static_cast<std::uint16_t>(sum + weight_one / 2) / weight_one);
    const std::uint16_t* weight = taps.weights.data();
    const std::uint16_t* levels = sums.data();
    const Index count = taps.count;
    for (const Index first : taps.first) {
        Channels total = Channels{} + weight_one / 2;
        for (Index k = 0; k < count; ++k) {
            Channels source;
            std::memcpy(&source, levels + 3 * (first + k), sizeof source);
            total += source * *weight++;
        }
        const auto pixel = __builtin_convertvector(total >> 8, Vector<Byte, 4>);
        std::memcpy(out++, &pixel, sizeof pixel);
    }
}

std::uint32_t word_at(const Byte* bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

void put_word(Byte* bytes, std::uint32_t word) { std::memcpy(bytes, &word, sizeof word); }

struct Tones {
    std::array<int, 256> histogram;
    std::int64_t third_over_first;
};

Tones sample_tones(Grid<Pixel> pixels, int band) {
    static_assert(band_rows % tone_stride_px == 0);
    Tones tones{};
    for (int y = band * band_rows; y < std::min(pixels.height, (band + 1) * band_rows); y += tone_stride_px)
        for (int x = y / tone_stride_px % tone_stride_px; x < pixels.width; x += tone_stride_px) {
            const Pixel pixel = pixels[y][x];
            for (int c = 0; c < 3; ++c) ++tones.histogram[pixel[c]];
            tones.third_over_first += pixel[2] - pixel[0];
        }
    return tones;
}

// `gain` is in sixteenths. `swap` is 16 to exchange the first and third channel, or else 0.
void stretch(Byte* bytes, Index pixels, std::int16_t middle, std::int16_t gain, unsigned swap) {
    for (Index i = 0; i < 4 * pixels; ++i) {
        const auto stretched =
            static_cast<std::int16_t>(static_cast<std::int16_t>((bytes[i] - middle) * gain) >> 4);
        bytes[i] =
            static_cast<Byte>(std::clamp<std::int16_t>(static_cast<std::int16_t>(stretched + 128), 0, 255));
    }
    for (Index i = 0; i < pixels; ++i) {
        const std::uint32_t word = word_at(bytes + 4 * i);
        put_word(bytes + 4 * i, (word & 0xFF00U) | (word & 0xFFU) << swap | (word & 0xFF0000U) >> swap);
    }
}

// Alternate channels of a pixel are summed side by side in one word.
std::uint32_t mean_of_four(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
    constexpr std::uint32_t even = 0xFF00FFU;
    const auto mean = [&](unsigned shift) {
        return ((a >> shift & even) + (b >> shift & even) + (c >> shift & even) + (d >> shift & even) +
                0x20002U) >>
                   2U &
               even;
    };
    return mean(0) | mean(8) << 8U;
}

void halve_rows(const Byte* __restrict upper, const Byte* __restrict lower, Index width,
                Byte* __restrict out) {
    const auto mean = [&](Index left, Index right) {
        return mean_of_four(word_at(upper + 4 * left), word_at(upper + 4 * right), word_at(lower + 4 * left),
                            word_at(lower + 4 * right));
    };
    for (Index x = 0; x < width / 2; ++x) put_word(out + 4 * x, mean(2 * x, 2 * x + 1));
    if (width % 2 != 0) put_word(out + 4 * (width / 2), mean(width - 1, width - 1));
}

} // namespace

void resample(const PhotoView& photo, double scale, Grid<Pixel> out, int threads) {
    const Taps down = taps_along(photo.height, out.height, scale),
               across = taps_along(photo.width, out.width, scale);
    const Index row_bytes = 3 * static_cast<Index>(photo.width);
    parallel_for(band_count(out.height), threads, [&](int band) {
        vectorised([&](auto) {
            std::vector<Byte> spare(row_bytes);
            std::vector<std::uint16_t> sums(row_bytes + 1);
            for (int y = band * band_rows; y < std::min(out.height, (band + 1) * band_rows); ++y) {
                if (scale == 1 && out.width == photo.width) {
                    spread_row(packed_row(photo, down.first[y], spare.data()), out.width, bytes_of(out[y]));
                    continue;
                }
                std::ranges::fill(sums, 0);
                for (int k = 0; k < down.count; ++k)
                    if (const auto weight = down.weights[y * down.count + k]; weight != 0)
                        add_row(packed_row(photo, down.first[y] + k, spare.data()), weight, row_bytes,
                                sums.data());
                filter_row(sums, across, out[y]);
            }
        });
    });
}

void normalise(Grid<Pixel> pixels, int threads) {
    std::vector<Tones> bands(band_count(pixels.height));
    parallel_for(band_count(pixels.height), threads,
                 [&](int band) { bands[band] = sample_tones(pixels, band); });
    std::array<int, 256> histogram{};
    std::int64_t third_over_first = 0;
    for (const Tones& band : bands) {
        for (int level = 0; level < 256; ++level) histogram[level] += band.histogram[level];
        third_over_first += band.third_over_first;
    }
    const int samples = std::reduce(histogram.begin(), histogram.end());
    int low = 0, high = 255;
    for (int below = histogram[0]; low < 255 && below <= samples / clipped_one_in;) below += histogram[++low];
    for (int above = histogram[255]; high > 0 && above <= samples / clipped_one_in;)
        above += histogram[--high];
    // What is rare may be a small object on a plain ground, so the range keeps most of the way to it.
    int darkest = 0, brightest = 255;
    while (histogram[darkest] == 0) ++darkest;
    while (histogram[brightest] == 0) --brightest;
    low = std::min(low, darkest + (brightest - darkest) / 3);
    high = std::max(high, brightest - (brightest - darkest) / 3);
    const auto gain = static_cast<std::int16_t>(std::min(255 * 16 / std::max(high - low, 1), max_gain * 16));
    const auto middle = static_cast<std::int16_t>((low + high + 1) / 2);
    const unsigned swap = third_over_first > 0 ? 16 : 0;
    parallel_for(band_count(pixels.height), threads, [&](int band) {
        const Index rows = std::min(band_rows, pixels.height - band * band_rows);
        vectorised([&](auto) {
            stretch(bytes_of(pixels[band * band_rows]), rows * pixels.width, middle, gain, swap);
        });
    });
}

void halve(Grid<const Pixel> pixels, Grid<Pixel> out, int threads) {
    parallel_for(band_count(pixels.height), threads, [&](int band) {
        vectorised([&](auto) {
            for (int y = band * band_rows; y < std::min(pixels.height, (band + 1) * band_rows); y += 2)
                halve_rows(bytes_of(pixels[y]), bytes_of(pixels[std::min(y + 1, pixels.height - 1)]),
                           pixels.width, bytes_of(out[y / 2]));
        });
    });
}

} // namespace sketchdet
