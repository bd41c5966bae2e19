#include "propose/scan.h"

#include <cstring>

#include "propose/template_sums.h"

namespace sketchdet {
namespace {

constexpr int empty_sum = 4 * EdgeletMaps::neutral * 256; // The weighted sum of evidence in an empty area.

Index whole_runs(Index count) { return (count + widest_run - 1) / widest_run * widest_run; }
Word less_cost(Word sum, Word cost) { return static_cast<Word>(std::max(sum, cost) - cost); }
Word without_variant(Word sum) { return static_cast<Word>(sum & ~variant_bits); }
float score_of(Word sum) { return static_cast<float>(without_variant(sum) - empty_sum) / full_score; }

// One step of the distance transform: the joint may slip by a position along one axis, at a cost.
void spread(const Word* __restrict sums, Index step, Word cost, Word least, Index count,
            Word* __restrict out) {
    for (Index i = 0; i < count; ++i) {
        const Word slipped = less_cost(std::max(sums[i - step], sums[i + step]), cost);
        out[i] = std::max(without_variant(std::max(sums[i], slipped)), least);
    }
}

// The best sums of a limb with all that hangs from it, or of the whole tree, at every position.
class Subtree {
  public:
    Subtree(const EdgeletMaps& maps, const TemplateSet& templates, const ScanOptions& options)
        : templates_(&templates), stride_(maps.stride), total_(maps.rows * stride_),
          margin_((max_limb_shift + 3) * stride_ + widest_run), best_(total_ + 2 * margin_) {
        std::vector<const Word*> messages;
        for (const Byte weight : templates.weights) weight_ += weight;
        limbs_.reserve(templates.limbs.size());
        for (const TemplateSet& limb : templates.limbs) {
            messages.push_back(limbs_.emplace_back(maps, limb, options).send(options));
            weight_ += limbs_.back().weight_;
        }
        score_positions(maps, templates, options, &best_[margin_], messages);
    }

    [[nodiscard]] const Word* best() const { return &best_[margin_]; }

    // Writes where each limb lies, given that this subtree is at `position`. `here` is its placement relative
    // to the root.
    LimbPlacement* place_limbs(Index position, LimbPlacement here, LimbPlacement* out) const {
        for (const Subtree& limb : limbs_) {
            LimbPlacement placed{-1, 0, 0};
            Index where = position;
            if (here.variant >= 0) {
                const auto [joint_x, joint_y] = limb.templates_->shifts[here.variant];
                int most = limb.hidden_;
                for (int dy = -1; dy <= 1; ++dy)
                    for (int dx = -1; dx <= 1; ++dx) {
                        const Index at = position + (joint_y + dy) * stride_ + joint_x + dx;
                        const int sum =
                            without_variant(limb.best()[at]) - limb.slip_cost_ * (dx * dx + dy * dy);
                        if (sum <= most) continue;
                        most = sum;
                        where = at;
                        placed = {static_cast<std::int8_t>(limb.best()[at] & variant_bits),
                                  static_cast<std::int8_t>(here.dx + joint_x + dx),
                                  static_cast<std::int8_t>(here.dy + joint_y + dy)};
                    }
            }
            *out = placed;
            out = limb.place_limbs(where, placed, out + 1);
        }
        return out;
    }

  private:
    // Gives the parent the best sum for each position of their joint. A hidden limb scores the same
    // everywhere, also outside the frame.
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

// Appends the groups of the first variant of the root or limb, and of all that hang from it.
void add_as_drawn(const TemplateSet& limb, TemplateSet& whole) {
    std::copy_n(limb.groups.begin(), limb.weights.size(), std::back_inserter(whole.groups));
    std::ranges::copy(limb.weights, std::back_inserter(whole.weights));
    for (const TemplateSet& child : limb.limbs) add_as_drawn(child, whole);
}

} // namespace

void scan_areas(const StoredMaps& maps, const TemplateSet& templates, std::span<const Area> areas,
                const ScanOptions& options, const AreaPeaks& peaks) {
    constexpr float best_sum = 4 * StoredMaps::best_grade * StoredMaps::grade_evidence * 256;
    const Index total = maps.rows * maps.stride;
    Buffer<Word> best(total + widest_run), by_column(whole_runs(maps.stride));
    score_positions(maps, templates, options, best.data());
    vectorised([&](auto) {
        for (std::size_t k = 0; k < areas.size(); ++k) {
            const Area& area = areas[k];
            const Word* corner = &best[area.top * maps.stride + area.left];
            std::ranges::fill(by_column, 0);
            for (int y = 0; y < area.rows; ++y)
                keep_highest(corner + y * maps.stride, whole_runs(area.columns), by_column.data());
            const Index x =
                std::max_element(by_column.begin(), by_column.begin() + area.columns) - by_column.begin();
            int y = 0;
            while (corner[y * maps.stride + x] != by_column[x]) ++y;
            peaks.scores[k] = static_cast<float>(without_variant(by_column[x])) / best_sum;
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
        const auto variant = static_cast<std::int8_t>(best[i] & variant_bits);
        const Affine pose = place * templates.to_cells[variant];
        if (!allows(region, pose)) continue;
        found.push_back({pose, score_of(best[i]), variant, {}});
        tree.place_limbs(i, {variant, 0, 0}, found.back().limbs.data());
    }
    return found;
}

float best_score_as_drawn(const EdgeletMaps& maps, const TemplateSet& templates, const ScanOptions& options) {
    TemplateSet whole{{}, {}, {Affine{}}, {0}, {}, {}, {}};
    add_as_drawn(templates, whole);
    Buffer<Word> best(maps.rows * maps.stride + widest_run);
    score_positions(maps, whole, options, best.data());
    return score_of(vectorised([&](auto) {
        Word highest = 0;
        for (const Word sum : best) highest = std::max(highest, sum);
        return highest;
    }));
}

void bend_parts(const TemplateSet& templates, const Peak& peak, std::span<Affine> bends) {
    bend_limbs(templates, templates.to_cells[peak.variant].inverse(), {}, peak.limbs.data(), bends);
}

} // namespace sketchdet
