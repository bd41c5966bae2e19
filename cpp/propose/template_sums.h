// The inner loops of the dense scan: the weighted evidence for one set of templates at every position.
#pragma once

#include <bit>
#include <cstring>
#include <utility>

#include "base/simd.h"
#include "propose/scan.h"

namespace sketchdet {

using Word = std::uint16_t;
inline constexpr float full_score = 4 * 50 * 256; // The weighted sum that counts as a score of 1.
// A mask for the low bits of a best sum, which hold its variant's number.
inline constexpr Word variant_bits = 31;
inline constexpr Index widest_run = 64; // The most positions in a vector, on any target.

inline Word in_sum_units(float share) { return static_cast<Word>(share * full_score); }

// Scores the templates at every position. A group of edgelets may shift by one position along each axis, at a
// cost. A band of rows is scored in two passes. The first sums each group's edgelets and tries the shifts up
// and down. The second tries the shifts sideways, and adds up the groups by their weights. Both keep their
// running values in registers.
template <class Isa, class Maps> class TemplateSums {
    static constexpr Index run = 4 * Isa::lanes; // Positions in a vector of bytes.
    static constexpr int band_rows = 24;
    using Bytes = Vector<Byte, run>;
    using Words = Vector<Word, run / 2>;

  public:
    TemplateSums(const Maps& maps, const TemplateSet& templates, Byte shift_cost)
        : maps_(maps), templates_(templates), pitch_((maps.columns + 2 + run - 1) / run * run),
          group_size_(std::min(band_rows, maps.rows) * pitch_) {
        std::memset(&shift_cost_, shift_cost, run);
        for (int i = 0; i < run / 2; ++i) lane_[i] = static_cast<Word>(i);
        thread_local std::vector<Byte> memory;
        memory.resize(std::max(memory.size(), templates.weights.size() * group_size_ + 2 * run));
        shifted_ = memory.data() + -std::bit_cast<std::uintptr_t>(memory.data()) % run;
    }

    // Raises `best` at each position to the sum of the best variant. `best` has the rows of the maps, and
    // then one spare run. `messages` has the best sum of each limb, by the position of its joint.
    void keep_best(Word* best, std::span<const Word* const> messages) const {
        for (int top = 0; top < maps_.rows; top += band_rows) {
            const int rows = std::min(band_rows, maps_.rows - top);
            const EdgeletGroup* group = templates_.groups.data();
            for (std::size_t variant = 0; variant < templates_.to_cells.size(); ++variant) {
                for (std::size_t k = 0; k < templates_.weights.size(); ++k)
                    sum_group(*group++, top, rows, shifted_ + k * group_size_);
                std::array<const Word*, max_limbs> moved{};
                for (std::size_t k = 0; k < messages.size(); ++k) {
                    const auto [dx, dy] = templates_.limbs[k].shifts[variant];
                    moved[k] = messages[k] + (top + dy) * maps_.stride + dx;
                }
                keep_variant(variant, rows, std::span(moved).first(messages.size()),
                             best + top * maps_.stride);
            }
        }
    }

  private:
    template <class V> static void load(V& vector, const void* values) {
        std::memcpy(&vector, values, sizeof vector);
    }
    template <class V> static void raise(V& vector, const V& least) {
        vector = vector > least ? vector : least;
    }

    static void best_shift(const Bytes& before, const Bytes& here, const Bytes& after, const Bytes& cost,
                           Bytes& best) {
        best = before;
        raise(best, after);
        raise(best, cost);
        best -= cost;
        raise(best, here);
    }

    // Column 0 of `out` is position -1.
    void sum_group(const EdgeletGroup& group, int top, int rows, Byte* out) const {
        const Index stride = maps_.stride, pitch = pitch_;
        const Bytes cost = shift_cost_;
        std::array<const Byte*, 4> planes{};
        for (int k = 0; k < 4; ++k) {
            const auto [orientation, dx, dy] = group.edgelets[k];
            planes[k] = maps_.origin(orientation, dx, dy) + (top - 1) * stride - 1;
        }
        const auto sum_at = [&](Index at, Bytes& sum) {
            Bytes a, b, c, d;
            load(a, planes[0] + at);
            load(b, planes[1] + at);
            load(c, planes[2] + at);
            load(d, planes[3] + at);
            sum = (a + b) + (c + d);
        };
        for (Index x = 0; x < pitch; x += run) {
            Bytes above, here, below, best;
            sum_at(x, above);
            sum_at(x + stride, here);
            for (Index y = 0; y < rows; ++y) {
                sum_at(x + (y + 2) * stride, below);
                best_shift(above, here, below, cost, best);
                std::memcpy(out + y * pitch + x, &best, run);
                above = here;
                here = below;
            }
        }
    }

    // Even and odd positions are summed apart, which widens bytes to words without a shuffle.
    void weigh_groups(const Byte* shifted, const Bytes& cost, std::array<Words, 2>& sums) const {
        Words even{}, odd{};
        for (const Word weight : templates_.weights) {
            Bytes left, here, right, best;
            load(left, shifted);
            load(here, shifted + 1);
            load(right, shifted + 2);
            best_shift(left, here, right, cost, best);
            even += Words(best) * weight;
            odd += (Words(best) >> 8) * weight;
            shifted += group_size_;
        }
        even -= odd << 8;
        interleave(even, odd, sums, std::make_index_sequence<run / 2>());
    }

    template <std::size_t... Lane>
    static void interleave(const Words& even, const Words& odd, std::array<Words, 2>& out,
                           std::index_sequence<Lane...> /*unused*/) {
        out[0] = Words{(Lane % 2 == 0 ? even[Lane / 2] : odd[Lane / 2])...};
        out[1] = Words{(Lane % 2 == 0 ? even[run / 4 + Lane / 2] : odd[run / 4 + Lane / 2])...};
    }

    void keep_variant(std::size_t variant, int rows, std::span<const Word* const> messages,
                      Word* best) const {
        const Words cost = Words{} + in_sum_units(templates_.costs[variant]),
                    name = Words{} + static_cast<Word>(variant);
        const Bytes shift_cost = shift_cost_;
        const Index stride = maps_.stride;
        for (Index x = 0; x < maps_.columns; x += run) {
            const Words left = Words{} + static_cast<Word>(std::min(maps_.columns - x, run));
            const std::array<Words, 2> inside{Words(lane_ < left), Words(lane_ + run / 2 < left)};
            for (Index y = 0; y < rows; ++y) {
                std::array<Words, 2> sums;
                weigh_groups(shifted_ + y * pitch_ + x, shift_cost, sums);
#pragma GCC unroll 2
                for (Index half = 0; half < 2; ++half) {
                    const Index at = y * stride + x + half * run / 2;
                    Words sum = sums[half], other;
                    for (const Word* message : messages) {
                        load(other, message + at);
                        sum += other;
                    }
                    raise(sum, cost);
                    sum = (((sum - cost) | variant_bits) - variant_bits + name) & inside[half];
                    load(other, best + at);
                    raise(sum, other);
                    std::memcpy(best + at, &sum, run);
                }
            }
        }
    }

    Bytes shift_cost_;
    Words lane_;
    const Maps& maps_;
    const TemplateSet& templates_;
    Index pitch_, group_size_;
    Byte* shifted_;
};

template <class Maps>
void score_positions(const Maps& maps, const TemplateSet& templates, const ScanOptions& options, Word* best,
                     std::span<const Word* const> messages = {}) {
    vectorised([&]<class Isa>(Isa) {
        TemplateSums<Isa, Maps>(maps, templates, static_cast<Byte>(options.group_shift_cost))
            .keep_best(best, messages);
    });
}

} // namespace sketchdet
