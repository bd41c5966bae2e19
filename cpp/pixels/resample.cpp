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

constexpr int weight_one = 256; // The weights of one output pixel sum to this.
constexpr int band_rows = 24;
constexpr int tone_stride_px = 4;    // The range of tones is estimated from pixels this far apart.
constexpr int clipped_one_in = 1000; // Stretching may clip one sample in so many, at each end of the range.
constexpr int max_gain = 5;          // The greatest factor by which the contrast is stretched.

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

std::uint32_t word_at(const Byte* bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

void put_word(Byte* bytes, std::uint32_t word) { std::memcpy(bytes, &word, sizeof word); }

// One for grey, and otherwise three.
Index channels_of(const PhotoView& photo) { return photo.channel_stride == 0 ? 1 : 3; }

// The bytes of a row with its channels interleaved, copied to `spare` only if they lie otherwise.
const Byte* packed_row(const PhotoView& photo, int y, Byte* __restrict spare) {
    const Byte* row = photo.data + y * photo.row_stride;
    const Index width = photo.width, pixel = photo.pixel_stride, channel = photo.channel_stride;
    if (pixel == channels_of(photo) && (channel == 0 || channel == 1)) return row;
    const auto copy = [&](Index channels, Index pixel_step, Index channel_step) {
        for (Index x = 0; x < width; ++x)
            for (Index c = 0; c < channels; ++c)
                spare[channels * x + c] = row[x * pixel_step + c * channel_step];
    };
    // The copy vectorises only with constant steps. So two common layouts get a case each: reversed channels,
    // and a dropped alpha channel.
    if (channel == 0)
        copy(1, pixel, 0);
    else if (pixel == 3 && channel == -1)
        copy(3, 3, -1);
    else if (pixel == 4 && channel == 1)
        copy(3, 4, 1);
    else
        copy(3, pixel, channel);
    return spare;
}

void spread_row(const Byte* __restrict row, Index width, Index channels, Byte* __restrict out) {
    if (channels == 1) {
        for (Index x = 0; x < width; ++x) put_word(out + 4 * x, row[x] * 0x10101U);
        return;
    }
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

// Adds two weighted rows to `sums`. The first pair starts them, and the last turns them into `out`.
template <bool First, bool Last>
void add_rows(const Byte* a, const Byte* b, std::array<std::uint16_t, 2> weights, Index count,
              std::uint16_t* __restrict sums, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i) {
        const auto sum = static_cast<std::uint16_t>((First ? weight_one / 2 : sums[i]) + a[i] * weights[0] +
                                                    b[i] * weights[1]);
        if constexpr (Last)
            out[i] = static_cast<Byte>(sum / weight_one);
        else
            sums[i] = sum;
    }
}

// Makes output rows a strip at a time: down, and then across. For that second filter the strip is stored
// column by column, so that each tap is a whole vector.
class StripFilter {
  public:
    static constexpr int rows = 8;

    StripFilter(const PhotoView& photo, const Taps& down, const Taps& across)
        : photo_(photo), down_(down), across_(across), row_bytes_(channels_of(photo) * photo.width),
          spare_(2 * row_bytes_), strip_(rows * row_bytes_ + sizeof(Pixel)), sums_(row_bytes_),
          columns_(photo.width), filtered_(across.first.size()) {}

    void write(int top, Grid<Pixel> out) {
        const int count = std::min(rows, out.height - top);
        for (int r = 0; r < count; ++r) filter_down(top + r, &strip_[r * row_bytes_]);
        gather_columns();
        filter_across();
        const Byte* filtered = filtered_.front().data();
        const Index width = out.width;
        for (int r = 0; r < count; ++r) {
            Byte* __restrict row = bytes_of(out[top + r]);
            for (Index x = 0; x < width; ++x)
                put_word(row + 4 * x, word_at(filtered + sizeof(Column) * x + 4 * r));
        }
    }

  private:
    using Column = std::array<Byte, rows * sizeof(Pixel)>;

    void filter_down(int y, Byte* out) {
        const std::uint16_t* weights = &down_.weights[y * down_.count];
        int count = down_.count;
        while (weights[count - 1] == 0) --count;
        for (int k = 0; k < count; k += 2) {
            const bool paired = k + 1 < count, last = k + 2 >= count;
            const Byte* a = packed_row(photo_, down_.first[y] + k, spare_.data());
            const Byte* b = paired ? packed_row(photo_, down_.first[y] + k + 1, &spare_[row_bytes_]) : a;
            const std::array pair{weights[k], paired ? weights[k + 1] : std::uint16_t{0}};
            if (k == 0 && last) add_rows<true, true>(a, b, pair, row_bytes_, sums_.data(), out);
            if (k == 0 && !last) add_rows<true, false>(a, b, pair, row_bytes_, sums_.data(), out);
            if (k > 0 && last) add_rows<false, true>(a, b, pair, row_bytes_, sums_.data(), out);
            if (k > 0 && !last) add_rows<false, false>(a, b, pair, row_bytes_, sums_.data(), out);
        }
    }

    void gather_columns() {
        const Byte* __restrict strip = strip_.data();
        const Index row_bytes = row_bytes_;
        const bool grey = channels_of(photo_) == 1;
        for (Column& column : columns_) {
#pragma GCC unroll 8
            for (Index r = 0; r < rows; ++r)
                put_word(&column[4 * r],
                         grey ? strip[r * row_bytes] * 0x10101U : word_at(strip + r * row_bytes));
            strip += grey ? 1 : 3;
        }
    }

    void filter_across() {
        // Even and odd bytes are summed apart, each in 16 bits.
        using Halves = Vector<std::uint16_t, 8>;
        constexpr std::size_t vectors = sizeof(Column) / sizeof(Halves);
        const std::uint16_t* weight = across_.weights.data();
        const Index count = across_.count;
        const Column* columns = columns_.data();
        Column* out = filtered_.data();
        for (const Index first : across_.first) {
            Halves even[vectors] = {}, odd[vectors] = {};
            for (Index k = 0; k < count; ++k, ++weight)
                for (std::size_t v = 0; v < vectors; ++v) {
                    Halves bytes;
                    std::memcpy(&bytes, &columns[first + k][v * sizeof bytes], sizeof bytes);
                    even[v] += (bytes & 255) * *weight;
                    odd[v] += (bytes >> 8) * *weight;
                }
            for (std::size_t v = 0; v < vectors; ++v) {
                const Halves bytes = (even[v] + weight_one / 2) >> 8 | ((odd[v] + weight_one / 2) & 0xFF00);
                std::memcpy(&(*out)[v * sizeof bytes], &bytes, sizeof bytes);
            }
            ++out;
        }
    }

    const PhotoView& photo_;
    const Taps &down_, &across_;
    Index row_bytes_;
    std::vector<Byte> spare_, strip_;
    std::vector<std::uint16_t> sums_;
    std::vector<Column> columns_, filtered_;
};

struct Tones {
    std::array<int, 256> histogram;
    std::int64_t third_over_first; // The sum of the third channel less that of the first.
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
    static_assert(band_rows % StripFilter::rows == 0);
    parallel_for(band_count(out.height), threads, [&](int band) {
        vectorised([&](auto) {
            const int top = band * band_rows, bottom = std::min(out.height, top + band_rows);
            if (scale == 1 && out.width == photo.width) {
                std::vector<Byte> spare(3 * Index{photo.width});
                for (int y = top; y < bottom; ++y)
                    spread_row(packed_row(photo, down.first[y], spare.data()), out.width, channels_of(photo),
                               bytes_of(out[y]));
                return;
            }
            StripFilter filter(photo, down, across);
            for (int y = top; y < bottom; y += StripFilter::rows) filter.write(y, out);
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
    // The rarest tones may belong to a small object on a plain ground. So clip no more than a third of the
    // full range at either end.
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
