#include "inspect/pixels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/simd.h"

namespace sketchdet::inspect {
namespace {

constexpr auto darker = [](Byte a, Byte b) -> Byte { return a < b ? a : b; };
constexpr auto lighter = [](Byte a, Byte b) -> Byte { return a > b ? a : b; };

Byte above(Byte a, Byte b) { return lighter(a, b) - b; }

// `share` is in 256ths.
Byte part_of(Byte level, std::uint16_t share) { return static_cast<std::uint16_t>(level * share) >> 8; }

// `out` may be `centre`.
template <class Pick>
void pick_of_three(const Byte* centre, const Byte* a, const Byte* b, int count, Pick pick, Byte* out) {
    for (int x = 0; x < count; ++x) out[x] = pick(centre[x], pick(a[x], b[x]));
}

// The darkest or lightest level within a square around each pixel of one row at a time.
class Extremes {
  public:
    Extremes(Grid<const Byte> picture, int channels, int radius)
        : picture_(picture), channels_(channels), radius_(radius),
          columns_(picture.width + 2 * Index{radius} * channels), row_(picture.width) {}

    template <class Pick> const Byte* around(int y, Pick pick) {
        const int width = picture_.width, channels = channels_;
        Byte *columns = columns_.data() + Index{radius_} * channels, *row = row_.data();
        for (int k = 1; k <= radius_; ++k)
            pick_of_three(k == 1 ? picture_[y] : columns, picture_[std::max(y - k, 0)],
                          picture_[std::min(y + k, picture_.height - 1)], width, pick, columns);
        for (int x = 0; x < radius_ * channels; ++x) {
            columns[-1 - x] = columns[channels - 1 - x];
            columns[width + x] = columns[width + x - channels];
        }
        for (Index k = 1; k <= radius_; ++k)
            pick_of_three(k == 1 ? columns : row, columns - k * channels, columns + k * channels, width, pick,
                          row);
        return row;
    }

  private:
    Grid<const Byte> picture_;
    int channels_, radius_;
    std::vector<Byte> columns_, row_;
};

// A range of levels for each byte of a row.
struct Ranges {
    const Byte *low, *high;
};

// In 256ths.
struct Shares {
    std::uint16_t reach; // A slack between whole pixels goes only this part of the way to the extremes.
    std::uint16_t edge;
};

// How far `tested` lies outside `allowed`, once that is widened towards its `extremes`.
void excess_of(Ranges tested, Ranges allowed, Ranges extremes, Shares shares, int count,
               Byte* __restrict out) {
    for (int x = 0; x < count; ++x) {
        const Byte low = allowed.low[x], high = allowed.high[x], least = extremes.low[x],
                   most = extremes.high[x];
        const Byte floor = low - part_of(low - least, shares.reach);
        const Byte ceiling = high + part_of(most - high, shares.reach);
        const Byte outside = lighter(above(floor, tested.high[x]), above(tested.low[x], ceiling));
        out[x] = above(outside, part_of(most - least, shares.edge));
    }
}

void take_lighter(const Byte* levels, int count, Byte* __restrict out) {
    for (int x = 0; x < count; ++x) out[x] = lighter(out[x], levels[x]);
}

void clear_uncounted(const Byte* counts, int pixels, int channels, Byte* excess) {
    const Byte* end = counts + pixels;
    for (const Byte* at = counts; at != end;) {
        const auto* first = static_cast<const Byte*>(std::memchr(at, 0, end - at));
        if (first == nullptr) return;
        at = std::find_if(first, end, [](Byte flag) { return flag != 0; });
        std::fill(excess + (first - counts) * channels, excess + (at - counts) * channels, 0);
    }
}

template <int Channels> void block_peaks(const Byte* columns, int blocks, Byte* __restrict peaks) {
    for (Index block = 0; block < blocks; ++block) {
        Byte peak = 0;
        for (int k = 0; k < block_px * Channels; ++k)
            peak = lighter(peak, columns[block * block_px * Channels + k]);
        peaks[block] = peak;
    }
}

} // namespace

void compare_pixels(const Levels& levels, Grid<const Byte> counts, const PixelOptions& options,
                    Grid<Byte> excess, Grid<Byte> peaks) {
    const int width = excess.width, channels = levels.channels;
    const int radius = std::max(static_cast<int>(std::ceil(options.slack_px)), 1);
    const Shares shares{static_cast<std::uint16_t>(256 * options.slack_px / static_cast<float>(radius)),
                        static_cast<std::uint16_t>(256 * options.edge_share)};
    Extremes lows(levels.low, channels, radius), highs(levels.high, channels, radius);
    Extremes darks(levels.seen, channels, radius), lights(levels.seen, channels, radius);
    std::vector<Byte> vanished(width), columns(Index{peaks.width} * block_px * channels);
    vectorised([&](auto) {
        for (int y = 0; y < excess.height; ++y) {
            const Ranges seen{levels.seen[y], levels.seen[y]}, good{levels.low[y], levels.high[y]};
            excess_of(seen, good, {lows.around(y, darker), highs.around(y, lighter)}, shares, width,
                      excess[y]);
            excess_of(good, seen, {darks.around(y, darker), lights.around(y, lighter)}, shares, width,
                      vanished.data());
            take_lighter(vanished.data(), width, excess[y]);
            clear_uncounted(counts[y], counts.width, channels, excess[y]);
            take_lighter(excess[y], width, columns.data());
            if (y % block_px != block_px - 1 && y != excess.height - 1) continue;
            if (channels == 1)
                block_peaks<1>(columns.data(), peaks.width, peaks[y / block_px]);
            else
                block_peaks<3>(columns.data(), peaks.width, peaks[y / block_px]);
            std::ranges::fill(columns, 0);
        }
    });
}

} // namespace sketchdet::inspect
