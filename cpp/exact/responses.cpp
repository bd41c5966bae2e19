#include "exact/responses.h"

#include <cmath>

#include "base/parallel.h"
#include "base/simd.h"
#include "exact/gradient.h"

namespace sketchdet::exact {
namespace {

constexpr int band_rows = 16;

// Compresses a gradient into a byte by its square root, so that a faint line still shows beside a strong one.
Byte compressed(float gradient) { return static_cast<Byte>(static_cast<int>(std::sqrt(gradient * 40))); }

// Makes the responses of one band, a row of cells at a time.
class Pooling {
  public:
    Pooling(const Planes& level, int cell_px, Responses& out, const ResponseOptions& options)
        : level(level), cell_px(cell_px), out(out), options(options), gradients(level.width),
          padded(Index{out.width} * cell_px + 2), direction(level.width), strength(level.width),
          columns(padded * out.planes), cells(Index{out.width} * out.planes), spread(cells.size()),
          strongest(out.width), total(out.width), gain(out.width), discount(out.width) {}

    void fill_row(int y) {
        std::ranges::fill(columns, 0);
        for (int k = 0; k < cell_px; ++k) add_pixels((out.top + y) * cell_px + k);
        for (int plane = 0; plane < out.planes; ++plane) {
            if (cell_px == 1)
                pool<1>(plane);
            else if (cell_px == 2)
                pool<2>(plane);
            else
                pool<3>(plane);
        }
        grade(y);
    }

  private:
    // Keeps the strongest gradient of each column and direction.
    void add_pixels(int row) {
        if (row >= level.height) return;
        gradients.read(level, row, 0);
        const int width = level.width, mask = out.planes - 1;
        const auto noise = static_cast<std::int16_t>(options.noise_slope * sobel_gain);
        const std::int16_t *gx = gradients.x.data(), *gy = gradients.y.data(),
                           *norm = gradients.length.data();
        Byte* __restrict bins = direction.data();
        Byte* __restrict values = strength.data();
        for (int x = 0; x < width; ++x) bins[x] = direction_of(gx[x], gy[x]) & mask;
        for (int x = 0; x < width; ++x)
            values[x] = compressed(static_cast<float>(std::max(norm[x] - noise, 0)));
        for (int plane = 0; plane < out.planes; ++plane) {
            Byte* __restrict most = &columns[plane * padded];
            const auto bin = static_cast<Byte>(plane);
            for (int x = 0; x < width; ++x)
                most[x] = std::max(most[x], static_cast<Byte>(values[x] & -int{bins[x] == bin}));
        }
    }

    template <int CellPx> void pool(int plane) {
        const Byte* __restrict in = &columns[plane * padded];
        Byte* __restrict cell = &cells[Index{plane} * out.width];
        for (int x = 0, width = out.width; x < width; ++x)
            cell[x] =
                std::max(std::max(in[CellPx * x], in[CellPx * x + CellPx / 2]), in[CellPx * x + CellPx - 1]);
    }

    void grade(int y) {
        using Sum = std::uint16_t;
        const int width = out.width, planes = out.planes;
        const auto share = static_cast<Sum>(options.neighbour_share * 256);
        const Byte clear = compressed((options.clear_slope - options.noise_slope) * sobel_gain);
        std::ranges::fill(strongest, 0);
        std::ranges::fill(total, 0);
        Byte* __restrict most = strongest.data();
        Sum* __restrict sum = total.data();
        for (int plane = 0; plane < planes; ++plane) {
            const auto at = [&](int k) { return &cells[Index{(plane + k) & (planes - 1)} * width]; };
            const Byte *before = at(planes - 1), *here = at(0), *after = at(1);
            Byte* __restrict wide = &spread[Index{plane} * width];
            for (int x = 0; x < width; ++x)
                wide[x] = std::max(
                    here[x], static_cast<Byte>(static_cast<Sum>(std::max(before[x], after[x]) * share) >> 8));
            for (int x = 0; x < width; ++x) most[x] = std::max(most[x], here[x]);
            for (int x = 0; x < width; ++x) sum[x] += wide[x];
        }
        // `lone` is what the discount leaves of a lone edge, and the gain makes up for it. Such an edge fills
        // three directions of eight. So do the two edges of a line, which fill six of sixteen.
        const float mean_share = options.texture_discount / static_cast<float>(planes);
        const float lone = 1 - options.texture_discount * (1 + 2 * options.neighbour_share) / 8;
        Sum* __restrict gains = gain.data();
        Byte* __restrict discounts = discount.data();
        for (int x = 0; x < width; ++x) {
            const int scale = std::max(most[x], clear);
            gains[x] = static_cast<int>(Responses::full * 256 / lone / static_cast<float>(scale));
            discounts[x] = static_cast<int>(static_cast<float>(sum[x]) * mean_share);
        }
        for (int plane = 0; plane < planes; ++plane) {
            const Byte* wide = &spread[Index{plane} * width];
            Byte* __restrict response = &out.bytes[out.index(0, y, plane)];
            for (int x = 0; x < width; ++x) {
                const Byte above = std::max(wide[x], discounts[x]) - discounts[x];
                response[x] = std::min(static_cast<Sum>(static_cast<Sum>(above * gains[x] + 128) >> 8),
                                       Sum{Responses::full});
            }
        }
        if (y < 0 || y >= out.height) return;
        for (int b = 0; b < out.blocks(); ++b) {
            Byte peak = 0;
            for (int x = b * Responses::block; x < std::min((b + 1) * Responses::block, width); ++x)
                peak = std::max(peak, most[x]);
            out.occupied[Index{y} * out.blocks() + b] = 2 * peak >= clear ? 1 : 0;
        }
    }

    const Planes& level;
    int cell_px;
    Responses& out;
    const ResponseOptions& options;
    GradientRow gradients;
    Index padded;
    std::vector<Byte> direction, strength, columns, cells, spread, strongest;
    std::vector<std::uint16_t> total, gain;
    std::vector<Byte> discount;
};

} // namespace

Responses::Responses(const Planes& level, int cell_px, bool polar, int margin, int top, int height,
                     const ResponseOptions& options, int threads)
    : top(top), height(height), width((level.width + cell_px - 1) / cell_px),
      planes(polar ? directions : directions / 2), margin(margin), stride(blocks() * block + 2 * margin),
      bytes((height + 2 * Index{margin}) * planes * stride), occupied(Index{height} * blocks()) {
    const int first = -std::min(margin, top),
              end = std::min(height + margin, (level.height + cell_px - 1) / cell_px - top);
    parallel_for((end - first + band_rows - 1) / band_rows, threads, [&](int band) {
        Pooling pooling(level, cell_px, *this, options);
        vectorised([&](auto) {
            for (int y = first + band * band_rows; y < std::min(first + (band + 1) * band_rows, end); ++y)
                pooling.fill_row(y);
        });
    });
}

} // namespace sketchdet::exact
