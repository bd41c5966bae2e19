#include "trace/trace.h"

#include "base/simd.h"
#include "trace/best_path.h"
#include "trace/deform.h"

namespace sketchdet {
namespace {

// Places along each normal. A path never takes the last, which keeps it symmetric.
constexpr int offsets = 16;
constexpr int centre = 7;     // The offset that lies on the outline.
constexpr int row_width = 32; // Floats in a row of scores, with room for its padding.

float agreement(EdgeGrid::Cell cell, int angle, float per_tolerance) {
    return EdgeGrid::strength(cell) *
           std::max(1 - square(EdgeGrid::misalignment(cell, angle) * per_tolerance), 0.F);
}

struct Boxes {
    PerPoint<Point> normal; // In the unit frame.
    PerPoint<int> angle;    // Of the normal in the image.
    alignas(64) PerPoint<std::array<EdgeGrid::Cell, offsets>> cells;
    alignas(64) std::array<float, std::size_t{max_outline_points} * row_width> score;
};

// Fills the boxes with the paper's edge-strength reward and its cost for leaving the model.
void sample(const Outline& outline, std::span<const Point> shape, const Affine& pose, const EdgeGrid& grid,
            float step, const TraceOptions& options, Boxes& boxes) {
    const float per_tolerance = 1 / options.angle_tolerance_radians;
    const int count = outline.size();
    PerPoint<Point> tangents;
    for (int i = 0; i < count; ++i) tangents[i] = outline.tangent(shape, i);
    for (int i = 0; i < count; ++i) {
        boxes.normal[i] = perpendicular(unit(tangents[i]));
        boxes.angle[i] = EdgeGrid::angle_of(perpendicular(pose.linear(tangents[i])));
    }
    PerPoint<std::array<int, offsets>> index;
    for (int i = 0; i < count; ++i) {
        const Point middle = pose(shape[i]), across = pose.linear(boxes.normal[i] * step);
#pragma GCC unroll 1
        for (int k = 0; k < offsets; ++k)
            index[i][k] = grid.index(middle + across * static_cast<float>(k - centre));
    }
    for (int i = 0; i < count; ++i)
        for (int k = 0; k < offsets; ++k) boxes.cells[i][k] = grid[index[i][k]];
    std::array<float, offsets> costs{};
    for (int k = 0; k < offsets; ++k)
        costs[k] =
            k > 2 * centre ? infinity : options.stray_cost * square(static_cast<float>(k - centre) / centre);
    for (Index i = 0; i < count; ++i) {
        float* rewards = &boxes.score[i * row_width + max_swerve];
#pragma GCC unroll 1
        for (int k = 0; k < offsets; ++k) {
            rewards[k] = agreement(boxes.cells[i][k], boxes.angle[i], per_tolerance) - costs[k];
        }
    }
}

void measure_surroundings(const Boxes& boxes, int count, float per_tolerance, PerPoint<float>& surroundings) {
    for (int i = 0; i < count; ++i) {
        int total = 0;
#pragma GCC unroll 1
        for (int k = 0; k < offsets; ++k)
            total += static_cast<int>(agreement(boxes.cells[i][k], boxes.angle[i], per_tolerance) * 64);
        surroundings[i] = static_cast<float>(total) / (64 * offsets);
    }
}

// Section 5.2: decides which points were seen. Two neighbouring traced points are joined if the step between
// them is like the sketch's, also across the borders of segments and parts. A point is seen if it lies in a
// chain of at least three, since shorter chains arise by chance.
void stitch(const Outline& outline, float scale, const TraceOptions& options, Trace& result) {
    const float gap = square(options.stitch_gap * outline.spacing * scale), faint = options.stitch_evidence;
    PerPoint<bool> joins_next;
    for (int i = 0; i < outline.size(); ++i) {
        const int j = outline.next[i];
        const Point slip = (result.traced[j] - result.fitted[j]) - (result.traced[i] - result.fitted[i]);
        joins_next[i] =
            j != i && std::min(result.evidence[i], result.evidence[j]) > faint && norm2(slip) < gap;
    }
    result.seen = {};
    for (int i = 0; i < outline.size(); ++i)
        if (const int before = outline.previous[i]; before != i && joins_next[before] && joins_next[i])
            result.seen[before] = result.seen[i] = result.seen[outline.next[i]] = true;
    for (int i = 0; i < outline.size(); ++i)
        result.traced[i] = result.seen[i] ? result.traced[i] : result.fitted[i];
}

} // namespace

std::vector<Point> articulate(const Outline& outline, std::span<const Affine> part_maps) {
    PerPoint<Point> moves;
    for (int i = 0; i < outline.size(); ++i)
        moves[i] = part_maps[outline.part[i]](outline.points[i]) - outline.points[i];
    std::vector<Point> shape;
    for (int i = 0; i < outline.size(); ++i) {
        const int before = outline.previous[i], after = outline.next[i];
        const Point sum = moves[outline.previous[before]] + moves[before] + moves[i] + moves[after] +
                          moves[outline.next[after]];
        shape.push_back(outline.points[i] + sum * 0.2F);
    }
    return shape;
}

Trace trace(const Outline& outline, std::span<const Point> rest, const Affine& pose, const EdgeGrid& grid,
            const TraceOptions& options) {
    Trace result;
    vectorised([&]<class Isa>(Isa) {
        const int count = outline.size();
        const Affine to_unit = pose.inverse();
        const float trust = outline.spacing * options.trust_per_length,
                    per_tolerance = 1 / options.angle_tolerance_radians;
        PerPoint<Point> shape;
        PerPoint<float> bend;
        PerPoint<int> path;
        PerPoint<Pull> pulls;
        Boxes boxes;
        std::ranges::copy(rest, shape.begin());
        std::fill_n(boxes.score.begin(), count * row_width, -infinity);
        for (std::size_t round = 0; round < options.reaches.size(); ++round) {
            const float step = options.reaches[round] / centre;
            sample(outline, shape, pose, grid, step, options, boxes);
            if (round == 0) measure_surroundings(boxes, count, per_tolerance, result.surroundings);
            // The elastica term: the square of the angle by which the path leaves the model's direction.
            for (int i = 0; i < count; ++i)
                bend[i] = outline.smooth[i] * options.bend_cost * square(step / outline.spacing);
            best_path({boxes.score.data(), count, row_width}, offsets, bend, path);
            for (int i = 0; i < count; ++i) {
                const EdgeGrid::Cell cell = boxes.cells[i][path[i]];
                const float evidence = agreement(cell, boxes.angle[i], per_tolerance);
                const Point normal = boxes.normal[i];
                float offset = static_cast<float>(path[i] - centre) * step;
                if (evidence > 0)
                    offset = dot(
                        to_unit(grid.level->contours.edgels[EdgeGrid::edgel(cell)].at * grid.level->edge_px) -
                            shape[i],
                        normal);
                result.traced[i] = pose(shape[i] + normal * offset);
                result.cell[i] = cell;
                result.evidence[i] = evidence;
                pulls[i] = {normal, dot(shape[i] - rest[i], normal) + offset, evidence * trust};
            }
            deform<Isa>(outline, rest, pulls, shape);
        }
        for (int i = 0; i < count; ++i) result.fitted[i] = pose(shape[i]);
        stitch(outline, pose.scale(), options, result);
    });
    return result;
}

} // namespace sketchdet
