#include "alike/maps.h"

#include "appearance/pooling.h"
#include "base/sum.h"
#include "pixels/resample.h"

namespace sketchdet::alike {
namespace {

// From planes to cells, with each channel's mean and variance.
void store(const float* planes, Map& map) {
    const Index columns = map.columns, plane = map.rows * columns;
    for (int channel = 0; channel < channels; ++channel) {
        // Sums are taken from the first value, so that a plain picture loses nothing to rounding.
        const float first = planes[channel * plane];
        double sum = 0, squares = 0;
        for (Index row = 0; row < map.rows; ++row) {
            const float* values = planes + channel * plane + row * columns;
            sum += sum_of(map.columns, [&](int x) { return values[x] - first; });
            squares += sum_of(map.columns, [&](int x) { return square(values[x] - first); });
        }
        const double shift = sum / static_cast<double>(plane);
        map.mean[channel] = first + static_cast<float>(shift);
        map.variance[channel] =
            static_cast<float>(std::max(squares / static_cast<double>(plane) - shift * shift, 0.0));
    }
    for (Index row = 0; row < map.rows; ++row) {
        float* cells = &map.cells[row * (columns + 1) * cell_floats];
        for (Index column = 0; column < columns; ++column)
#pragma GCC unroll 11
            for (int channel = 0; channel < channels; ++channel)
                cells[column * cell_floats + slot_of(channel)] =
                    planes[channel * plane + row * columns + column];
    }
}

Map describe(const PhotoView& photo, const Resolution& resolution, int threads) {
    const auto [scale, height, width] = resolution;
    Map map;
    map.cell_px = static_cast<float>(appearance::cell_px / scale);
    map.rows = appearance::cells_across(height);
    map.columns = appearance::cells_across(width);
    Buffer<float> planes(Index{channels} * map.rows * map.columns);
    {
        Buffer<Pixel> pixels(Index{height} * width);
        resample(photo, scale, {pixels.data(), height, width}, threads);
        appearance::describe_picture({pixels.data(), height, width}, planes.data(), threads);
    }
    map.cells.resize((map.rows + 1) * cell_floats * (map.columns + 1));
    vectorised([&](auto) { store(planes.data(), map); });
    return map;
}

} // namespace

Maps::Maps(const PhotoView& photo, std::span<const Resolution> resolutions, int threads) {
    for (const Resolution& resolution : resolutions) maps_.push_back(describe(photo, resolution, threads));
}

const Map& Maps::nearest(float cell_px) const {
    return *std::ranges::min_element(
        maps_, {}, [&](const Map& map) { return std::max(map.cell_px / cell_px, cell_px / map.cell_px); });
}

DirectionShares direction_shares(const Affine& grid) {
    const float turn = std::atan2(grid.yx, grid.xx) * (directions / (2 * pi));
    const int sense = grid.determinant() < 0 ? -1 : 1, before = floor_int(turn);
    const float beyond = turn - static_cast<float>(before);
    DirectionShares shares{};
    for (int k = 0; k < directions; ++k) {
        const int j = before + sense * k + 2 * directions;
        shares[j % directions][k] = 1 - beyond;
        shares[(j + 1) % directions][k] = beyond;
    }
    return shares;
}

} // namespace sketchdet::alike
