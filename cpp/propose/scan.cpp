#include "propose/scan.h"

#include <cstring>

#include "base/simd.h"

namespace sketchdet {
namespace {

using Word = std::uint16_t;
constexpr float full_score = 4 * 50 * 256;
constexpr int empty_sum = 4 * EdgeletMaps::neutral * 256;
constexpr Index block = 64;   // Lengths are rounded up to this, so that no loop has a scalar tail.
constexpr Index strip = 6144; // Positions that are scored together, within the first-level cache.

Index whole_blocks(Index count) { return (count + block - 1) / block * block; }

void sum_group(const Byte* __restrict a, const Byte* __restrict b, const Byte* __restrict c,
               const Byte* __restrict d, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Byte>(a[i] + b[i] + c[i] + d[i]);
}

void shift_across(const Byte* __restrict sums, Byte cost, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i)
        out[i] = std::max(sums[i + 1], less(std::max(sums[i], sums[i + 2]), cost));
}

// Even and odd positions are kept apart, which widens bytes to words without a shuffle.
void shift_down_and_add(const Byte* __restrict sums, Index stride, Byte cost, Word weight, Index count,
                        Byte* __restrict spare, Word* __restrict even, Word* __restrict odd) {
    for (Index i = 0; i < count; ++i)
        spare[i] = std::max(sums[i + stride], less(std::max(sums[i], sums[i + 2 * stride]), cost));
    for (Index i = 0; i < count / 2; ++i) {
        Word pair = 0;
        std::memcpy(&pair, spare + 2 * i, 2);
        even[i] = static_cast<Word>(even[i] + (pair & 255) * weight);
        odd[i] = static_cast<Word>(odd[i] + (pair >> 8) * weight);
    }
}

// The low five bits of a best score name its variant.
void keep_best(const Word* __restrict even, const Word* __restrict odd, Word variant, Index count,
               Word* __restrict best) {
    for (Index i = 0; i < count / 2; ++i) {
        best[2 * i] = std::max(best[2 * i], static_cast<Word>((even[i] & ~31) | variant));
        best[2 * i + 1] = std::max(best[2 * i + 1], static_cast<Word>((odd[i] & ~31) | variant));
    }
}

template <class Maps>
void score_positions(const Maps& maps, const TemplateSet& templates, Byte cost, Index total, Word* best) {
    const Index stride = maps.stride, longest = std::min(whole_blocks(total), strip),
                halo = whole_blocks(2 * stride);
    std::vector<Byte> sums(longest + halo + block), shifted(longest + halo);
    std::vector<Word> scores(longest);
    for (Index start = 0; start < total; start += strip) {
        const Index count = whole_blocks(std::min(strip, total - start));
        const EdgeletGroup* group = templates.groups.data();
        for (std::size_t variant = 0; variant < templates.to_cells.size(); ++variant) {
            std::ranges::fill(scores, 0);
            for (const Word weight : templates.weights) {
                const auto edgelet = [&](int k) {
                    const EdgeletGroup::Edgelet& r = group->edgelets[k];
                    return maps.origin(r.orientation, r.dx, r.dy) + start - stride - 1;
                };
                sum_group(edgelet(0), edgelet(1), edgelet(2), edgelet(3), count + halo + block, sums.data());
                shift_across(sums.data(), cost, count + halo, shifted.data());
                shift_down_and_add(shifted.data(), stride, cost, weight, count, sums.data(), scores.data(),
                                   &scores[longest / 2]);
                ++group;
            }
            keep_best(scores.data(), &scores[longest / 2], static_cast<Word>(variant), count, best + start);
        }
    }
}

bool allows(const Region& region, const Affine& pose) {
    if (region.cells.size() == 0) return true;
    const Point at = pose(region.origin) * (1 / region.cell_px);
    const auto within = [](float value, int count) {
        return static_cast<int>(std::clamp(value, 0.F, static_cast<float>(count - 1)));
    };
    return region.cells[within(at.y, region.cells.height)][within(at.x, region.cells.width)] != 0;
}

void mark_peaks(const Word* __restrict best, Index stride, float least_score, Index count,
                Byte* __restrict marks) {
    const auto least = static_cast<Word>(empty_sum + least_score * full_score);
    for (Index i = 0; i < count; ++i) {
        const Word before = std::max(std::max(best[i - stride - 1], best[i - stride]),
                                     std::max(best[i - stride + 1], best[i - 1]));
        const Word after = std::max(std::max(best[i + stride + 1], best[i + stride]),
                                    std::max(best[i + stride - 1], best[i + 1]));
        marks[i] = static_cast<Byte>(static_cast<int>(best[i] > std::max(before, least)) &
                                     static_cast<int>(best[i] >= after));
    }
}

void keep_highest(const Word* __restrict row, Index count, Word* __restrict highest) {
    for (Index i = 0; i < count; ++i) highest[i] = std::max(highest[i], row[i]);
}

} // namespace

void scan_areas(const StoredMaps& maps, const TemplateSet& templates, std::span<const Area> areas,
                const ScanOptions& options, const AreaPeaks& peaks) {
    constexpr float best_sum = 4 * StoredMaps::best_grade * StoredMaps::grade_evidence * 256;
    const Index total = maps.rows * maps.stride;
    Buffer<Word> best(total + block), by_column(whole_blocks(maps.stride));
    vectorised([&](auto) {
        score_positions(maps, templates, static_cast<Byte>(options.group_shift_cost), total, best.data());
        for (std::size_t k = 0; k < areas.size(); ++k) {
            const Area& area = areas[k];
            const Word* corner = &best[area.top * maps.stride + area.left];
            std::ranges::fill(by_column, 0);
            for (int y = 0; y < area.rows; ++y)
                keep_highest(corner + y * maps.stride, whole_blocks(area.columns), by_column.data());
            const Index x =
                std::max_element(by_column.begin(), by_column.begin() + area.columns) - by_column.begin();
            int y = 0;
            while (corner[y * maps.stride + x] != by_column[x]) ++y;
            peaks.scores[k] = static_cast<float>(by_column[x] & ~31) / best_sum;
            peaks.x[k] = static_cast<int>(x);
            peaks.y[k] = y;
        }
    });
}

std::vector<Peak> scan(const EdgeletMaps& maps, const TemplateSet& templates, const Region& region,
                       const ScanOptions& options) {
    const Index stride = maps.stride, total = maps.rows * stride;
    Buffer<Word> padded(total + 2 * (stride + 1) + block);
    Buffer<Byte> marks(total);
    Word* best = &padded[stride + 1];
    vectorised([&](auto) {
        score_positions(maps, templates, static_cast<Byte>(options.group_shift_cost), total, best);
        for (int y = 0; y < maps.rows; ++y)
            std::fill_n(best + y * stride + maps.columns, stride - maps.columns, 0);
        std::fill_n(best + total, block, 0);
        mark_peaks(best, stride, options.least_score, total, marks.data());
    });
    std::vector<Peak> found;
    const auto next = [&](Index from) {
        return static_cast<const Byte*>(std::memchr(marks.data() + from, 1, total - from));
    };
    for (const Byte* mark = next(0); mark != nullptr; mark = next(mark - marks.data() + 1)) {
        const Index i = mark - marks.data(), row = i / stride;
        const float cell = maps.cell_px;
        const Affine place{cell, 0,    (static_cast<float>(2 * (i % stride)) + 0.5F) * cell,
                           0,    cell, (static_cast<float>(2 * row) + 0.5F) * cell};
        const Affine pose = place * templates.to_cells[best[i] & 31];
        if (allows(region, pose))
            found.push_back({pose, static_cast<float>((best[i] & ~31) - empty_sum) / full_score});
    }
    return found;
}

} // namespace sketchdet
