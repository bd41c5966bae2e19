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

void interleave(const Word* __restrict even, const Word* __restrict odd, Index count, Word* __restrict sums) {
    for (Index i = 0; i < count / 2; ++i) {
        sums[2 * i] = even[i];
        sums[2 * i + 1] = odd[i];
    }
}

void add(const Word* __restrict message, Index count, Word* __restrict sums) {
    for (Index i = 0; i < count; ++i) sums[i] = static_cast<Word>(sums[i] + message[i]);
}

Word less_cost(Word sum, Word cost) { return static_cast<Word>(std::max(sum, cost) - cost); }
Word in_sum_units(float share) { return static_cast<Word>(share * full_score); }

// The low five bits of a best score name its variant.
void keep_best(const Word* __restrict sums, Word cost, Word variant, Index count, Word* __restrict best) {
    for (Index i = 0; i < count; ++i)
        best[i] = std::max(best[i], static_cast<Word>((less_cost(sums[i], cost) & ~31) | variant));
}

Index shift_of(const TemplateSet& limb, std::size_t parent_variant, Index stride) {
    return limb.shifts[parent_variant][1] * stride + limb.shifts[parent_variant][0];
}

// `messages` has for each limb the best that it can score, by the position of its joint.
template <class Maps>
void score_positions(const Maps& maps, const TemplateSet& templates, Byte cost, Index total, Word* best,
                     std::span<const Word* const> messages = {}) {
    const Index stride = maps.stride, longest = std::min(whole_blocks(total), strip),
                halo = whole_blocks(2 * stride);
    std::vector<Byte> sums(longest + halo + block), shifted(longest + halo);
    std::vector<Word> scores(longest), totals(longest);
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
            interleave(scores.data(), &scores[longest / 2], count, totals.data());
            for (std::size_t k = 0; k < messages.size(); ++k)
                add(messages[k] + start + shift_of(templates.limbs[k], variant, stride), count,
                    totals.data());
            keep_best(totals.data(), in_sum_units(templates.costs[variant]), static_cast<Word>(variant),
                      count, best + start);
        }
    }
}

// One step of the distance transform: the joint may slip by a position along one axis, at a cost.
void spread(const Word* __restrict sums, Index step, Word cost, Word least, Index count,
            Word* __restrict out) {
    for (Index i = 0; i < count; ++i) {
        const Word slipped = less_cost(std::max(sums[i - step], sums[i + step]), cost);
        out[i] = std::max(static_cast<Word>(std::max(sums[i], slipped) & ~31), least);
    }
}

// The best sums of a limb with all that hangs from it, or of the whole tree, at every position.
class Subtree {
  public:
    Subtree(const EdgeletMaps& maps, const TemplateSet& templates, const ScanOptions& options)
        : templates_(&templates), stride_(maps.stride), total_(maps.rows * stride_),
          margin_((max_limb_shift + 3) * stride_ + block), best_(total_ + 2 * margin_) {
        std::vector<const Word*> messages;
        for (const Byte weight : templates.weights) weight_ += weight;
        limbs_.reserve(templates.limbs.size());
        for (const TemplateSet& limb : templates.limbs) {
            messages.push_back(limbs_.emplace_back(maps, limb, options).send(options));
            weight_ += limbs_.back().weight_;
        }
        Word* sums = &best_[margin_];
        vectorised([&](auto) {
            score_positions(maps, templates, static_cast<Byte>(options.group_shift_cost), total_, sums,
                            messages);
            for (int y = 0; y < maps.rows; ++y)
                std::fill_n(sums + y * stride_ + maps.columns, stride_ - maps.columns, 0);
            std::fill_n(sums + total_, block, 0);
        });
    }

    [[nodiscard]] const Word* best() const { return &best_[margin_]; }

    // Reads back where the limbs lie if this is at `position`, which is `own` from the root's.
    LimbPlacement* place_limbs(Index position, LimbPlacement own, LimbPlacement* out) const {
        for (const Subtree& limb : limbs_) {
            LimbPlacement placed{-1, 0, 0};
            Index where = position;
            if (own.variant >= 0) {
                const auto [joint_x, joint_y] = limb.templates_->shifts[own.variant];
                int most = limb.hidden_;
                for (int dy = -1; dy <= 1; ++dy)
                    for (int dx = -1; dx <= 1; ++dx) {
                        const Index at = position + (joint_y + dy) * stride_ + joint_x + dx;
                        const int sum = (limb.best()[at] & ~31) - limb.slip_cost_ * (dx * dx + dy * dy);
                        if (sum <= most) continue;
                        most = sum;
                        where = at;
                        placed = {static_cast<std::int8_t>(limb.best()[at] & 31),
                                  static_cast<std::int8_t>(own.dx + joint_x + dx),
                                  static_cast<std::int8_t>(own.dy + joint_y + dy)};
                    }
            }
            *out = placed;
            out = limb.place_limbs(where, placed, out + 1);
        }
        return out;
    }

  private:
    // The message to the parent. A hidden limb scores the same everywhere, also outside the frame.
    const Word* send(const ScanOptions& options) {
        const float share = static_cast<float>(weight_) / 256;
        hidden_ = static_cast<Word>(4 * EdgeletMaps::neutral * weight_ +
                                    in_sum_units(options.hidden_score * share));
        slip_cost_ = in_sum_units(options.joint_shift_cost * share);
        Buffer<Word> across(best_.size());
        message_.assign(best_.size(), hidden_);
        vectorised([&](auto) {
            spread(best(), 1, slip_cost_, 0, total_, &across[margin_]);
            spread(&across[margin_], stride_, slip_cost_, hidden_, total_, &message_[margin_]);
        });
        return &message_[margin_];
    }

    const TemplateSet* templates_;
    Index stride_, total_, margin_;
    Buffer<Word> best_, message_;
    std::vector<Subtree> limbs_;
    int weight_ = 0;
    Word hidden_ = 0, slip_cost_ = 0;
};

const LimbPlacement* bend_limbs(const TemplateSet& parent, const Affine& from_cells,
                                const Affine& parent_bend, const LimbPlacement* placed,
                                std::span<Affine> bends) {
    for (const TemplateSet& limb : parent.limbs) {
        const Affine shift{1, 0, 2.F * placed->dx, 0, 1, 2.F * placed->dy};
        const Affine bend =
            placed->variant < 0 ? parent_bend : from_cells * (shift * limb.to_cells[placed->variant]);
        for (const int part : limb.parts) bends[part] = bend;
        placed = bend_limbs(limb, from_cells, bend, placed + 1, bends);
    }
    return placed;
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
    const Subtree tree(maps, templates, options);
    const Word* best = tree.best();
    Buffer<Byte> marks(total);
    vectorised([&](auto) { mark_peaks(best, stride, options.least_score, total, marks.data()); });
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
        if (!allows(region, pose)) continue;
        const auto variant = static_cast<std::int8_t>(best[i] & 31);
        found.push_back({pose, static_cast<float>((best[i] & ~31) - empty_sum) / full_score, variant, {}});
        tree.place_limbs(i, {variant, 0, 0}, found.back().limbs.data());
    }
    return found;
}

void bend_parts(const TemplateSet& templates, const Peak& peak, std::span<Affine> bends) {
    bend_limbs(templates, templates.to_cells[peak.variant].inverse(), {}, peak.limbs.data(), bends);
}

} // namespace sketchdet
