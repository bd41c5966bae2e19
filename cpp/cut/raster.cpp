#include "cut/raster.h"

#include <cstring>
#include <tuple>
#include <utility>

#include "base/simd.h"
#include "base/workspace.h"

namespace sketchdet {
namespace {

using Distance = std::int16_t;
constexpr int units_per_cell = 22;
constexpr int farthest_cells = 1000; // Distances are cut off here.
// The lengths of a step along an axis and along a diagonal. These two stray least from true distances.
constexpr Distance straight = 21, diagonal = 30;
constexpr Distance farthest = farthest_cells * units_per_cell;
constexpr float distance_unit = 1.F / units_per_cell;

// One row of a chamfer distance transform. It takes distances from the row that was finished before it, and
// then passes them along itself in the direction `Step`. Both rows have a spare cell at each end.
template <int Step> void sweep(Distance* __restrict row, const Distance* __restrict before, int width) {
    for (int x = 0; x < width; ++x) {
        const auto across = static_cast<Distance>(std::min(before[x - 1], before[x + 1]) + diagonal);
        row[x] = std::min({row[x], static_cast<Distance>(before[x] + straight), across});
    }
    int least = farthest;
    for (int x = Step > 0 ? 0 : width - 1; x >= 0 && x < width; x += Step)
        row[x] = static_cast<Distance>(least = std::min<int>(least + straight, row[x]));
}

// Each cell's distance to the nearest cell that is not `kind`. The table has a spare cell on every side.
Buffer<Distance> distances_within(Grid<const Byte> cells, Byte kind) {
    const Index pitch = cells.width + 2;
    Buffer<Distance> table(pitch * (cells.height + 2), farthest);
    const auto row = [&](Index y) { return &table[(y + 1) * pitch + 1]; };
    for (int y = 0; y < cells.height; ++y) {
        std::transform(cells[y], cells[y + 1], row(y),
                       [=](Byte cell) { return cell == kind ? farthest : 0; });
        sweep<1>(row(y), row(y - 1), cells.width);
    }
    for (int y = cells.height - 1; y >= 0; --y) sweep<-1>(row(y), row(y + 1), cells.width);
    return table;
}

} // namespace

void fill_polygon(std::span<const Point> path, Grid<Byte> cells) {
    const auto first_centre = [](float at, int count) { // With 0 first in std::max, a NaN gives 0.
        return static_cast<int>(std::min(std::max(0.F, at + 0.5F), static_cast<float>(count)));
    };
    std::vector<std::tuple<int, int, int>> crossings; // The row, the first column beyond, and the direction.
    Point from = path.back();
    for (const Point to : path) {
        const int end = first_centre(std::max(from.y, to.y), cells.height);
        for (int y = first_centre(std::min(from.y, to.y), cells.height); y < end; ++y) {
            const float along = (static_cast<float>(y) + 0.5F - from.y) / (to.y - from.y);
            const int x = first_centre(from.x + (to.x - from.x) * along, cells.width);
            crossings.emplace_back(y, x, to.y > from.y ? 1 : -1);
        }
        from = to;
    }
    std::ranges::sort(crossings);
    int winding = 0, start = 0; // The winding number is 0 again at the end of each row.
    for (const auto& [y, x, direction] : crossings) {
        if (winding != 0) std::fill(cells[y] + start, cells[y] + x, 1);
        winding += direction;
        start = x;
    }
}

void signed_distances(Grid<const Byte> cells, float* depth) {
    vectorised([&](auto) {
        const Buffer<Distance> inside = distances_within(cells, 1), outside = distances_within(cells, 0);
        for (Index y = 0, width = cells.width; y < cells.height; ++y)
            for (Index x = 0, first = (y + 1) * (width + 2) + 1; x < width; ++x)
                depth[y * width + x] =
                    static_cast<float>(inside[first + x] - outside[first + x]) * distance_unit;
    });
}

std::vector<std::vector<Point>> borders_of(Grid<const Byte> cells) {
    const auto is_one = [&](int x, int y) {
        return x >= 0 && y >= 0 && x < cells.width && y < cells.height && cells[y][x] != 0;
    };
    Buffer<Byte> open(cells.data, cells.data + cells.size()); // The top sides that no path has passed yet.
    for (Index i = cells.width; i < cells.size(); ++i) open[i] &= 1 - cells.data[i - cells.width];
    std::vector<std::vector<Point>> borders;
    for (Index i = 0; const void* found = std::memchr(open.data() + i, 1, open.size() - i);) {
        i = static_cast<const Byte*>(found) - open.data();
        // The path goes along (dx, dy), on the side of cell (x, y) that faces (dy, -dx).
        int x = static_cast<int>(i % cells.width), y = static_cast<int>(i / cells.width), dx = 1, dy = 0;
        std::vector<Point>& path = borders.emplace_back();
        while (dx != 1 || std::exchange(open[Index{y} * cells.width + x], 0) != 0) {
            path.push_back(Point{static_cast<float>(2 * x + 1 + dy), static_cast<float>(2 * y + 1 - dx)} *
                           0.5F);
            if (is_one(x + dx + dy, y + dy - dx))
                std::tie(x, y, dx, dy) = std::tuple(x + dx + dy, y + dy - dx, dy, -dx);
            else if (is_one(x + dx, y + dy))
                std::tie(x, y) = std::tuple(x + dx, y + dy);
            else
                std::tie(dx, dy) = std::tuple(-dy, +dx);
        }
    }
    return borders;
}

} // namespace sketchdet
