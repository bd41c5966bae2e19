#include "base/parallel.h"
#include "base/simd.h"
#include "contours/contours.h"

namespace sketchdet {
namespace {

// How the network's head codes its outputs in bytes.
constexpr float logit_zero = 84, logit_gain = 12;
constexpr int normal_zero = 64;
constexpr int band_rows = 24;

// The logistic function, as 1 / (1 + (1 - x / 64)^64): this vectorises, and errs by under 0.01.
float probability(Byte code) {
    float odds = 1 - (static_cast<float>(code) - logit_zero) * (1 / (64 * logit_gain));
    for (int k = 0; k < 6; ++k) odds *= odds;
    return 1 / (1 + odds);
}

// The blended probability along row y. `spare` takes a row of the coarse map and its two ends repeated.
void blend_row(Grid<const Pixel> fine, Grid<const Pixel> coarse, int y, float coarse_share,
               float* __restrict spare, float* __restrict out) {
    const Pixel* near = coarse[y / 2];
    const Pixel* far = coarse[std::clamp(y / 2 + (y % 2 == 0 ? -1 : 1), 0, coarse.height - 1)];
    for (Index x = 0; x < coarse.width; ++x)
        spare[x + 1] = (0.75F * probability(near[x][0]) + 0.25F * probability(far[x][0])) * coarse_share;
    spare[0] = spare[1];
    spare[coarse.width + 1] = spare[coarse.width];
    for (Index x = 0; x < coarse.width; ++x) {
        out[2 * x] = 0.75F * spare[x + 1] + 0.25F * spare[x];
        out[2 * x + 1] = 0.75F * spare[x + 1] + 0.25F * spare[x + 2];
    }
    const Pixel* row = fine[y];
    for (Index x = 0; x < fine.width; ++x) out[x] += probability(row[x][0]) * (1 - coarse_share);
}

// Marks pixels that top both neighbours across the boundary: 1 if those are left and right, 2 if above and
// below.
void mark_crests(const float* __restrict level, Index stride, const Pixel* __restrict row, Index width,
                 float threshold, Byte* __restrict marks) {
    for (Index x = 0; x < width; ++x) {
        const float here = level[x];
        const int sideways = static_cast<int>(here > level[x - 1]) & static_cast<int>(here >= level[x + 1]);
        const int upright =
            static_cast<int>(here > level[x - stride]) & static_cast<int>(here >= level[x + stride]);
        marks[x] = static_cast<Byte>((row[x][1] >= normal_zero ? sideways : 2 * upright) *
                                     static_cast<int>(here > threshold));
    }
}

Edgel edgel_at(const float* level, Index step, Pixel coded, int x, int y) {
    const float before = level[-step], after = level[step];
    const float shift = 0.5F * (after - before) / ((*level - before) + (*level - after));
    const Point doubled{static_cast<float>(coded[1] - normal_zero),
                        static_cast<float>(coded[2] - normal_zero)};
    const float length = norm(doubled) + 1e-3F;
    const bool sideways = step == 1;
    const Point normal =
        unit(sideways ? Point{length + doubled.x, doubled.y} : Point{doubled.y, length - doubled.x});
    const Point at{static_cast<float>(x) + 0.5F + (sideways ? shift : 0),
                   static_cast<float>(y) + 0.5F + (sideways ? 0 : shift)};
    return {at, normal, std::min(*level + 0.25F * (after - before) * shift, 1.F),
            heading(doubled) * (0.5F / pi) + (doubled.y < 0 ? 1.F : 0.F)};
}

} // namespace

Crests thin(Grid<const Pixel> fine, Grid<const Pixel> coarse, const ContourOptions& options, int threads) {
    std::vector<Crests> bands((fine.height + band_rows - 1) / band_rows);
    parallel_for(static_cast<int>(bands.size()), threads, [&](int band) {
        vectorised([&](auto) {
            // The outermost pixels have no two sides, so the frame itself is never a boundary.
            const int top = std::max(band * band_rows, 1),
                      bottom = std::min((band + 1) * band_rows, fine.height - 1);
            const Index stride = fine.width + 1;
            Buffer<float> levels(stride * (band_rows + 2)), spare(coarse.width + 2);
            std::vector<Byte> marks(fine.width);
            std::vector<int> marked(fine.width);
            for (int y = top - 1; y <= bottom; ++y)
                blend_row(fine, coarse, y, options.coarse_share, spare.data(),
                          &levels[(y - top + 1) * stride]);
            for (int y = top; y < bottom; ++y) {
                const float* level = &levels[(y - top + 1) * stride];
                mark_crests(level + 1, stride, fine[y] + 1, fine.width - 2, options.low_threshold,
                            marks.data() + 1);
                int count = 0;
                for (int x = 1; x < fine.width - 1; ++x) {
                    marked[count] = x;
                    count += static_cast<int>(marks[x] != 0);
                }
                for (const int x : std::span(marked).first(count)) {
                    bands[band].edgels.push_back(
                        edgel_at(level + x, marks[x] == 1 ? 1 : stride, fine[y][x], x, y));
                    bands[band].pixel.push_back(y * fine.width + x);
                }
            }
        });
    });
    Crests all;
    for (const Crests& band : bands) {
        all.edgels.insert(all.edgels.end(), band.edgels.begin(), band.edgels.end());
        all.pixel.insert(all.pixel.end(), band.pixel.begin(), band.pixel.end());
    }
    return all;
}

} // namespace sketchdet
