#include "match/segment.h"

#include "match/range_tree.h"

namespace sketchdet {
namespace {

// 1 - exp(-x) for x >= 0, to 0.02, without a call.
float saturate(float x) { return 1 - 1 / (1 + x * (1 + x * (0.5F + x * 0.25F))); }

// The scale, angle, gap and elastica costs (equations 2 to 5) of following `a` with `b`, where the sketch has
// `model_a` and `model_b`.
float join_cost(Line a, Line b, Point model_a, Point model_b, const MatchOptions& options) {
    const Point u = a.to - a.from, v = b.to - b.from, chord = midpoint(b.from, b.to) - midpoint(a.from, a.to);
    const float scale_a = std::sqrt(norm2(u) / norm2(model_a)),
                scale_b = std::sqrt(norm2(v) / norm2(model_b));
    const float scale = saturate(std::max(scale_a, scale_b) / std::min(scale_a, scale_b) - 1);
    const float angle = saturate(square((turn(u, v) - turn(model_a, model_b)) / pi));
    const float before = turn(u, chord) - turn(model_a, model_a + model_b),
                after = turn(chord, v) - turn(model_a + model_b, model_b);
    const float elastica = std::min(saturate(4 * (square(before) + square(after) - before * after)), 0.5F);
    return scale + angle + gap_cost(a.to, b.from, (scale_a + scale_b) / 2, options) + elastica;
}

} // namespace

float gap_cost(Point end, Point start, float scale, const MatchOptions& options) {
    return saturate(norm2(start - end) / square(options.gap_unit_cells * scale));
}

std::vector<SegmentMatch> match_segment(std::span<const Point> knots,
                                        std::span<const std::vector<LineMatch>> matches,
                                        const MatchOptions& options) {
    const std::size_t count = matches.size();
    std::vector<SegmentMatch> chains, longer;
    for (const LineMatch& m : matches[0])
        chains.push_back({m.line.from, midpoint(m.line.from, m.line.to), m.line.to, m.cost});
    std::vector<Point> ends;
    for (std::size_t i = 1; i < count; ++i) {
        ends.clear();
        for (const LineMatch& m : matches[i - 1]) ends.push_back(m.line.to);
        const RangeTree tree(ends);
        longer.clear();
        for (const LineMatch& next : matches[i]) {
            SegmentMatch best{{}, {}, next.line.to, infinity};
            int chosen = -1;
            tree.query(around(next.line.from, options.max_gap_cells), [&](int k) {
                if (chains[k].cost + next.cost > best.cost) return;
                const float cost = chains[k].cost + next.cost +
                                   options.join_weight * join_cost(matches[i - 1][k].line, next.line,
                                                                   knots[i] - knots[i - 1],
                                                                   knots[i + 1] - knots[i], options);
                if (cost < best.cost || (cost == best.cost && k < chosen)) {
                    best = {chains[k].from,
                            2 * i == count       ? midpoint(ends[k], next.line.from)
                            : 2 * i + 1 == count ? midpoint(next.line.from, next.line.to)
                                                 : chains[k].middle,
                            next.line.to, cost};
                    chosen = k;
                }
            });
            longer.push_back(best);
        }
        std::swap(chains, longer);
    }
    std::erase_if(chains, [](const SegmentMatch& chain) { return chain.cost == infinity; });
    for (SegmentMatch& chain : chains) chain.cost /= static_cast<float>(count);
    keep_cheapest(chains, matches.back().size());
    return chains;
}

} // namespace sketchdet
