#include "propose/scan.h"

#include <cstring>

#include "base/parallel.h"
#include "base/simd.h"

namespace sketchdet {
namespace {

constexpr Byte group_shift_cost = 28; // Of 200, per position along each axis.
constexpr float least_score = 0.08F;
constexpr float apart = 0.1F;      // Proposals nearer than this share of their size...
constexpr float size_apart = 1.2F; // ...and this ratio of sizes are one.
using Word = std::uint16_t;
constexpr float full_score = 4 * 50 * 256;
constexpr int empty_sum = 4 * RunMaps::neutral * 256;
constexpr int peaks_per_proposal = 8;
constexpr Index block = 64;   // Lengths are rounded up to this, so that no loop has a scalar tail.
constexpr Index strip = 6144; // Positions that are scored together, within the first-level cache.

Index whole_blocks(Index count) { return (count + block - 1) / block * block; }

void sum_group(const Byte* __restrict a, const Byte* __restrict b, const Byte* __restrict c,
               const Byte* __restrict d, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Byte>(a[i] + b[i] + c[i] + d[i]);
}

void shift_across(const Byte* __restrict sums, Index count, Byte* __restrict out) {
    for (Index i = 0; i < count; ++i)
        out[i] = std::max(sums[i + 1], less(std::max(sums[i], sums[i + 2]), group_shift_cost));
}

// Even and odd positions are kept apart, which widens bytes to words without a shuffle.
void shift_down_and_add(const Byte* __restrict sums, Index stride, Word weight, Index count,
                        Byte* __restrict spare, Word* __restrict even, Word* __restrict odd) {
    for (Index i = 0; i < count; ++i)
        spare[i] =
            std::max(sums[i + stride], less(std::max(sums[i], sums[i + 2 * stride]), group_shift_cost));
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

void score_positions(const Scan& scan, Index total, Word* best) {
    const RunMaps& maps = *scan.maps;
    const TemplateFamily& family = *scan.family;
    const Index stride = maps.stride, longest = std::min(whole_blocks(total), strip),
                halo = whole_blocks(2 * stride);
    std::vector<Byte> sums(longest + halo + block), shifted(longest + halo);
    std::vector<Word> scores(longest);
    for (Index start = 0; start < total; start += strip) {
        const Index count = whole_blocks(std::min(strip, total - start));
        const RunGroup* group = family.groups.data();
        for (std::size_t variant = 0; variant < family.to_cells.size(); ++variant) {
            std::ranges::fill(scores, 0);
            for (const Word weight : family.weights) {
                const auto run = [&](int k) {
                    const RunGroup::Run& r = group->runs[k];
                    return maps.origin(r.orientation, r.dx, r.dy) + start - stride - 1;
                };
                sum_group(run(0), run(1), run(2), run(3), count + halo + block, sums.data());
                shift_across(sums.data(), count + halo, shifted.data());
                shift_down_and_add(shifted.data(), stride, weight, count, sums.data(), scores.data(),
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
    return region.cells[std::clamp(floor_int(at.y), 0, region.cells.height - 1)]
                       [std::clamp(floor_int(at.x), 0, region.cells.width - 1)] != 0;
}

void mark_peaks(const Word* __restrict best, Index stride, Index count, Byte* __restrict marks) {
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

// Ties are broken by position, so that the order is total.
bool better(const Proposal& a, const Proposal& b) {
    return std::tie(b.score, a.scan, a.pose.y, a.pose.x) < std::tie(a.score, b.scan, b.pose.y, b.pose.x);
}

void truncate(std::vector<Proposal>& proposals, Index count) {
    if (std::ssize(proposals) <= count) return;
    std::ranges::nth_element(proposals, proposals.begin() + count, better);
    proposals.resize(count);
}

std::vector<Proposal> peaks(const Scan& scan, int index, const Region& region) {
    const RunMaps& maps = *scan.maps;
    const Index stride = maps.stride, total = maps.rows * stride;
    std::vector<Word> padded(total + 2 * (stride + 1) + block);
    std::vector<Byte> marks(total);
    Word* best = &padded[stride + 1];
    vectorised([&](auto) {
        score_positions(scan, total, best);
        for (int y = 0; y < maps.rows; ++y)
            std::fill_n(best + y * stride + maps.columns, stride - maps.columns, 0);
        std::fill_n(best + total, block, 0);
        mark_peaks(best, stride, total, marks.data());
    });
    std::vector<Proposal> found;
    const auto next = [&](Index from) {
        return static_cast<const Byte*>(std::memchr(marks.data() + from, 1, total - from));
    };
    for (const Byte* mark = next(0); mark != nullptr; mark = next(mark - marks.data() + 1)) {
        const Index i = mark - marks.data(), row = i / stride;
        const float cell = maps.cell_px;
        const Affine place{cell, 0,    (static_cast<float>(2 * (i % stride)) + 0.5F) * cell,
                           0,    cell, (static_cast<float>(2 * row) + 0.5F) * cell};
        const Affine pose = place * scan.family->to_cells[best[i] & 31];
        if (allows(region, pose))
            found.push_back(
                {pose, static_cast<float>((best[i] & ~31) - empty_sum) / full_score + scan.bonus, index});
    }
    return found;
}

} // namespace

std::vector<Proposal> propose(std::span<const Scan> scans, const Region& region, int count, int threads) {
    const Index pool = static_cast<Index>(count) * peaks_per_proposal;
    std::vector<std::vector<Proposal>> by_scan(scans.size());
    parallel_for(static_cast<int>(scans.size()), threads, [&](int s) {
        by_scan[s] = peaks(scans[s], s, region);
        truncate(by_scan[s], pool);
    });
    std::vector<Proposal> all, kept;
    for (const auto& some : by_scan) all.insert(all.end(), some.begin(), some.end());
    truncate(all, pool);
    std::ranges::sort(all, better);
    for (const Proposal& next : all) {
        const float area = std::abs(next.pose.determinant());
        const auto near = [&](const Proposal& other) {
            const float other_area = std::abs(other.pose.determinant());
            return norm2(Point{next.pose.x - other.pose.x, next.pose.y - other.pose.y}) <
                       square(apart) * other_area &&
                   std::max(area, other_area) < square(size_apart) * std::min(area, other_area) &&
                   scans[next.scan].family->kind == scans[other.scan].family->kind;
        };
        if (std::ssize(kept) < count && std::ranges::none_of(kept, near)) kept.push_back(next);
    }
    return kept;
}

} // namespace sketchdet
