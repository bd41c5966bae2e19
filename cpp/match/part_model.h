// A sketch as the coarse matcher sees it (section 3), in the unit frame.
#pragma once

#include <array>
#include <vector>

#include "base/geometry.h"

namespace sketchdet {

struct PartModel {
    struct Part {
        int parent; // Comes earlier; -1 for the root.
        Point joint;
    };
    struct Segment {
        int part;
        std::vector<Point> knots; // The ends of its subsegments.
    };
    std::vector<Part> parts;
    std::vector<Segment> segments;
    std::vector<std::array<int, 2>> pairs; // Segments of one part; the first ends where the second starts.
};

struct MatchOptions {
    // Subsegments.
    float faint_cost, root_reach_cells, reach_per_arm;
    int root_turns, limb_turns, stray_cost, turn_cost, worst_cost;
    float length_step, longer_gain, shorter_gain;
    // Segments.
    float max_gap_cells, gap_unit_cells, join_weight;
    // Pairs.
    int pair_matches;
    float gap_weight, consistency_weight, max_pair_error_cells, stiffness;
    // Votes.
    float vote_reach_cells, vote_turn_radians, same_peak_closeness;
    int vote_peaks;
    // The tree.
    float turn_price, stretch_price, joint_price;
};

// Matching happens in a square window around a proposal. Its side and the sketch's diagonal are these, in
// cells.
inline constexpr int window_cells = 64;
inline constexpr float cells_per_unit = 42;

inline Point to_cells(Point unit_frame) {
    return unit_frame * cells_per_unit + Point{window_cells / 2.F, window_cells / 2.F};
}

// Keeps the `count` cheapest, cheapest first. Equal costs keep their order.
template <class Match> void keep_cheapest(std::vector<Match>& matches, std::size_t count) {
    std::size_t kept = 0;
    for (const Match next : matches) {
        if (kept == count && next.cost >= matches[kept - 1].cost) continue;
        std::size_t at = kept < count ? kept++ : kept - 1;
        for (; at > 0 && next.cost < matches[at - 1].cost; --at) matches[at] = matches[at - 1];
        matches[at] = next;
    }
    matches.resize(kept);
}

} // namespace sketchdet
