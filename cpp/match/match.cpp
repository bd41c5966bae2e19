#include "match/match.h"

#include "base/simd.h"
#include "match/joint.h"
#include "match/part_tree.h"

namespace sketchdet {
namespace {

// The window's distance tensor.
constexpr int window_orientations = 12; // Bins in half a turn.
constexpr int window_step_cost = 32;    // For a distance of one cell.
constexpr int window_turn_cost = 24;    // For a turn by one bin.
constexpr int window_max_cost = 128;    // Distances are cut off here.
constexpr TensorOptions window{window_cells,     window_cells,     window_orientations,
                               window_step_cost, window_turn_cost, window_max_cost};
constexpr Index slack_cells = 128; // scan_plane reads whole rows, which may start or end outside the tensor.
const Affine unit_to_cells{cells_per_unit, 0, window_cells / 2.F, 0, cells_per_unit, window_cells / 2.F};

std::vector<CostedLine> lines_in_window(std::span<const ContourLine> all, const Affine& map,
                                        float faint_cost) {
    std::vector<CostedLine> lines;
    for (const ContourLine& found : all) {
        const Line line{map(found.line.from), map(found.line.to)};
        if (std::max(line.from.x, line.to.x) >= 0 && std::min(line.from.x, line.to.x) < window_cells &&
            std::max(line.from.y, line.to.y) >= 0 && std::min(line.from.y, line.to.y) < window_cells)
            lines.push_back(
                {line, static_cast<int>((1 - std::clamp(found.strength, 0.F, 1.F)) * faint_cost)});
    }
    return lines;
}

// Matches each subsegment, and chains the matches. A subsegment of a limb is looked for in a wider area the
// farther it lies from the limb's joint, since it swings farther.
std::vector<SegmentMatch> search_segment(const PartModel& model, const PartModel::Segment& segment,
                                         std::span<const Point> knots, const DistanceTensor& tensor,
                                         const MatchOptions& options) {
    int limb = segment.part;
    while (model.parts[limb].parent > 0) limb = model.parts[limb].parent;
    std::vector<std::vector<LineMatch>> matches;
    for (std::size_t i = 0; i + 1 < knots.size(); ++i) {
        const float arm =
            limb == 0 ? 0 : norm(midpoint(knots[i], knots[i + 1]) - to_cells(model.parts[limb].joint));
        matches.push_back(
            match_subsegment(tensor, {knots[i], knots[i + 1]},
                             static_cast<int>(options.root_reach_cells + options.reach_per_arm * arm),
                             limb == 0 ? options.root_turns : options.limb_turns, options));
    }
    return match_segment(knots, matches, options);
}

// The chamfer cost of all of a part's subsegments, by length, plus a price for its distortion.
float placement_cost(std::span<const Line> lines, const Affine& map, const DistanceTensor& tensor,
                     const MatchOptions& options) {
    const float distortion = options.turn_price * norm2(unit(map.rotor()) - Point{1, 0}) +
                             options.stretch_price * (square(norm(map.rotor()) - 1) + norm2(map.skew()));
    float total = 0;
    for (const Line& line : lines)
        total += norm(line.to - line.from) *
                 (tensor.line_cost({map(line.from), map(line.to)}) / window.max_cost + distortion);
    return total;
}

} // namespace

DistanceTensor window_tensor(std::span<const ContourLine> lines, const Affine& to_cells,
                             const MatchOptions& options) {
    thread_local std::vector<std::int32_t> memory(DistanceTensor::cells(window) + 2 * slack_cells);
    return {lines_in_window(lines, to_cells, options.faint_cost), window,
            std::span(memory).subspan(slack_cells), 1};
}

std::vector<Affine> match_parts(const PartModel& model, const Affine& pose, const Level& level,
                                const MatchOptions& options) {
    const Affine from_level{level.edge_px, 0, 0, 0, level.edge_px, 0};
    const DistanceTensor tensor =
        window_tensor(level.contours.lines, unit_to_cells * pose.inverse() * from_level, options);

    std::vector<std::vector<Point>> knots;
    std::vector<std::vector<SegmentMatch>> segments;
    std::vector<std::vector<Line>> lines(model.parts.size());
    for (const PartModel::Segment& segment : model.segments) {
        std::vector<Point>& points = knots.emplace_back();
        for (const Point knot : segment.knots) points.push_back(to_cells(knot));
        for (std::size_t i = 0; i + 1 < points.size(); ++i)
            lines[segment.part].push_back({points[i], points[i + 1]});
        segments.push_back(search_segment(model, segment, points, tensor, options));
    }

    std::vector<std::vector<Pair>> pairs(model.parts.size());
    std::vector<bool> paired(segments.size());
    for (const auto& [a, b] : model.pairs) {
        pairs[model.segments[a].part].push_back(match_pair(
            {knots[a].front(), knots[a].back(), knots[b].back()}, segments[a], segments[b], options));
        paired[a] = paired[b] = true;
    }
    for (std::size_t s = 0; s < segments.size(); ++s) {
        const std::vector<Point>& points = knots[s];
        const Point middle = midpoint(points[(points.size() - 1) / 2], points[points.size() / 2]);
        if (!paired[s])
            pairs[model.segments[s].part].push_back(
                match_halves({points.front(), middle, points.back()}, segments[s], options));
    }

    std::vector<PartModel::Part> parts;
    std::vector<std::vector<Placement>> placements(model.parts.size());
    for (std::size_t p = 0; p < model.parts.size(); ++p) {
        const PartModel::Part& part =
            parts.emplace_back(PartModel::Part{model.parts[p].parent, to_cells(model.parts[p].joint)});
        check_consistency(pairs[p], options);
        std::vector<Affine> maps = vote(pairs[p], part.joint, options);
        // A hidden part gets no votes. It may stay as proposed, or move with its parent.
        if (part.parent < 0)
            maps.emplace_back();
        else
            for (const Placement& parent : placements[part.parent]) maps.push_back(parent.map);
        vectorised([&](auto) {
            for (const Affine& map : maps)
                placements[p].push_back({map, placement_cost(lines[p], map, tensor, options)});
        });
    }
    const std::vector<int> chosen = choose_placements(parts, placements, options.joint_price);
    std::vector<Affine> maps;
    maps.reserve(parts.size());
    for (std::size_t p = 0; p < parts.size(); ++p)
        maps.push_back(unit_to_cells.inverse() * placements[p][chosen[p]].map * unit_to_cells);
    return maps;
}

} // namespace sketchdet
