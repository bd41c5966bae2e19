#include <bit>
#include <cstring>
#include <utility>

#include "base/parallel.h"
#include "base/simd.h"
#include "contours/contours.h"

namespace sketchdet {
namespace {

// How the network codes its outputs in bytes.
constexpr float logit_zero = 84; // The byte for log odds of 0.
constexpr float logit_gain = 12; // Levels per unit of log odds.
constexpr int normal_zero = 64;  // The byte for a cosine or sine of 0.
constexpr int band_rows = 24;

// A pixel of the network's output as one word, which vectorises where an array of bytes does not.
using Coded = std::uint32_t;
Coded coded_at(const Pixel* row, Index x) {
    Coded coded = 0;
    std::memcpy(&coded, bytes_of(row) + 4 * x, sizeof coded);
    return coded;
}
int channel(Coded pixel, int which) { return static_cast<int>(pixel >> 8 * which & 255); }

// The logistic function, as 1 / (1 + (1 - x / 64)^64): this vectorises, and errs by under 0.01.
float probability(Coded pixel) {
    float odds = 1 - (static_cast<float>(channel(pixel, 0)) - logit_zero) * (1 / (64 * logit_gain));
    for (int k = 0; k < 6; ++k) odds *= odds;
    return 1 / (1 + odds);
}

// A row of the coarse map's probabilities, with its two ends repeated.
void coarse_row(const Pixel* __restrict row, Index width, float* __restrict out) {
    for (Index x = 0; x < width; ++x) out[x + 1] = probability(coded_at(row, x));
    out[0] = out[1];
    out[width + 1] = out[width];
}

// The blended probability along a row of the fine map, from the two nearest of the coarse one.
void blend_row(const Pixel* __restrict row, Index width, const float* __restrict near,
               const float* __restrict far, float coarse_share, float* __restrict out) {
    const auto between = [&](Index x) { return (0.75F * near[x] + 0.25F * far[x]) * coarse_share; };
    for (Index x = 0; x < (width + 1) / 2; ++x) {
        out[2 * x] = 0.75F * between(x + 1) + 0.25F * between(x);
        out[2 * x + 1] = 0.75F * between(x + 1) + 0.25F * between(x + 2);
    }
    for (Index x = 0; x < width; ++x) out[x] += probability(coded_at(row, x)) * (1 - coarse_share);
}

// Whether the boundary's normal is nearer to the x axis.
bool is_sideways(Coded pixel) { return channel(pixel, 1) >= normal_zero; }

// Marks the pixels whose probability is higher than that of both neighbours across the boundary.
void mark_crests(const float* __restrict level, Index stride, const Pixel* __restrict row, Index width,
                 float threshold, Byte* __restrict marks) {
    for (Index x = 0; x < width; ++x) {
        const float here = level[x];
        const int across = static_cast<int>(here > level[x - 1]) & static_cast<int>(here >= level[x + 1]);
        const int down =
            static_cast<int>(here > level[x - stride]) & static_cast<int>(here >= level[x + stride]);
        const int sideways = static_cast<int>(is_sideways(coded_at(row, x)));
        marks[x] = static_cast<Byte>(((across & sideways) | (down & ~sideways)) &
                                     static_cast<int>(here > threshold));
    }
}

// Packs 64 marks, which are bytes of 0 or 1, into the bits of a word.
constexpr int word_marks = 64;
std::uint64_t as_bits(const Byte* marks) {
    constexpr std::uint64_t gather_into_top_byte = 0x0102040810204080;
    std::uint64_t bits = 0;
    for (int k = 0; k < word_marks; k += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, marks + k, sizeof eight);
        bits |= eight * gather_into_top_byte >> 56 << k;
    }
    return bits;
}

// Collects crest pixels, so that their edgels can be computed in vectors.
class CrestBatch {
  public:
    void add(const float* level, Index stride, Coded coded, int x, int y) {
        const Index step = 1 + (stride - 1) * static_cast<int>(!is_sideways(coded));
        before_[count_] = level[-step];
        here_[count_] = *level;
        after_[count_] = level[step];
        coded_[count_] = coded;
        x_[count_] = x;
        y_[count_++] = y;
    }
    [[nodiscard]] bool has_room_for(int more) const { return count_ + more <= capacity; }

    void move_to(Crests& crests, int width) {
        const int count = std::exchange(count_, 0);
        std::array<float, capacity> at_x, at_y, normal_x, normal_y, strength, angle;
        for (int i = 0; i < count; ++i) {
            const float before = before_[i], here = here_[i], after = after_[i];
            const float shift = 0.5F * (after - before) / ((here - before) + (here - after));
            const Point doubled{static_cast<float>(channel(coded_[i], 1) - normal_zero),
                                static_cast<float>(channel(coded_[i], 2) - normal_zero)};
            const float length = norm(doubled) + 1e-3F;
            const bool sideways = is_sideways(coded_[i]);
            const Point normal =
                unit({sideways ? length + doubled.x : doubled.y, sideways ? doubled.y : length - doubled.x});
            at_x[i] = static_cast<float>(x_[i]) + 0.5F + (sideways ? shift : 0);
            at_y[i] = static_cast<float>(y_[i]) + 0.5F + (sideways ? 0 : shift);
            normal_x[i] = normal.x;
            normal_y[i] = normal.y;
            strength[i] = std::min(here + 0.25F * (after - before) * shift, 1.F);
            angle[i] = heading(doubled) * (0.5F / pi) + (doubled.y < 0 ? 1.F : 0.F);
        }
        const std::size_t first = crests.edgels.size();
        crests.edgels.resize(first + count);
        crests.pixel.resize(first + count);
        for (int i = 0; i < count; ++i) {
            crests.edgels[first + i] = {
                {at_x[i], at_y[i]}, {normal_x[i], normal_y[i]}, strength[i], angle[i]};
            crests.pixel[first + i] = y_[i] * width + x_[i];
        }
    }

  private:
    static constexpr int capacity = 512;
    std::array<float, capacity> before_, here_, after_;
    std::array<Coded, capacity> coded_;
    std::array<int, capacity> x_, y_;
    int count_ = 0;
};

// The blended probabilities of rows `first` to `last`, which lie `stride` apart.
Buffer<float> blend(Grid<const Pixel> fine, Grid<const Pixel> coarse, int first, int last, Index stride,
                    float coarse_share) {
    const int top = first / 2 - 1, bottom = last / 2 + 1;
    const Index pitch = coarse.width + 2;
    Buffer<float> levels(stride * (last - first + 1)), halves(pitch * (bottom - top + 1));
    for (int y = top; y <= bottom; ++y)
        coarse_row(coarse[std::clamp(y, 0, coarse.height - 1)], coarse.width, &halves[(y - top) * pitch]);
    for (int y = first; y <= last; ++y) {
        const float* near = &halves[(y / 2 - top) * pitch];
        blend_row(fine[y], fine.width, near, near + (y % 2 == 0 ? -pitch : pitch), coarse_share,
                  &levels[(y - first) * stride]);
    }
    return levels;
}

Crests thin_rows(Grid<const Pixel> fine, Grid<const Pixel> coarse, int top, int bottom,
                 const ContourOptions& options) {
    const Index stride = fine.width + 1;
    const Buffer<float> levels = blend(fine, coarse, top - 1, bottom, stride, options.coarse_share);
    std::vector<Byte> marks(fine.width + word_marks);
    Crests crests;
    CrestBatch batch;
    for (int y = top; y < bottom; ++y) {
        const float* level = &levels[(y - top + 1) * stride];
        mark_crests(level + 1, stride, fine[y] + 1, fine.width - 2, options.low_threshold, &marks[1]);
        for (int left = 0; left < fine.width; left += word_marks) {
            if (!batch.has_room_for(word_marks)) batch.move_to(crests, fine.width);
            for (std::uint64_t bits = as_bits(&marks[left]); bits != 0; bits &= bits - 1) {
                const int x = left + std::countr_zero(bits);
                batch.add(level + x, stride, coded_at(fine[y], x), x, y);
            }
        }
    }
    batch.move_to(crests, fine.width);
    return crests;
}

} // namespace

Crests thin(Grid<const Pixel> fine, Grid<const Pixel> coarse, const ContourOptions& options, int threads) {
    std::vector<Crests> bands((fine.height + band_rows - 1) / band_rows);
    parallel_for(static_cast<int>(bands.size()), threads, [&](int band) {
        // The outermost pixels have no two sides, so the frame itself is never a boundary.
        const int top = std::max(band * band_rows, 1),
                  bottom = std::min((band + 1) * band_rows, fine.height - 1);
        bands[band] = vectorised([&](auto) { return thin_rows(fine, coarse, top, bottom, options); });
    });
    std::size_t count = 0;
    for (const Crests& band : bands) count += band.pixel.size();
    Crests all;
    all.edgels.reserve(count);
    all.pixel.reserve(count);
    for (const Crests& band : bands) {
        all.edgels.insert(all.edgels.end(), band.edgels.begin(), band.edgels.end());
        all.pixel.insert(all.pixel.end(), band.pixel.begin(), band.pixel.end());
    }
    return all;
}

} // namespace sketchdet
