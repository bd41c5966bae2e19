#include "exact/clutter.h"

#include <bit>
#include <cstring>

#include "base/simd.h"
#include "exact/gradient.h"

namespace sketchdet::exact {
namespace {

constexpr int batch = 256;

// Marks the pixels where the gradient peaks across its edge. Each is compared with its neighbours in the row
// or in the column, whichever runs more nearly across the edge.
void mark_crests(const GradientRow& before, const GradientRow& row, const GradientRow& after,
                 std::int16_t threshold, Byte* __restrict crest) {
    const std::int16_t *above = before.length.data(), *middle = row.length.data(),
                       *below = after.length.data();
    const std::int16_t *gx = row.x.data(), *gy = row.y.data();
    for (Index x = 1, end = std::ssize(row.x) - 1; x < end; ++x) {
        const bool across = std::abs(gx[x]) >= std::abs(gy[x]);
        const std::int16_t left = middle[x - 1], right = middle[x + 1], up = above[x], down = below[x];
        const std::int16_t first = across ? left : up, second = across ? right : down;
        crest[x] = Byte{middle[x] > std::max(first, threshold)} & Byte{middle[x] >= second};
    }
}

// Collects crests, and looks them up in the model's map a batch at a time.
class Tally {
  public:
    Tally(const EdgeModel& model, const Pose& pose, float least)
        : map(model.map), back(pose), per_pixel(1 / model.pixel), spread(pose.spread), least(least) {}

    void add(int column, int row, int gradient_x, int gradient_y, int length) {
        xs[count] = column;
        ys[count] = row;
        gxs[count] = gradient_x;
        gys[count] = gradient_y;
        lengths[count] = length;
        if (++count == batch) flush();
    }

    const Clutter& flush() {
        std::array<int, batch> places, cells, bins;
        std::array<float, batch> amounts;
        const Point corner = map.corner, size{static_cast<float>(map.width), static_cast<float>(map.height)};
        const int width = map.width;
        for (int k = 0; k < count; ++k) {
            const Point gradient{static_cast<float>(gxs[k]), static_cast<float>(gys[k])};
            const auto norm = static_cast<float>(lengths[k]);
            const Point pixel = Point{static_cast<float>(xs[k]) + 0.5F, static_cast<float>(ys[k]) + 0.5F} -
                                gradient * (spread / norm);
            const Point at = (back(pixel) - corner) * per_pixel;
            const int inside = int{at.x >= 0} & int{at.y >= 0} & int{at.x < size.x} & int{at.y < size.y};
            const int column = static_cast<int>(std::min(size.x - 1, std::max(0.F, at.x)));
            const int row = static_cast<int>(std::min(size.y - 1, std::max(0.F, at.y)));
            places[k] = row * width + column;
            cells[k] = static_cast<int>((static_cast<float>(row) + 0.5F) * (clutter_cells / size.y)) *
                           clutter_cells +
                       static_cast<int>((static_cast<float>(column) + 0.5F) * (clutter_cells / size.x));
            const Point normal = back.normal(gradient);
            bins[k] = direction_of(normal.x, normal.y);
            amounts[k] = static_cast<float>(inside) * norm /
                         std::max(std::abs(gradient.x), std::abs(gradient.y)) *
                         std::min(norm / least - 1, 1.F);
        }
        float explained = 0;
        for (int k = 0; k < count; ++k) {
            const Zone zone = map.zones[places[k]];
            if (zone == Zone::unknown) continue;
            if ((map.expected[places[k]] >> bins[k] & 1) != 0)
                explained += amounts[k];
            else
                (zone == Zone::object ? total.unexplained[cells[k]] : total.surrounding) += amounts[k];
        }
        total.explained += explained;
        count = 0;
        return total;
    }

  private:
    const EdgeMap& map;
    InversePose back;
    float per_pixel, spread, least;
    std::array<int, batch> xs{}, ys{}, gxs{}, gys{}, lengths{};
    int count = 0;
    Clutter total;
};

} // namespace

Clutter find_clutter(const Planes& level, const EdgeModel& model, const Pose& pose, float faintest) {
    const EdgeMap& map = model.map;
    const Point extent = Point{static_cast<float>(map.width), static_cast<float>(map.height)} * model.pixel;
    Box box;
    for (const Point share : {Point{0, 0}, Point{1, 0}, Point{0, 1}, Point{1, 1}})
        box.include(pose(map.corner + Point{share.x * extent.x, share.y * extent.y}));
    box = intersection(box, {0, 0, static_cast<float>(level.width), static_cast<float>(level.height)});
    if (box.x1 - box.x0 < 3 || box.y1 - box.y0 < 3) return {};
    const int left = floor_int(box.x0), width = floor_int(box.x1) - left;
    const int top = floor_int(box.y0), bottom = floor_int(box.y1);

    const float least = std::max(faintest * sobel_gain, 1.F);
    const auto threshold = static_cast<std::int16_t>(std::min(least, 2000.F));
    std::array rows{GradientRow(width), GradientRow(width), GradientRow(width)};
    std::vector<Byte> crests(width + 8);
    return vectorised([&](auto) {
        Tally tally(model, pose, least);
        for (const int y : {top, top + 1}) rows[y % 3].read(level, y, left);
        for (int y = top + 1; y < bottom - 1; ++y) {
            rows[(y + 1) % 3].read(level, y + 1, left);
            const GradientRow& row = rows[y % 3];
            mark_crests(rows[(y - 1) % 3], row, rows[(y + 1) % 3], threshold, crests.data());
            for (int first = 0; first < width; first += 8) {
                std::uint64_t eight = 0;
                std::memcpy(&eight, &crests[first], sizeof eight);
                for (; eight != 0; eight &= eight - 1) {
                    const int x = first + std::countr_zero(eight) / 8;
                    tally.add(left + x, y, row.x[x], row.y[x], row.length[x]);
                }
            }
        }
        return tally.flush();
    });
}

} // namespace sketchdet::exact
