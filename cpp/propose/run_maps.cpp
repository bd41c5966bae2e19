#include "propose/run_maps.h"

#include <cstring>

#include "base/simd.h"
#include "base/tune.h"

namespace sketchdet {
namespace {

constexpr int orientations = RunMaps::orientations;
constexpr int border = RunMaps::max_offset / 2 + RunMaps::margin + 1; // Positions.
constexpr int cell_border = 4;
constexpr float full_strength = 50; // Five of them fit a byte.
constexpr int blur_reach = 4;       // Positions.

Byte less(Byte value, Byte cost) { return static_cast<Byte>(std::max(value, cost) - cost); }
Byte mean(Byte a, Byte b) { return static_cast<Byte>((a + b + 1) >> 1); }

// Each edgel counts in the three nearest orientations.
void splat(const Level& level, float cell_px, Byte* cells, Index stride, Index plane) {
    const float scale = level.edge_px / cell_px, tolerance = TUNE(bin_tolerance, 2.0);
    for (const Edgel& edgel : level.contours.edgels) {
        const Footprint cell = footprint(edgel.at * scale, edgel.normal);
        const float bin = heading(perpendicular(edgel.normal)) * (orientations / pi) + 2 * orientations;
        const int nearest = round_int(bin);
        for (int b = nearest - 1; b <= nearest + 1; ++b) {
            const float value = edgel.strength * full_strength * (1 - square((static_cast<float>(b) - bin) / tolerance));
            Byte* map = cells + b % orientations * plane;
            Byte &first = map[cell.y * stride + cell.x], &second = map[cell.second_y * stride + cell.second_x];
            first = std::max(first, static_cast<Byte>(value));
            second = std::max(second, static_cast<Byte>(value * (0.4F + 0.6F * cell.second_share)));
        }
    }
}

void sum_runs(const Byte* __restrict cells, Index near, Index far, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Byte>(cells[i - far] + cells[i - near] + cells[i] + cells[i + near] + cells[i + far]);
}

// A run may shift by one cell, at a cost.
void pool(const Byte* __restrict runs, Index step, Index count, Byte* __restrict out) {
    const auto cost = static_cast<Byte>(TUNE(run_shift, 16));
    for (Index i = 0; i < count; ++i) out[i] = std::max(runs[i], less(std::max(runs[i - step], runs[i + step]), cost));
}

void split_row(const Byte* __restrict row, Index columns, Byte* __restrict even, Byte* __restrict odd) {
    for (Index x = 0; x < columns; ++x) {
        even[x] = row[2 * x];
        odd[x] = row[2 * x + 1];
    }
}

void smooth(const Byte* __restrict in, Index step, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i) out[i] = mean(mean(in[i - step], in[i + step]), in[i]);
}

void add(const Byte* __restrict in, Index count, std::uint16_t* __restrict total) {
    for (Index i = 0; i < count; ++i) total[i] = static_cast<std::uint16_t>(total[i] + in[i]);
}

// A run counts by how much it tops what its surroundings offer, in its own and in all orientations.
void discount(const Byte* __restrict own, const std::uint16_t* __restrict all, Index count, Byte* __restrict runs) {
    using Short = std::int16_t;
    const auto own_share = static_cast<Short>(TUNE(own_share, 0.3) * 64), all_share = static_cast<Short>(TUNE(all_share, 0.4) * 64 / orientations + 0.5F);
    for (Index i = 0; i < count; ++i) {
        const auto value = static_cast<Short>(runs[i] * 13 + RunMaps::neutral * 64 - (static_cast<Short>(own[i] * own_share + all[i] * all_share) >> 2));
        runs[i] = static_cast<Byte>(std::clamp<Short>(static_cast<Short>(value >> 6), 0, RunMaps::ceiling));
    }
}

} // namespace

Index RunMaps::offset(int orientation, int dx, int dy) const {
    // One border serves as the right one of a plane or row and the left one of the next.
    const Index plane = 4 * orientation + 2 * (dy & 1) + (dx & 1);
    return (plane * (rows + border) + border + (dy >> 1)) * stride + border + (dx >> 1);
}

RunMaps::RunMaps(const Level& level, float cell_size_px)
    : cell_px(cell_size_px), rows(floor_int(level.frame().y1 / (2 * cell_px)) + 1),
      columns(floor_int(level.frame().x1 / (2 * cell_px)) + 1), stride(columns + border) {
    const Index bytes = offset(orientations, 0, 2) + stride;
    planes_ = std::make_unique<Byte[]>(bytes);
    const Index cell_stride = 2 * columns + cell_border, cell_count = 2 * cell_stride * rows, guard = cell_border * cell_stride;
    const Index count = rows * stride, blur_guard = 2 * stride * blur_reach;
    std::vector<Byte> cells(orientations * (cell_count + guard) + guard), first(cell_count + 2 * guard), second(first);
    std::vector<Byte> local(orientations * count), spare_a(count + 2 * blur_guard), spare_b(spare_a);
    std::vector<std::uint16_t> all(count);
    vectorised([&](auto) {
        splat(level, cell_px, &cells[guard], cell_stride, cell_count + guard);
        const auto plane = [&](int b, int parity) { return planes_.get() + offset(b, parity & 1, parity >> 1); };
        for (int b = 0; b < orientations; ++b) {
            const float angle = static_cast<float>(b) * pi / orientations;
            const auto along = [&](float length) { return round_int(length * std::sin(angle)) * cell_stride + round_int(length * std::cos(angle)); };
            sum_runs(&cells[guard + b * (cell_count + guard)], along(TUNE(near, 0.9)), along(TUNE(far, 1.9)), cell_count, &first[guard]);
            pool(&first[guard], 1, cell_count, &second[guard]);
            pool(&second[guard], cell_stride, cell_count, &first[guard]);
            for (int y = 0; y < 2 * rows; ++y)
                split_row(&first[guard + y * cell_stride], columns, plane(b, y % 2 * 2) + y / 2 * stride, plane(b, y % 2 * 2 + 1) + y / 2 * stride);
            Byte *a = &spare_a[blur_guard], *c = &spare_b[blur_guard];
            smooth(plane(b, 0), 2, count, a);
            smooth(a, 2 * stride, count, c);
            smooth(c, blur_reach - 1, count, a);
            smooth(a, (blur_reach - 1) * stride, count, &local[b * count]);
            add(&local[b * count], count, all.data());
        }
        std::memset(planes_.get(), neutral, offset(0, 0, 0));
        for (int b = 0; b < orientations; ++b)
            for (int parity = 0; parity < 4; ++parity) {
                Byte* runs = plane(b, parity);
                discount(&local[b * count], all.data(), count, runs);
                for (int y = 0; y < rows; ++y) std::memset(runs + y * stride + columns, neutral, border);
                std::memset(runs + count, neutral, border * stride);
            }
        std::memset(planes_.get() + offset(orientations, 0, 0), neutral, 2 * stride);
    });
}

} // namespace sketchdet
