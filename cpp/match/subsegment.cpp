#include "match/subsegment.h"

#include "base/simd.h"

namespace sketchdet {
namespace {

constexpr std::size_t most_matches = 12; // That are kept for a subsegment.
// The side of the searched square, in cells. It is a multiple of `block`.
constexpr int side = 24;
// The side of a block, in cells. Each block gives at most one match, its cheapest.
constexpr int block = 3;

// A key holds a match's cost in thousandths in its high bits, then 4 bits of turn and 10 of cell. So the
// least key is the best match.
using Keys = std::array<std::array<int, side>, side>;
constexpr int no_key = std::numeric_limits<int>::max();

// Lowers each cell's key to that of a line in this plane, which reaches `half` rows either way from the cell.
// Rows and columns are the plane's. The centre is the cell of the expected midpoint.
void scan_plane(const DistanceTensor::Plane& plane, int half, float per_sum, int extra, int tag,
                int centre_row, int centre_column, int reach, int stray_cost, Keys& keys) {
    const int left = centre_column - side / 2;
    for (int r = side / 2 - reach; r <= side / 2 + reach; ++r) {
        const int row = centre_row - side / 2 + r;
        if (row < half || row + half >= plane.rows) continue;
        const int ahead = plane.moved(row, row + half), behind = plane.moved(row, row - half - 1);
        const int first = std::max(side / 2 - reach, -left - std::min(ahead, behind));
        const int last = std::min(side / 2 + reach, plane.columns - 1 - left - std::max(ahead, behind));
        // Whole rows are read, and cells outside first..last ignored; the window's memory has slack for that.
        const std::int32_t* __restrict end = plane.row_after(row + half) + left + ahead;
        const std::int32_t* __restrict start = plane.row_after(row - half - 1) + left + behind;
        const int dy = r - side / 2, pull = stray_cost / reach;
#pragma GCC unroll 1
        for (int c = 0; c < side; ++c) {
            const int dx = c - side / 2, stray = (dx * dx + dy * dy) * pull >> 4;
            const int cost =
                static_cast<int>(static_cast<float>(end[c] - start[c]) * per_sum) + stray + extra;
            const int key = static_cast<int>(static_cast<unsigned>(cost) << 14U) | tag |
                            (plane.transposed ? c << 5 | r : r << 5 | c);
            keys[r][c] = std::min(keys[r][c], ((c >= first) & (c <= last)) != 0 ? key : no_key);
        }
    }
}

int block_minimum(const Keys& keys, int top, int left) {
    int least = no_key;
    for (int r = top; r < top + block; ++r)
        for (int c = left; c < left + block; ++c) least = std::min(least, keys[r][c]);
    return least;
}

} // namespace

std::vector<LineMatch> match_subsegment(const DistanceTensor& tensor, Line expected, int reach, int turns,
                                        const MatchOptions& options) {
    return vectorised([&](auto) {
        const int bins = tensor.options.orientations,
                  bin = tensor.orientation_of(expected.to - expected.from);
        const auto max_cost = static_cast<float>(tensor.options.max_cost);
        const Point middle = midpoint(expected.from, expected.to), half = expected.to - middle;
        const int x = std::clamp(floor_int(middle.x), 0, window_cells - 1),
                  y = std::clamp(floor_int(middle.y), 0, window_cells - 1);
        reach = std::min(reach, side / 2 - 1);
        std::array<Point, 16> halves;
        std::array<Keys, 2> keys;
        for (Keys& some : keys)
            for (auto& row : some) row.fill(no_key);
        for (int t = -turns; t <= turns; ++t) {
            const float angle = static_cast<float>(t) * pi / static_cast<float>(bins);
            const Point turned = halves[t + turns] =
                half * std::cos(angle) + perpendicular(half) * std::sin(angle);
            const DistanceTensor::Plane& plane = tensor.plane((bin + t + bins) % bins);
            const int rows = std::max(round_int(std::abs(plane.transposed ? turned.x : turned.y)), 1);
            scan_plane(plane, rows, 1000 / (max_cost * static_cast<float>(2 * rows + 1)),
                       options.turn_cost * std::abs(t), (t + turns) << 10, plane.transposed ? x : y,
                       plane.transposed ? y : x, reach, options.stray_cost,
                       keys[static_cast<int>(plane.transposed)]);
        }
        const int worst = options.worst_cost << 14, first = (side / 2 - reach) / block * block;
        std::array<int, side * side / (block * block)> minima{};
        std::size_t count = 0;
        for (int top = first; top <= side / 2 + reach; top += block)
            for (int left = first; left <= side / 2 + reach; left += block) {
                minima[count] =
                    std::min(block_minimum(keys[0], top, left), block_minimum(keys[1], left, top));
                count += static_cast<std::size_t>(minima[count] < worst);
            }
        // Keys are distinct, so a key's rank is the number of smaller ones.
        std::vector<LineMatch> matches(std::min(count, most_matches));
        for (const int key : std::span(minima).first(count)) {
            std::size_t rank = 0;
            for (std::size_t k = 0; k < count; ++k) rank += static_cast<std::size_t>(minima[k] < key);
            if (rank >= most_matches) continue;
            const Point at{static_cast<float>(x - side / 2 + (key & 31)) + 0.5F,
                           static_cast<float>(y - side / 2 + (key >> 5 & 31)) + 0.5F};
            const Point arm = halves[key >> 10 & 15];
            // Try the match longer and shorter too. It grows for a slight gain in cost, but shrinks only for
            // a large one.
            const auto cost_at = [&](float scale) {
                return tensor.line_cost({at - arm * scale, at + arm * scale}) / max_cost;
            };
            const float usual = cost_at(1);
            const float scale =
                cost_at(options.length_step) < usual - options.longer_gain        ? options.length_step
                : cost_at(1 / options.length_step) < usual - options.shorter_gain ? 1 / options.length_step
                                                                                  : 1;
            matches[rank] = {{at - arm * scale, at + arm * scale}, static_cast<float>(key >> 14) / 1000};
        }
        return matches;
    });
}

} // namespace sketchdet
