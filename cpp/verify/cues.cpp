#include "verify/cues.h"

#include "base/affine_fit.h"
#include "base/simd.h"
#include "verify/regions.h"

namespace sketchdet {
namespace {

constexpr int directions = 8;

float ratio_error(float a, float b) { return std::abs(a - b) / (std::abs(a) + std::abs(b) + 1e-9F); }

// values[links[i]] for every point.
template <class T> PerPoint<T> gathered(const T* __restrict values, const std::vector<int>& links) {
    PerPoint<T> out;
    for (std::size_t i = 0; i < links.size(); ++i) out[i] = values[links[i]];
    return out;
}

// Gives each point the mean of `values` over the points of its group.
void group_means(const float* values, const std::vector<int>& group, float* out) {
    std::array<float, max_parts> sums{}, counts{};
    for (std::size_t i = 0; i < group.size(); ++i) {
        sums[group[i]] += values[i];
        counts[group[i]] += 1;
    }
    for (int g = 0; g < max_parts; ++g) sums[g] /= std::max(counts[g], 1.F);
    for (std::size_t i = 0; i < group.size(); ++i) out[i] = sums[group[i]];
}
static_assert(directions <= max_parts);

// For each point: how far the outline follows that point's contour, and what share of the contour that is. A
// real object's boundary is a few long contours that end where the outline leaves them.
void describe_contours(const Outline& outline, const Trace& trace, const Level& level, float scale,
                       Cues& cues) {
    const int count = outline.size();
    PerPoint<int> owner;
    for (int i = 0; i < count; ++i)
        owner[i] = trace.evidence[i] > 0 ? level.contours.owner[EdgeGrid::edgel(trace.cell[i])] : -1;
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && owner[end] == owner[first]) ++end;
        const int c = owner[first];
        const float used = c < 0 ? 0 : static_cast<float>(end - first) * outline.spacing;
        const float whole =
            c < 0
                ? 1
                : static_cast<float>(level.contours.starts[c + 1] - level.contours.starts[c]) * level.edge_px;
        std::fill(&cues.points[contour_length][first], cues.points[contour_length].data() + end, used);
        std::fill(&cues.points[contour_share][first], cues.points[contour_share].data() + end,
                  std::min(used * scale / whole, 1.F));
    }
}

void describe_evidence(const Outline& outline, const Trace& trace, float hidden_share, Cues& cues) {
    const int count = outline.size();
    auto& cue = cues.points;
    const float* found = trace.evidence.data();
    const auto before = gathered(found, outline.previous), after = gathered(found, outline.next);
    for (int i = 0; i < count; ++i) cue[near_evidence][i] = (before[i] + found[i] + after[i]) * (1 / 3.F);
    const auto behind = gathered(cue[near_evidence].data(), outline.far_previous),
               ahead = gathered(cue[near_evidence].data(), outline.far_next);
    for (int i = 0; i < count; ++i)
        cue[wide_evidence][i] = (behind[i] + cue[near_evidence][i] + ahead[i]) * (1 / 3.F);
    cue[facing_evidence] = gathered(found, outline.facing);
    group_means(found, outline.part, cue[part_evidence].data());
    group_means(found, outline.direction, cue[direction_evidence].data());

    // The mean evidence without the weakest unbroken stretch. So one hidden stretch costs less than scattered
    // misses.
    const int hidden = static_cast<int>(static_cast<float>(count) * hidden_share);
    float window = 0, total = 0, least = infinity;
    for (int i = 0; i < hidden; ++i) window += found[i];
    for (int i = 0; i < count; ++i) {
        total += found[i];
        window += found[i + hidden < count ? i + hidden : i + hidden - count] - found[i];
        least = std::min(least, window);
    }
    cues.whole[unoccluded_evidence] = (total - least) / static_cast<float>(count - hidden);
    std::fill_n(cue[mean_evidence].begin(), count, total / static_cast<float>(count));
}

void describe_clutter(const Outline& outline, const Trace& trace, const EdgeGrid& grid,
                      const PerPoint<Point>& inward, const PerPoint<int>& angle, const CueOptions& options,
                      Cues& cues) {
    const int count = outline.size();
    auto& cue = cues.points;
    const std::array depths{0.F, options.near_depth, options.far_depth, -options.near_depth,
                            -options.far_depth};
    std::array<PerPoint<EdgeGrid::Cell>, 5> cells;
    for (std::size_t d = 0; d < depths.size(); ++d) {
        PerPoint<int> index;
        for (int i = 0; i < count; ++i) index[i] = grid.index(trace.traced[i] + inward[i] * depths[d]);
        for (int i = 0; i < count; ++i) cells[d][i] = grid[index[i]];
    }
    const Box frame = grid.level->frame();
    for (int i = 0; i < count; ++i) {
        const auto any = [&](int d) { return EdgeGrid::strength(cells[d][i]); };
        const auto across = [&](int d) {
            return std::abs(EdgeGrid::misalignment(cells[d][i], angle[i])) > options.crossing_radians ? any(d)
                                                                                                      : 0;
        };
        cue[crossing][i] = across(0);
        cue[inside_clutter][i] = (any(1) + any(2)) / 2;
        cue[inside_crossing][i] = (across(1) + across(2)) / 2;
        cue[outside_clutter][i] = (any(3) + any(4)) / 2;
        cue[outside_crossing][i] = (across(3) + across(4)) / 2;
        const Point at = trace.fitted[i];
        cue[off_frame][i] =
            std::min(std::min(at.x, frame.x1 - at.x), std::min(at.y, frame.y1 - at.y)) < 0 ? 1 : 0;
    }
}

void describe_shape(const Outline& outline, const Trace& trace, const Refit& fit, PerPoint<Point>& inward,
                    PerPoint<int>& angle, Cues& cues) {
    const int count = outline.size();
    auto& cue = cues.points;
    const Affine pose = fit.pose, affine = fit.affine;
    const float scale = pose.scale(), per_px = 1 / scale, side = pose.determinant() < 0 ? -1 : 1;
    const auto before = gathered(trace.fitted.data(), outline.previous),
               after = gathered(trace.fitted.data(), outline.next);
    const auto behind = gathered(trace.traced.data(), outline.far_previous),
               ahead = gathered(trace.traced.data(), outline.far_next);
    const auto opposite = gathered(trace.traced.data(), outline.facing);
    PerPoint<Point> by_part;
    for (int i = 0; i < count; ++i) by_part[i] = fit.parts[outline.part[i]](outline.points[i]);
    const Point* __restrict points = outline.points.data(), * __restrict tangents = outline.tangents.data();
    const float *__restrict sides = outline.inward.data(), *__restrict turnings = outline.turning.data(), *__restrict widths = outline.width.data();
    for (int i = 0; i < count; ++i) {
        const Point tangent = after[i] - before[i], expected = pose.linear(tangents[i]),
                    normal = perpendicular(unit(tangent)), at = trace.traced[i];
        angle[i] = EdgeGrid::angle_of(normal);
        inward[i] = normal * (scale * (sides[i] < 0 ? -side : side));
        const auto edge_turn = [&](int from) {
            return trace.evidence[i] > 0 ? std::abs(EdgeGrid::misalignment(trace.cell[i], from)) : 1;
        };
        cue[misalignment][i] = edge_turn(angle[i]);
        cue[edge_angle_error][i] = edge_turn(EdgeGrid::angle_of(perpendicular(expected)));
        cue[offset][i] = std::abs(dot(at - trace.fitted[i], normal)) * per_px;
        cue[turning_error][i] = std::abs(side * turn(at - behind[i], ahead[i] - at) - turnings[i]);
        cue[tangent_error][i] = std::abs(turn(expected, tangent));
        cue[stretch][i] = ratio_error(norm2(tangent), norm2(expected));
        cue[width_error][i] = ratio_error(side * dot(opposite[i] - at, normal) * per_px, widths[i]);
        cue[warp][i] = norm(trace.fitted[i] - affine(points[i])) * per_px;
        cue[part_error][i] = norm(at - by_part[i]) * per_px;
    }
}

} // namespace

Refit refit(const Outline& outline, const Trace& trace, bool mirrored, const CueOptions& options) {
    // Fit without the mirror, and relative to the first point, since floats are most exact near 0.
    const Affine flip{mirrored ? -1.F : 1.F, 0, 0, 0, 1, 0},
        back{1, 0, trace.fitted[0].x, 0, 1, trace.fitted[0].y};
    AffineFit whole;
    std::array<AffineFit, max_parts> parts;
    for (int i = 0; i < outline.size(); ++i) {
        const Point from{flip.xx * outline.points[i].x, outline.points[i].y};
        whole.add(from, trace.fitted[i] - trace.fitted[0]);
        parts[outline.part[i]].add(from, trace.traced[i] - trace.fitted[0]);
    }
    Refit fit{back * whole.solve(1e6F) * flip, back * whole.solve(options.affine_stiffness) * flip, {}};
    for (int p = 0; p < outline.parts; ++p)
        fit.parts[p] = back * parts[p].solve(options.part_stiffness) * flip;
    return fit;
}

Cues describe(const Outline& outline, const Trace& trace, const Refit& fit, const EdgeGrid& grid,
              const Picture& picture, float proposal, const CueOptions& options) {
    Cues cues;
    PerPoint<Point> inward;
    vectorised([&](auto) {
        const int count = outline.size();
        const float scale = fit.pose.scale();
        auto& cue = cues.points;
        PerPoint<int> angle;
        describe_contours(outline, trace, *grid.level, scale, cues);
        describe_evidence(outline, trace, options.hidden_share, cues);
        describe_shape(outline, trace, fit, inward, angle, cues);
        describe_clutter(outline, trace, grid, inward, angle, options, cues);
        for (int i = 0; i < count; ++i) {
            cue[evidence][i] = trace.evidence[i];
            cue[strength][i] = EdgeGrid::strength(trace.cell[i]);
            cue[surroundings][i] = trace.surroundings[i];
            cue[convexity][i] = outline.turning[i] * outline.inward[i];
            cue[curvature][i] = std::abs(outline.turning[i]);
            cue[distinctiveness][i] = outline.weight[i] * static_cast<float>(count);
            cue[outer][i] = std::abs(outline.inward[i]);
            cue[width][i] = std::sqrt(std::abs(outline.width[i]));
            cue[limb][i] = outline.part[i] > 0 ? 1 : 0;
        }
        float total_turning = 0;
        for (int i = 0; i < count; ++i) {
            cue[seen][i] = static_cast<float>(trace.seen[i]);
            total_turning += cue[curvature][i];
        }
        const Point rotor = fit.affine.rotor(), skew = fit.affine.skew();
        cues.whole[anisotropy] = std::sqrt(std::min(norm2(rotor), norm2(skew))) / scale;
        cues.whole[log_length] = std::log(static_cast<float>(count) * outline.spacing);
        cues.whole[log_turning] = std::log(total_turning + 1);
        cues.whole[proposal_score] = proposal;
    });
    describe_regions(outline, trace, fit, grid, picture, inward, options, cues);
    return cues;
}

} // namespace sketchdet
