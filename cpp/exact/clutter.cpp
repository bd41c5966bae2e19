#include "exact/clutter.h"

#include <cstring>

#include "base/simd.h"
#include "exact/gradient.h"

namespace sketchdet::exact {

Clutter find_clutter(const Planes& level, const EdgeModel& model, const Pose& pose, float faintest) {
    const EdgeMap& map = model.map;
    const Point extent = Point{float(map.width), float(map.height)} * model.pixel;
    Box box;
    for (const Point share : {Point{0, 0}, Point{1, 0}, Point{0, 1}, Point{1, 1}})
        box.include(pose(map.corner + Point{share.x * extent.x, share.y * extent.y}));
    box = intersection(box, {0, 0, float(level.width), float(level.height)});
    Clutter clutter;
    if (box.x1 - box.x0 < 3 || box.y1 - box.y0 < 3) return clutter;
    const int left = floor_int(box.x0), width = floor_int(box.x1) - left;
    const int top = floor_int(box.y0), bottom = floor_int(box.y1);

    const InversePose back(pose);
    const float least = std::max(faintest * sobel_gain, 1.F);
    const auto threshold = static_cast<std::int16_t>(std::min(least, 2000.F));
    std::array rows{GradientRow(width), GradientRow(width), GradientRow(width)};
    std::vector<Byte> crests(width);
    vectorised([&](auto) {
        for (const int y : {top, top + 1}) rows[y % 3].read(level, y, left);
        for (int y = top + 1; y < bottom - 1; ++y) {
            rows[(y + 1) % 3].read(level, y + 1, left);
            const GradientRow& row = rows[y % 3];
            const std::int16_t *above = rows[(y - 1) % 3].length.data(),
                               *below = rows[(y + 1) % 3].length.data();
            const std::int16_t *own = row.length.data(), *gx = row.x.data(), *gy = row.y.data();
            Byte* __restrict crest = crests.data();
            // An edge has one crest in each row or in each column, whichever it crosses more squarely.
            for (int x = 1; x < width - 1; ++x) {
                const int across = int{std::abs(gx[x]) >= std::abs(gy[x])};
                const int in_row = int{own[x] > own[x - 1]} & int{own[x] >= own[x + 1]};
                const int in_column = int{own[x] > above[x]} & int{own[x] >= below[x]};
                crest[x] = int{own[x] > threshold} & ((across & in_row) | ((1 - across) & in_column));
            }
            const Byte* end = crest + width;
            for (const Byte* at = crest;
                 (at = static_cast<const Byte*>(std::memchr(at, 1, end - at))) != nullptr; ++at) {
                const auto x = static_cast<int>(at - crest);
                const Point gradient{float(gx[x]), float(gy[x])};
                const float norm = own[x];
                const Point pixel{float(left + x) + 0.5F, float(y) + 0.5F};
                const int index = map.index(back(pixel - gradient * (pose.spread / norm)), model.pixel);
                if (index < 0 || map.zones[index] == Zone::unknown) continue;
                const float length = norm / std::max(std::abs(gradient.x), std::abs(gradient.y));
                const float amount = length * std::min(norm / least - 1, 1.F);
                const Point normal = back.normal(gradient);
                if ((map.expected[index] >> direction_of(normal.x, normal.y) & 1) != 0)
                    clutter.explained += amount;
                else if (map.zones[index] == Zone::surroundings)
                    clutter.surrounding += amount;
                else
                    clutter.unexplained[index / map.width * clutter_cells / map.height * clutter_cells +
                                        index % map.width * clutter_cells / map.width] += amount;
            }
        }
    });
    return clutter;
}

} // namespace sketchdet::exact
