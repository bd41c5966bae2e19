#include "cut/colour_cut.h"

#include <cstring>
#include <numeric>

#include "base/geometry.h"
#include "base/simd.h"
#include "base/workspace.h"

namespace sketchdet {
namespace {

constexpr int steps = 16;           // A histogram's bins along brightness, and along each of two chromas.
constexpr int most_chroma_step = 7; // The bins of chroma on either side of grey.
using Histogram = std::array<float, std::size_t{steps} * steps * steps>;
using Channels = std::array<Buffer<std::int16_t>, 3>;

Channels split(Grid<const std::array<Byte, 3>> colours) {
    Channels channels;
    for (auto& channel : channels) channel.resize(colours.size());
    const Byte* __restrict in = colours.data->data();
    std::int16_t *__restrict first = channels[0].data(), *__restrict second = channels[1].data(),
                             *__restrict third = channels[2].data();
    for (Index i = 0, count = colours.size(); i < count; ++i) {
        first[i] = in[3 * i];
        second[i] = in[3 * i + 1];
        third[i] = in[3 * i + 2];
    }
    return channels;
}

// Each cell's bin in a histogram. The bins of chroma are symmetric about grey, so that RGB and BGR give the
// same cut.
Buffer<int> colour_bins(const Channels& channels, float chroma_step_levels) {
    const auto chroma_step = [=](int chroma) {
        const auto step = static_cast<int>(std::nearbyint(static_cast<float>(chroma) / chroma_step_levels));
        return std::min(std::max(step, -most_chroma_step), most_chroma_step) + most_chroma_step;
    };
    Buffer<int> bins(channels[0].size());
    for (std::size_t i = 0; i < bins.size(); ++i) {
        const int first = channels[0][i], second = channels[1][i], third = channels[2][i];
        bins[i] = (((first + 2 * second + third) >> 6) * steps + chroma_step(first - third)) * steps +
                  chroma_step(2 * second - first - third);
    }
    return bins;
}

// exp(-x) for x from 0 to about 30, to 0.001, in arithmetic that vectorises.
float decay(float x) {
    constexpr int squarings = 6;
    const float small = x / (1 << squarings);
    float value = 1 - small * (1 - small / 2);
    for (int k = 0; k < squarings; ++k) value *= value;
    return value;
}

// The smoothness weight between cells i and i + `step`: the closer their colours, the more they are pushed to
// the same side of the cut. It is stored at index i + `margin`. The other elements are 0.
Buffer<float> couplings(const Channels& channels, Index step, Index margin, const CutOptions& options) {
    const Index count = std::ssize(channels[0]);
    const float per_level = 1 / options.coupling_levels, most = options.coupling;
    Buffer<float> out(margin + count);
    for (Index i = 0; i < count - step; ++i) {
        int levels = 0;
#pragma GCC unroll 3
        for (const auto& channel : channels) levels += std::abs(channel[i + step] - channel[i]);
        out[margin + i] = most * decay(std::min(static_cast<float>(levels) * per_level, 30.F));
    }
    return out;
}

// Smooths by [1 2 1] / 4 along the axis whose bins lie `Stride` apart. The axis is mirrored at its ends.
template <int Stride> void smooth(Histogram& histogram) {
    const Histogram in = histogram;
    for (std::size_t line = 0; line < in.size(); line += std::size_t{Stride} * steps) {
        const float* from = &in[line];
        float* out = &histogram[line];
        constexpr int last = (steps - 1) * Stride;
        for (int i = Stride; i < last; ++i) out[i] = (from[i - Stride] + from[i + Stride]) / 4 + from[i] / 2;
        for (int i = 0; i < Stride; ++i) {
            out[i] = (from[i] + from[i + Stride]) / 2;
            out[last + i] = (from[last + i] + from[last + i - Stride]) / 2;
        }
    }
}

enum Side : Byte { ground_side, figure_side, neither_side };

// The share of each bin among the cells of the ground, and among those of the figure.
std::array<Histogram, 2> histograms(std::span<const int> bins, std::span<const Byte> sides) {
    std::array<std::array<int, std::tuple_size_v<Histogram>>, 3> counts{};
    // Count four distant cells at a time. Neighbours often share a bin, and each count would wait for the one
    // before.
    const std::size_t quarter = bins.size() / 4;
    for (std::size_t i = 0; i < quarter; ++i)
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) ++counts[sides[i + k * quarter]][bins[i + k * quarter]];
    for (std::size_t i = 4 * quarter; i < bins.size(); ++i) ++counts[sides[i]][bins[i]];
    std::array<Histogram, 2> shares;
    for (const Side side : {ground_side, figure_side}) {
        Histogram& histogram = shares[side];
        for (std::size_t k = 0; k < histogram.size(); ++k) histogram[k] = static_cast<float>(counts[side][k]);
        smooth<1>(histogram);
        smooth<steps>(histogram);
        smooth<steps * steps>(histogram);
        std::array<float, steps> sums{};
        for (std::size_t k = 0; k < histogram.size(); k += steps)
            for (int lane = 0; lane < steps; ++lane) sums[lane] += histogram[k + lane];
        const float per_cell = 1 / std::max(std::accumulate(sums.begin(), sums.end(), 0.F), 1.F);
        for (float& share : histogram) share *= per_cell;
    }
    return shares;
}

// The log odds of figure for each bin. False if a side is empty, or the two have much the same colours.
bool colour_odds(const std::array<Histogram, 2>& shares, const CutOptions& options, Histogram& odds) {
    float likeness = 0, ground_total = 0, figure_total = 0;
    for (std::size_t k = 0; k < odds.size(); ++k) {
        const float ground = shares[ground_side][k], figure = shares[figure_side][k];
        odds[k] = 0;
        if (ground + figure == 0) continue;
        likeness += std::sqrt(ground * figure);
        ground_total += ground;
        figure_total += figure;
        odds[k] = std::clamp(std::log((figure + options.unseen_share) / (ground + options.unseen_share)),
                             -options.most_colour_odds, options.most_colour_odds);
    }
    return ground_total * figure_total > 0 && likeness <= options.most_likeness;
}

// tanh(odds / 2), to 0.001, by a Padé approximant.
float belief_of(float odds) {
    const float x = std::min(std::max(odds / 2, -3.65F), 3.65F), xx = x * x;
    return x * (945 + xx * (105 + xx)) / (945 + xx * (420 + xx * 15));
}

// One round of mean field: each cell's log odds become its `odds` plus the pull of its four neighbours.
// `across`, `down` and `belief` must be readable from a row before the first cell.
void relax(const float* __restrict odds, const float* __restrict across, const float* __restrict down,
           Index width, Index count, float* __restrict belief, float* __restrict field) {
    for (Index i = 0; i < count; ++i) belief[i] = belief_of(field[i]);
    for (Index i = 0; i < count; ++i)
        field[i] = odds[i] + across[i - 1] * belief[i - 1] + across[i] * belief[i + 1] +
                   down[i - width] * belief[i - width] + down[i] * belief[i + width];
}

// Flood-fills the `free` cells into `figure`, from each one that lies deeper than `anchor_depth`. Cells that
// touch at a corner are connected. A horizontal run is filled at once.
void flood(Grid<Byte> free, const float* depth, float anchor_depth, Byte* figure) {
    const auto next = [&](Index from, Index end, Byte value) {
        const void* found = std::memchr(free.data + from, value, end - from);
        return found == nullptr ? end : static_cast<const Byte*>(found) - free.data;
    };
    std::vector<std::array<Index, 3>> pending; // A row, and the columns from which and up to which to look.
    const auto fill_run = [&](Index y, Index at) {
        const Index row = y * free.width, end = next(at, row + free.width, 0);
        while (at > row && free.data[at - 1] != 0) --at;
        std::fill(free.data + at, free.data + end, 0);
        std::fill(figure + at, figure + end, 1);
        for (const Index other : {y - 1, y + 1})
            if (other >= 0 && other < free.height)
                pending.push_back(
                    {other, std::max<Index>(at - row - 1, 0), std::min<Index>(end - row + 1, free.width)});
    };
    for (Index i = next(0, free.size(), 1); i < free.size(); i = next(i + 1, free.size(), 1)) {
        if (depth[i] <= anchor_depth) continue;
        fill_run(i / free.width, i);
        while (!pending.empty()) {
            const auto [y, from, to] = pending.back();
            pending.pop_back();
            const Index end = y * free.width + to;
            for (Index at = next(y * free.width + from, end, 1); at < end; at = next(at, end, 1))
                fill_run(y, at);
        }
    }
}

bool find_figure(const CutInput& input, const CutOptions options, Byte* __restrict figure) {
    const Index count = input.colours.size(), width = input.colours.width;
    const float* __restrict depth = input.depth;
    const Byte* __restrict taken = input.taken;
    const Channels channels = split(input.colours);
    const Buffer<int> bins = colour_bins(channels, options.chroma_step_levels);
    Buffer<float> across = couplings(channels, 1, width, options),
                  down = couplings(channels, width, width, options);
    for (Index i = width - 1; i < count; i += width) across[width + i] = 0;

    Buffer<float> prior(count), odds(count), field(count), belief(count + 2 * width);
    Buffer<Byte> sides(count), free(count);
    for (Index i = 0; i < count; ++i) {
        const float inside = std::min(depth[i] * options.rise_per_cell, options.most_prior),
                    outside = depth[i] * options.fall_per_cell;
        prior[i] = (depth[i] > 0 ? inside : outside) - (taken[i] != 0 ? infinity : options.ground_bias);
    }
    for (Index i = 0; i < count; ++i) figure[i] = static_cast<Byte>(depth[i] > options.figure_cells);
    for (int pass = 0; pass < options.passes; ++pass) {
        const float ground_depth = pass == 0 ? -options.ground_cells : 0;
        Byte* __restrict side = sides.data();
        for (Index i = 0; i < count; ++i) {
            const int is_ground = static_cast<int>(depth[i] < ground_depth) & static_cast<int>(taken[i] == 0);
            side[i] = figure[i] != 0 ? figure_side : is_ground != 0 ? ground_side : neither_side;
        }
        Histogram by_bin;
        if (!colour_odds(histograms(bins, sides), options, by_bin)) return false;
        for (Index i = 0; i < count; ++i) field[i] = odds[i] = prior[i] + by_bin[bins[i]];
        for (int round = 0; round < options.rounds; ++round)
            relax(odds.data(), &across[width], &down[width], width, count, &belief[width], field.data());
        const float* __restrict final_field = field.data();
        Byte* __restrict positive = free.data();
        for (Index i = 0; i < count; ++i) positive[i] = static_cast<Byte>(final_field[i] > 0);
        std::fill_n(figure, count, 0);
        flood({free.data(), input.colours.height, input.colours.width}, depth, options.anchor_cells, figure);
    }
    return true;
}

} // namespace

void cut_by_colour(const CutInput& input, const CutOptions& options, Byte* figure) {
    if (!vectorised([&](auto) { return find_figure(input, options, figure); }))
        std::fill_n(figure, input.colours.size(), 0);
}

} // namespace sketchdet
