// A photo's appearance at a few resolutions, from which a grid of cells can be read at any place, size and
// angle. Reading cells costs a sixteenth of what describing the photo again would.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "appearance/picture.h"
#include "base/geometry.h"
#include "base/simd.h"
#include "base/workspace.h"

namespace sketchdet::alike {

inline constexpr int colour_channels = appearance::colour_channels, directions = appearance::channels;
inline constexpr int channels = appearance::picture_channels;
using Channels = std::array<float, channels>;

using Colours = Vector<float, 4>; // The last is zero.
using Directions = Vector<float, directions>;
inline constexpr Index cell_floats = 4 + directions; // As a cell is stored: its colours, then its directions.

// The place of a channel in a stored cell.
constexpr Index slot_of(int channel) { return channel < colour_channels ? channel : channel + 1; }

// The photo is resized by `scale`, to this height and width, and then described.
struct Resolution {
    double scale;
    int height, width;
};

struct Map {
    float cell_px = 0; // In the photo's pixels.
    int rows = 0, columns = 0;
    Buffer<float> cells;
    Channels mean{}, variance{};
};

// What is read becomes (value - mean) * gain.
struct Whitening {
    Channels mean, gain;
};

class Maps {
  public:
    Maps(const PhotoView& photo, std::span<const Resolution> resolutions, int threads);

    [[nodiscard]] const std::vector<Map>& maps() const { return maps_; }

    // Calls take(row, column, colours, gradients) for each cell of a grid. `grid` leads from (column, row) to
    // the photo's pixels, and the directions are turned and mirrored with it. The map is the one whose cells
    // are nearest in size. Beyond the photo, its border goes on.
    template <class Take>
    void read(const Affine& grid, int rows, int columns, const Whitening& whitening, const Take& take) const;

  private:
    [[nodiscard]] const Map& nearest(float cell_px) const;

    std::vector<Map> maps_;
};

// Row j holds the shares of the photo's direction j in each direction of a grid.
using DirectionShares = std::array<std::array<float, directions>, directions>;
[[nodiscard]] DirectionShares direction_shares(const Affine& grid);

// The grid of a window whose middle cell is the origin of `place`.
inline Affine window_grid(const Affine& place, int rows, int columns) {
    return place * Affine{1, 0, static_cast<float>(1 - columns) / 2, 0, 1, static_cast<float>(1 - rows) / 2};
}

template <class Take>
void Maps::read(const Affine& grid, int rows, int columns, const Whitening& whitening,
                const Take& take) const {
    const Map& map = nearest(grid.scale());
    const Affine to_map = Affine{1 / map.cell_px, 0, -0.5F, 0, 1 / map.cell_px, -0.5F} * grid;
    const bool is_upright = grid.yx == 0 && grid.xx > 0 && grid.yy > 0;
    const DirectionShares shares = is_upright ? DirectionShares{} : direction_shares(grid);
    const auto split = [](const Channels& values, Colours& colours, Directions& gradients) {
        colours = Colours{values[0], values[1], values[2], 0};
        std::memcpy(&gradients, &values[colour_channels], sizeof gradients);
    };
    Colours colour_mean, colour_gain;
    Directions gradient_mean, gradient_gain;
    split(whitening.mean, colour_mean, gradient_mean);
    split(whitening.gain, colour_gain, gradient_gain);
    // A map has a spare row and column, so a cell's neighbours can always be read.
    const float* cells = map.cells.data();
    const Index stride = (map.columns + 1) * cell_floats;
    const auto last_x = static_cast<float>(map.columns - 1), last_y = static_cast<float>(map.rows - 1);
    for (int row = 0; row < rows; ++row) {
        const Point start = to_map({0, static_cast<float>(row)});
        for (int column = 0; column < columns; ++column) {
            const float x = std::min(std::max(start.x + to_map.xx * static_cast<float>(column), 0.F), last_x);
            const float y = std::min(std::max(start.y + to_map.yx * static_cast<float>(column), 0.F), last_y);
            const auto left = static_cast<int>(x), top = static_cast<int>(y);
            const float right_share = x - static_cast<float>(left), lower_share = y - static_cast<float>(top);
            const float* corner = cells + top * stride + left * cell_floats;
            const auto blend = [&](auto& result, const float* first) {
                std::remove_reference_t<decltype(result)> a, b, c, d;
                std::memcpy(&a, first, sizeof a);
                std::memcpy(&b, first + cell_floats, sizeof a);
                std::memcpy(&c, first + stride, sizeof a);
                std::memcpy(&d, first + stride + cell_floats, sizeof a);
                a += (b - a) * right_share;
                c += (d - c) * right_share;
                result = a + (c - a) * lower_share;
            };
            Colours colours;
            Directions gradients;
            blend(colours, corner);
            blend(gradients, corner + 4);
            if (!is_upright) {
                Directions turned{}, share;
                for (int j = 0; j < directions; ++j) {
                    std::memcpy(&share, shares[j].data(), sizeof share);
                    turned += share * gradients[j];
                }
                gradients = turned;
            }
            colours = (colours - colour_mean) * colour_gain;
            gradients = (gradients - gradient_mean) * gradient_gain;
            take(row, column, colours, gradients);
        }
    }
}

} // namespace sketchdet::alike
