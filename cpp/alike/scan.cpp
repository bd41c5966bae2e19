#include "alike/scan.h"

#include "base/parallel.h"

namespace sketchdet::alike {
namespace {

// The most positions in a tile. Its planes then stay in the second-level cache.
constexpr int tile_columns = 120, tile_rows = 64;
constexpr int running_sums = 8;
constexpr Index longest_run = Index{running_sums} * Avx512::lanes;

// Positions on a sweep's grid.
struct Tile {
    int sweep, left, top, columns, rows;
};

struct Tap {
    Index offset;
    float weight;
};

Box mapped(const Affine& map, const Box& box) {
    const std::array corners{map({box.x0, box.y0}), map({box.x1, box.y0}), map({box.x0, box.y1}),
                             map({box.x1, box.y1})};
    return bounds(corners);
}

Box grown(const Box& box, float margin) {
    return {box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin};
}

// An area's border may lie between two positions, so the grid goes one beyond it.
std::vector<Tile> tiles_of(std::span<const Sweep> sweeps) {
    std::vector<Tile> tiles;
    for (int k = 0; k < std::ssize(sweeps); ++k) {
        const auto& [frame, area] = sweeps[k];
        const Box span = mapped(frame.inverse(), area);
        const int left = floor_int(span.x0), top = floor_int(span.y0);
        const int columns = 1 - floor_int(-span.x1) - left, rows = 1 - floor_int(-span.y1) - top;
        const auto even_share = [](int count, int most) {
            return 1 + (count - 1) / (1 + (count - 1) / most);
        };
        const int width = even_share(columns, tile_columns), height = even_share(rows, tile_rows);
        for (int y = 0; y < rows; y += height)
            for (int x = 0; x < columns; x += width) {
                const Tile tile{k, left + x, top + y, std::min(width, columns - x),
                                std::min(height, rows - y)};
                const Box cells{static_cast<float>(tile.left), static_cast<float>(tile.top),
                                static_cast<float>(tile.left + tile.columns - 1),
                                static_cast<float>(tile.top + tile.rows - 1)};
                if (intersection(mapped(frame, grown(cells, 1)), area).area() > 0) tiles.push_back(tile);
            }
    }
    return tiles;
}

// out[i] is the weighted sum of values[i + offset]. It runs on to a multiple of `longest_run` at most.
template <int Lanes> void correlate(const float* values, std::span<const Tap> taps, Index count, float* out) {
    using Run = Vector<float, Lanes>;
    for (Index i = 0; i < count; i += Index{running_sums} * Lanes) {
        Run sums[running_sums] = {};
        for (const auto [offset, weight] : taps)
#pragma GCC unroll 8
            for (Index k = 0; k < running_sums; ++k) {
                Run run;
                std::memcpy(&run, values + i + offset + k * Lanes, sizeof run);
                sums[k] += run * weight;
            }
#pragma GCC unroll 8
        for (Index k = 0; k < running_sums; ++k) std::memcpy(out + i + k * Lanes, &sums[k], sizeof(Run));
    }
}

// A tile's cells, as a plane for each channel. Each plane is treated as one long row: the positions whose
// windows wrap round its side are computed too, and never read.
class Planes {
  public:
    Planes(const Probe& probe, const Tile& tile)
        : probe_(probe), tile_(tile), rows_(tile.rows + probe.rows + 1),
          stride_(tile.columns + probe.columns + 1), positions_((tile.rows + 2) * stride_),
          size_(rows_ * stride_ + probe.columns + longest_run), memory_(memory_for(size_)) {}

    template <int Lanes> void measure(const Maps& maps, const Affine& frame) {
        const Affine corner{1, 0, static_cast<float>(tile_.left - 1),
                            0, 1, static_cast<float>(tile_.top - 1)};
        read(maps, window_grid(frame * corner, probe_.rows, probe_.columns));
        float* __restrict best = plane(best_plane), * __restrict spare = plane(spare_plane);
        const Index length = Index{probe_.cells()} * channels;
        for (int k = 0; k < probe_.count(); ++k) {
            correlate<Lanes>(memory_, taps_of(probe_.filters.subspan(k * length, length), channels),
                             positions_, k == 0 ? best : spare);
            if (k > 0)
                for (Index i = 0; i < positions_; ++i) best[i] = std::max(best[i], spare[i]);
        }
        const std::vector<Tap> window = taps_of(probe_.weights, 1);
        float *energy = spare, *mean = plane(squares_plane);
        correlate<Lanes>(plane(squares_plane), window, positions_, energy);
        for (int k = 0; k < channels; ++k) {
            const float centring = probe_.centring[k];
            if (centring == 0) continue;
            correlate<Lanes>(plane(k), window, positions_, mean);
            for (Index i = 0; i < positions_; ++i) energy[i] -= centring * square(mean[i]);
        }
        const float least = probe_.least_energy;
        for (Index i = 0; i < positions_; ++i) best[i] /= std::sqrt(std::max(energy[i], 0.F) + least);
    }

    void find_peaks(const Sweep& sweep, float least, std::vector<Peak>& peaks) const {
        const Index stride = stride_;
        const Box reach = grown(sweep.area, sweep.frame.scale());
        float* __restrict highest = plane(spare_plane);
        for (int row = 0; row < tile_.rows; ++row) {
            const float* line = plane(best_plane) + (row + 1) * stride + 1;
            for (Index x = 0; x < tile_.columns; ++x) {
                const auto of_three = [&](Index i) {
                    return std::max(std::max(line[i - 1], line[i]), line[i + 1]);
                };
                highest[x] = std::max(std::max(of_three(x - stride), of_three(x + stride)),
                                      std::max(of_three(x), least));
            }
            for (int x = 0; x < tile_.columns; ++x) {
                const float* at = line + x;
                if (*at < highest[x] || *at == at[-1] || *at == at[-stride])
                    continue; // A plateau is no peak.
                const Point slope{(at[1] - at[-1]) / 2, (at[stride] - at[-stride]) / 2};
                const Point shift{slope.x / std::max(2 * *at - at[1] - at[-1], 1e-6F),
                                  slope.y / std::max(2 * *at - at[stride] - at[-stride], 1e-6F)};
                const Point place = sweep.frame(
                    Point{static_cast<float>(tile_.left + x), static_cast<float>(tile_.top + row)} + shift);
                if (!reach.contains(place)) continue;
                const Point inside{std::clamp(place.x, sweep.area.x0, sweep.area.x1),
                                   std::clamp(place.y, sweep.area.y0, sweep.area.y1)};
                peaks.push_back({static_cast<float>(tile_.sweep), inside, *at + dot(slope, shift) / 2});
            }
        }
    }

  private:
    static constexpr int squares_plane = channels, best_plane = channels + 1, spare_plane = channels + 2;

    static float* memory_for(Index size) {
        thread_local std::vector<float> memory;
        if (std::ssize(memory) < (spare_plane + 1) * size) memory.resize((spare_plane + 1) * size);
        return memory.data();
    }

    [[nodiscard]] float* plane(int number) const { return memory_ + number * size_; }

    void read(const Maps& maps, const Affine& grid) {
        float* planes = memory_;
        const Index size = size_, stride = stride_, count = rows_ * stride;
        maps.read(grid, rows_, static_cast<int>(stride), probe_.whitening,
                  [=](Index row, Index column, const Colours& colours, const Directions& gradients) {
                      float* cell = planes + row * stride + column;
#pragma GCC unroll 11
                      for (int k = 0; k < channels; ++k)
                          cell[k * size] = k < colour_channels ? colours[k] : gradients[k - colour_channels];
                  });
        float* __restrict squares = plane(squares_plane);
        std::fill_n(squares, count, 0.F);
        for (int k = 0; k < channels; ++k)
            for (Index i = 0; i < count; ++i) squares[i] += square(planes[k * size + i]);
    }

    // A weight of zero costs nothing, so neither does a window's corner or a grey photo's colour.
    [[nodiscard]] std::vector<Tap> taps_of(std::span<const float> weights, int planes) const {
        std::vector<Tap> taps;
        taps.reserve(weights.size());
        for (int k = 0; k < planes; ++k)
            for (Index row = 0; row < probe_.rows; ++row)
                for (Index column = 0; column < probe_.columns; ++column)
                    if (const float weight = weights[(row * probe_.columns + column) * planes + k];
                        weight != 0)
                        taps.push_back({k * size_ + row * stride_ + column, weight});
        return taps;
    }

    const Probe& probe_;
    Tile tile_;
    int rows_;
    Index stride_, positions_, size_;
    float* memory_;
};

} // namespace

std::vector<Peak> scan(const Maps& maps, const Probe& probe, std::span<const Sweep> sweeps, float least,
                       int threads) {
    const std::vector<Tile> tiles = tiles_of(sweeps);
    std::vector<std::vector<Peak>> found(tiles.size());
    parallel_for(static_cast<int>(tiles.size()), threads, [&](int k) {
        vectorised([&](auto target) {
            const Sweep& sweep = sweeps[tiles[k].sweep];
            Planes planes(probe, tiles[k]);
            planes.measure<decltype(target)::lanes>(maps, sweep.frame);
            planes.find_peaks(sweep, least, found[k]);
        });
    });
    std::vector<Peak> peaks;
    for (const std::vector<Peak>& of_tile : found) peaks.insert(peaks.end(), of_tile.begin(), of_tile.end());
    return peaks;
}

} // namespace sketchdet::alike
