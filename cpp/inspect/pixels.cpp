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

template <class Pick>
void pick_of_three(const Byte* a, const Byte* b, const Byte* c, int count, Pick pick, Byte* __restrict out) {
    for (int x = 0; x < count; ++x) out[x] = pick(a[x], pick(b[x], c[x]));
}

// The darkest or lightest level within a square around each pixel, for one row after the other. Along each
// axis it takes the extreme of three neighbours, and then that of three such triples.
class Extremes {
  public:
    Extremes(Grid<const Byte> picture, int channels, int radius)
        : picture_(picture), channels_(channels), gap_(radius - 1), margin_(radius * channels),
          triples_(Index{kept_rows} * picture.width), columns_(picture.width + 2 * Index{margin_}),
          across_(columns_.size()), row_(picture.width) {}

    template <class Pick> const Byte* around(int y, Pick pick) {
        const int width = picture_.width, last = picture_.height - 1;
        Byte *columns = columns_.data() + margin_, *across = across_.data();
        const auto neighbours = [&](int row, Byte* out) {
            pick_of_three(picture_[std::max(row - 1, 0)], picture_[row], picture_[std::min(row + 1, last)],
                          width, pick, out);
        };
        if (gap_ == 0) {
            neighbours(y, columns);
        } else {
            for (; next_row_ <= std::min(y + gap_, last); ++next_row_)
                neighbours(next_row_, triple(next_row_));
            pick_of_three(triple(std::max(y - gap_, 0)), triple(y), triple(std::min(y + gap_, last)), width,
                          pick, columns);
        }
        for (int x = 0; x < margin_; ++x) {
            columns[-1 - x] = columns[channels_ - 1 - x];
            columns[width + x] = columns[width + x - channels_];
        }
        const Index pixel = channels_, gap = gap_ * pixel;
        const Byte* first = columns_.data();
        pick_of_three(first, first + pixel, first + 2 * pixel, width + 2 * gap_ * channels_, pick, across);
        if (gap_ == 0) return across;
        pick_of_three(across, across + gap, across + 2 * gap, width, pick, row_.data());
        return row_.data();
    }

  private:
    static constexpr int kept_rows = 2 * most_slack_px - 1;

    Byte* triple(int row) { return triples_.data() + Index{row % kept_rows} * picture_.width; }

    Grid<const Byte> picture_;
    int channels_, gap_, margin_, next_row_ = 0;
    std::vector<Byte> triples_, columns_, across_, row_;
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
    const auto excess = [=](int x, Byte floor, Byte ceiling) {
        const Byte outside = lighter(above(floor, tested.high[x]), above(tested.low[x], ceiling));
        return above(outside, part_of(extremes.high[x] - extremes.low[x], shares.edge));
    };
    if (shares.reach == 256) {
        for (int x = 0; x < count; ++x) out[x] = excess(x, extremes.low[x], extremes.high[x]);
        return;
    }
    for (int x = 0; x < count; ++x) {
        const Byte low = allowed.low[x], high = allowed.high[x];
        out[x] = excess(x, low - part_of(low - extremes.low[x], shares.reach),
                        high + part_of(extremes.high[x] - high, shares.reach));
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
