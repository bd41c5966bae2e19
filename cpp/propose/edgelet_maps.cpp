#include "propose/edgelet_maps.h"

#include <cstring>

#include "base/simd.h"

namespace sketchdet {
namespace {

constexpr int orientations = EdgeletMaps::orientations;
// Around each plane, in positions.
constexpr int border = EdgeletMaps::max_offset / 2 + EdgeletMaps::margin + 1;
constexpr int cell_border = 4; // Empty cells around the frame while the maps are made.
constexpr int slack = 192;     // Bytes: the scan reads whole blocks, and ignores what lies past the end.
// What an edgel of strength 1 puts into its cell. Five of them fit a byte.
constexpr float full_strength = 50;
constexpr int blur_reach = 4; // In positions.

Byte mean(Byte a, Byte b) { return static_cast<Byte>((a + b + 1) >> 1); }

// Draws the edgels into a plane of cells for each orientation. Each edgel counts in the three nearest
// orientations.
void splat(const Level& level, float cell_px, const EdgeletOptions& options, Byte* cells, Index stride,
           Index plane) {
    const float scale = level.edge_px / cell_px, sharpness = 1 / options.falloff_bins,
                floor = options.second_cell_floor;
    // Edgels are binned by their normal, and planes by the tangent, which is half of the bins further on.
    std::array<Byte*, orientations + 3> planes{};
    for (int k = 0; k < std::ssize(planes); ++k)
        planes[k] = cells + (k - 1 + orientations / 2) % orientations * plane;
    constexpr int interleaved = 8;
    const EdgelColumns& edgels = level.columns;
    for (int start = 0; start < std::ssize(edgels.x); start += Footprints::capacity) {
        const Footprints places(edgels, start, scale, static_cast<int>(stride));
        const int count = places.count;
        const float *angles = &edgels.angle[start], *strengths = &edgels.strength[start];
        Footprints::PerEdgel<int> nearest;
        std::array<Footprints::PerEdgel<int>, 3> full, faint;
        for (int i = 0; i < count; ++i) {
            const float bin = angles[i] * orientations;
            nearest[i] = static_cast<int>(bin + 0.5F);
#pragma GCC unroll 3
            for (int k = 0; k < 3; ++k) {
                const float turns = static_cast<float>(k - 1) + (static_cast<float>(nearest[i]) - bin);
                const float value = (1 - square(turns * sharpness)) * (strengths[i] * full_strength);
                full[k][i] = static_cast<int>(value);
                faint[k][i] = static_cast<int>(value * (floor + (1 - floor) * places.second_share[i]));
            }
        }
        // Take the edgels out of order. Neighbours along a contour often share a cell, and each write would
        // wait for the one before.
        for (int phase = 0; phase < interleaved; ++phase)
            for (int i = phase; i < count; i += interleaved) {
                const Index first = places.first[i], second = places.second[i];
                Byte* const* maps = &planes[nearest[i]];
#pragma GCC unroll 3
                for (int k = 0; k < 3; ++k) {
                    Byte* map = maps[k];
                    map[first] = static_cast<Byte>(std::max<int>(map[first], full[k][i]));
                    map[second] = static_cast<Byte>(std::max<int>(map[second], faint[k][i]));
                }
            }
    }
}

void sum_edgelets(const Byte* __restrict cells, Index near, Index far, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i)
        out[i] =
            static_cast<Byte>(cells[i - far] + cells[i - near] + cells[i] + cells[i + near] + cells[i + far]);
}

// Lets an edgelet shift by `step` either way, at a cost, and keeps the best.
void pool(const Byte* __restrict edgelets, Index step, Byte cost, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i)
        out[i] = std::max(edgelets[i], less(std::max(edgelets[i - step], edgelets[i + step]), cost));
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

// Turns the edgelets' sums into evidence. It subtracts the local means of the `same` orientation and of `all`
// orientations, so that texture scores near `neutral`. The gain is in 64ths, and the weights of the means in
// 256ths.
void discount(const Byte* __restrict same, const std::uint16_t* __restrict all, const EdgeletOptions& options,
              Index count, Byte* __restrict edgelets) {
    using Short = std::int16_t;
    const auto gain = static_cast<Short>(options.gain),
               same_share = static_cast<Short>(options.same_orientation_discount);
    for (Index i = 0; i < count; ++i) {
        const auto value = static_cast<Short>(edgelets[i] * gain + EdgeletMaps::neutral * 64 -
                                              (static_cast<Short>(same[i] * same_share + all[i]) >> 2));
        edgelets[i] =
            static_cast<Byte>(std::clamp<Short>(static_cast<Short>(value >> 6), 0, EdgeletMaps::ceiling));
    }
}

} // namespace

Index EdgeletMaps::offset(int orientation, int dx, int dy) const {
    // One border serves as the right one of a plane or row and the left one of the next.
    const Index plane = 4 * orientation + 2 * (dy & 1) + (dx & 1);
    return (plane * (rows + border) + border + (dy >> 1)) * stride + border + (dx >> 1);
}

EdgeletMaps::EdgeletMaps(const Level& level, float cell_size_px, const EdgeletOptions& options)
    : cell_px(cell_size_px), rows(floor_int(level.frame().y1 / (2 * cell_px)) + 1),
      columns(floor_int(level.frame().x1 / (2 * cell_px)) + 1), stride(columns + border) {
    const Index bytes = offset(orientations, 0, 2) + stride + slack;
    planes_.resize(bytes);
    const auto shift_cost = static_cast<Byte>(options.shift_cost);
    const Index cell_stride = 2 * columns + cell_border, cell_count = 2 * cell_stride * rows,
                guard = cell_border * cell_stride;
    const Index count = rows * stride, blur_guard = 2 * stride * blur_reach;
    Buffer<Byte> cells(orientations * (cell_count + guard) + guard), first(cell_count + 2 * guard),
        second(first);
    Buffer<Byte> local(orientations * count), spare_a(count + 2 * blur_guard), spare_b(spare_a);
    Buffer<std::uint16_t> all(count);
    vectorised([&](auto) {
        splat(level, cell_px, options, &cells[guard], cell_stride, cell_count + guard);
        const auto plane = [&](int b, int parity) {
            return planes_.data() + offset(b, parity & 1, parity >> 1);
        };
        for (int b = 0; b < orientations; ++b) {
            const float angle = static_cast<float>(b) * pi / orientations;
            const auto along = [&](float length) {
                return round_int(length * std::sin(angle)) * cell_stride +
                       round_int(length * std::cos(angle));
            };
            sum_edgelets(&cells[guard + b * (cell_count + guard)], along(options.near_tap_cells),
                         along(options.far_tap_cells), cell_count, &first[guard]);
            pool(&first[guard], 1, shift_cost, cell_count, &second[guard]);
            pool(&second[guard], cell_stride, shift_cost, cell_count, &first[guard]);
            for (int y = 0; y < 2 * rows; ++y)
                split_row(&first[guard + y * cell_stride], columns, plane(b, y % 2 * 2) + y / 2 * stride,
                          plane(b, y % 2 * 2 + 1) + y / 2 * stride);
            Byte *a = &spare_a[blur_guard], *c = &spare_b[blur_guard];
            smooth(plane(b, 0), 2, count, a);
            smooth(a, 2 * stride, count, c);
            smooth(c, blur_reach - 1, count, a);
            smooth(a, (blur_reach - 1) * stride, count, &local[b * count]);
            add(&local[b * count], count, all.data());
        }
        std::memset(planes_.data(), neutral, offset(0, 0, 0));
        for (int b = 0; b < orientations; ++b)
            for (int parity = 0; parity < 4; ++parity) {
                Byte* edgelets = plane(b, parity);
                discount(&local[b * count], all.data(), options, count, edgelets);
                for (int y = 0; y < rows; ++y) std::memset(edgelets + y * stride + columns, neutral, border);
                std::memset(edgelets + count, neutral, border * stride);
            }
        std::memset(planes_.data() + offset(orientations, 0, 0), neutral, 2 * stride);
    });
}

} // namespace sketchdet
