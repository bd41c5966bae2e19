#include "pose/refine.h"

#include <vector>

#include "base/simd.h"

namespace sketchdet {
namespace {

constexpr int reach = 14;          // Steps of a profile on either side of the outline.
constexpr int moment_reach = 3;    // Steps on either side of a peak that locate it.
constexpr float faintest = 2;      // Grey levels per two steps.
constexpr float line_share = 0.6F; // Of samples that must see a thin line for the part to count as drawn.
constexpr int passes = 2, iterations = 6;

using Colour = Vector<float, 4>;
using Slopes = std::array<Colour, 2 * reach + 1>;

// Edges are kept relative to the starting pose's centre, which keeps their precision in a large photo.
struct Edge {
    Point model, normal;
    Point step_edge, line_centre; // The nearest step in colour, and midway to its opposite.
    float weight;
    bool is_line;
};

float inner(const Colour& a, const Colour& b) { return (a[0] * b[0] + a[2] * b[2]) + a[1] * b[1]; }

void read_colour(const PhotoView& photo, Point corner, Point at, Colour& out) {
    const Point whole{std::floor(at.x - 0.5F), std::floor(at.y - 0.5F)},
        share = at - Point{0.5F, 0.5F} - whole;
    const int x = static_cast<int>(whole.x + corner.x), y = static_cast<int>(whole.y + corner.y);
    out = Colour{};
    for (const int dy : {0, 1})
        for (const int dx : {0, 1}) {
            const Byte* p = photo.data + std::clamp(y + dy, 0, photo.height - 1) * photo.row_stride +
                            std::clamp(x + dx, 0, photo.width - 1) * photo.pixel_stride;
            const Vector<int, 4> levels{p[0], p[photo.channel_stride], p[2 * photo.channel_stride], 0};
            out += __builtin_convertvector(levels, Colour) *
                   ((dx == 1 ? share.x : 1 - share.x) * (dy == 1 ? share.y : 1 - share.y));
        }
}

// The centre of mass of a slope peak. Unlike a parabola's tip, it does not lock to the pixel grid.
float locate(const Slopes& slopes, int peak) {
    auto centre = static_cast<float>(peak);
    for (int round = 0; round < 3; ++round) {
        float mass = 1e-6F, moment = 0;
        for (int k = std::max(peak - moment_reach - 1, 0); k <= std::min(peak + moment_reach + 1, 2 * reach);
             ++k) {
            const float off = static_cast<float>(k) - centre;
            const float value = std::max(inner(slopes[k], slopes[peak]), 0.F) *
                                std::clamp(moment_reach + 0.5F - std::abs(off), 0.F, 1.F);
            mass += value;
            moment += value * off;
        }
        centre += moment / mass;
    }
    return centre - reach;
}

std::vector<Edge> measure(const PhotoView& photo, Point corner, std::span<const EdgeSample> samples,
                          const Affine& pose, float step_px, float nearness) {
    std::vector<Edge> edges;
    const Box frame{-corner.x, -corner.y, static_cast<float>(photo.width) - corner.x,
                    static_cast<float>(photo.height) - corner.y};
    for (const EdgeSample& sample : samples) {
        const Point at = pose(sample.at), normal = unit(pose.linear(sample.normal)), step = normal * step_px;
        if (!frame.contains(at)) continue;
        std::array<Colour, 2 * reach + 3> profile;
        for (int k = 0; k < std::ssize(profile); ++k)
            read_colour(photo, corner, at + step * static_cast<float>(k - reach - 1), profile[k]);
        Slopes slopes;
        std::array<float, 2 * reach + 1> energy{};
        for (int k = 0; k <= 2 * reach; ++k) {
            slopes[k] = profile[k + 2] - profile[k];
            energy[k] = inner(slopes[k], slopes[k]);
        }
        int peak = -1, opposite = 0;
        float best = square(faintest) / 8, most_opposed = 0;
        for (int k = 1; k < 2 * reach; ++k) {
            const float merit = energy[k] / (1 + square(static_cast<float>(k - reach) / nearness));
            if (energy[k] >= energy[k - 1] && energy[k] >= energy[k + 1] && merit > best) {
                best = merit;
                peak = k;
            }
        }
        if (peak < 0) continue;
        for (int k = 0; k <= 2 * reach; ++k)
            if (const float opposed = -inner(slopes[k], slopes[peak]); opposed > most_opposed) {
                most_opposed = opposed;
                opposite = k;
            }
        const bool is_line = most_opposed > 0.6F * energy[peak];
        const float offset = locate(slopes, peak);
        edges.push_back({sample.at, normal, at + step * offset,
                         at + step * (is_line ? (offset + locate(slopes, opposite)) / 2 : offset),
                         energy[peak] / (energy[peak] + 900), is_line});
    }
    if (static_cast<float>(std::ranges::count_if(edges, &Edge::is_line)) >
        line_share * static_cast<float>(edges.size()))
        for (Edge& edge : edges) edge.step_edge = edge.line_centre;
    return edges;
}

float residual(const Edge& edge, const Affine& pose) {
    return dot(edge.step_edge - pose(edge.model), edge.normal);
}
float kept_share(float residual, float cutoff) { return std::max(1 - square(residual / cutoff), 0.F); }

// Tukey's loss, as a gain.
float support(std::span<const Edge> edges, const Affine& pose, float cutoff) {
    float total = 0;
    for (const Edge& edge : edges) {
        const float kept = kept_share(residual(edge, pose), cutoff);
        total += edge.weight * kept * kept * kept;
    }
    return total;
}

// One reweighted step in shift, scale and turn. Damping leaves alone what the shape cannot tell, such as a
// disc's angle.
Affine improve(std::span<const Edge> edges, const Affine& pose, float cutoff) {
    std::array<std::array<double, 5>, 4> system{};
    const float scale = pose.scale();
    for (const Edge& edge : edges) {
        const Point arm = pose.linear(edge.model) * (1 / scale);
        const float error = residual(edge, pose);
        const double weight = edge.weight * square(kept_share(error, cutoff));
        const std::array<double, 5> row{edge.normal.x, edge.normal.y, dot(arm, edge.normal),
                                        cross(arm, edge.normal), error};
        for (int i = 0; i < 4; ++i)
            for (int j = 0; j < 5; ++j) system[i][j] += weight * row[i] * row[j];
    }
    for (int i = 0; i < 4; ++i) system[i][i] += 0.02;
    for (int i = 0; i < 4; ++i)
        for (int other = 0; other < 4; ++other) {
            const double factor = other == i ? 0 : system[other][i] / system[i][i];
            for (int j = 0; j < 5; ++j) system[other][j] -= factor * system[i][j];
        }
    const auto change = [&](int i) { return static_cast<float>(system[i][4] / system[i][i]); };
    const float grow = 1 + change(2) / scale, spin = change(3) / scale;
    return Affine{grow, -spin, pose.x + change(0), spin, grow, pose.y + change(1)} *
           Affine{pose.xx, pose.xy, 0, pose.yx, pose.yy, 0};
}

} // namespace

Affine refine_pose(const PhotoView& photo, std::span<const EdgeSample> samples, const Affine& pose) {
    return vectorised([&](auto) {
        const Point corner{std::floor(pose.x), std::floor(pose.y)};
        const Affine start = Affine{1, 0, -corner.x, 0, 1, -corner.y} * pose;
        const float step_px = std::max(0.5F, pose.scale() / 600);
        Affine refined = start;
        std::vector<Edge> edges;
        float cutoff = 8 * step_px;
        for (int pass = 0; pass < passes; ++pass) {
            edges = measure(photo, corner, samples, refined, step_px, pass == 0 ? 6 : 2);
            for (int k = 0; k < iterations; ++k) {
                refined = improve(edges, refined, cutoff);
                cutoff = std::max(0.75F * cutoff, 1.5F * step_px);
            }
        }
        const bool near = norm(refined.rotor() - start.rotor()) + norm(refined.skew() - start.skew()) <
                          0.2F * start.scale();
        return near && support(edges, refined, cutoff) > support(edges, start, cutoff)
                   ? Affine{1, 0, corner.x, 0, 1, corner.y} * refined
                   : pose;
    });
}

} // namespace sketchdet
