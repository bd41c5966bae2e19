#include "cut/segmentation.h"

#include <tuple>

#include "base/affine_fit.h"
#include "base/simd.h"
#include "base/workspace.h"
#include "cut/raster.h"

namespace sketchdet {
namespace {

using Colours = Grid<const std::array<Byte, 3>>;

// Whether an affine map of the sketch explains what was seen, so that nothing is missing.
bool is_exact(const PatchFit& fit, const SegmentationOptions& options) {
    const auto seen = static_cast<float>(std::ranges::count(fit.seen, true));
    if (seen < options.exact_seen_share * static_cast<float>(fit.seen.size())) return false;
    AffineFit pairs;
    for (std::size_t i = 0; i < fit.drawn.size(); ++i)
        if (fit.seen[i]) pairs.add(fit.drawn[i], fit.traced[i]);
    const Affine map = pairs.solve(0);
    float aside = 0;
    for (std::size_t i = 0; i < fit.drawn.size(); ++i) {
        const Point tangent = unit(map.linear(fit.drawn[fit.next[i]] - fit.drawn[i]));
        if (fit.seen[i]) aside += std::abs(cross(tangent, fit.traced[i] - map(fit.drawn[i])));
    }
    return aside < options.exact_error_cells * seen;
}

Buffer<Byte> figure_of(Colours colours, Grid<const Point> bodies, const CutOptions& options) {
    Buffer<Byte> body(colours.size()), taken(colours.size()), figure(colours.size());
    for (int k = 0; k < bodies.height; ++k)
        fill_polygon({bodies[k], bodies[k + 1]},
                     {(k == 0 ? body : taken).data(), colours.height, colours.width});
    if (bodies.height > 1)
        for (std::size_t i = 0; i < body.size(); ++i) taken[i] &= 1 - body[i];
    Buffer<float> depth(colours.size());
    signed_distances({body.data(), colours.height, colours.width}, depth.data());
    cut_by_colour({colours, depth.data(), taken.data()}, options, figure.data());
    return figure;
}

float area_of(std::span<const Point> path) {
    float twice = cross(path.back(), path.front());
    for (std::size_t i = 1; i < path.size(); ++i) twice += cross(path[i - 1], path[i]);
    return std::abs(twice) / 2;
}

// Whether the colours change enough around a point. It is false at the patch's border.
bool has_contrast(Colours colours, Point point, int least) {
    const int x = floor_int(point.x), y = floor_int(point.y);
    if (std::min(x, y) < 1 || x >= colours.width - 1 || y >= colours.height - 1) return false;
    int contrast = 0;
    for (int channel = 0; channel < 3; ++channel) {
        Byte low = 255, high = 0;
        for (int k = 0; k < 9; ++k) {
            low = std::min(low, colours[y + k / 3 - 1][x + k % 3 - 1][channel]);
            high = std::max(high, colours[y + k / 3 - 1][x + k % 3 - 1][channel]);
        }
        contrast += high - low;
    }
    return contrast > least;
}

// Moves the border's points that lie near a seen stretch of the traced outline onto that stretch, since the
// trace is more exact than the cut.
void snap(const PatchFit& fit, float reach, Border& border) {
    const std::vector<Point> points = border.points;
    std::vector<float> nearest(points.size(), square(reach));
    for (std::size_t i = 0; i < fit.traced.size(); ++i) {
        const int j = fit.next[i];
        if (!fit.seen[i] || !fit.seen[j] || !fit.outer[i] || !fit.outer[j]) continue;
        const Point start = fit.traced[i], step = fit.traced[j] - start;
        const float per_length2 = 1 / (norm2(step) + 1e-9F);
        for (std::size_t k = 0; k < points.size(); ++k) {
            const float along = std::min(std::max(dot(points[k] - start, step) * per_length2, 0.F), 1.F);
            const Point foot = start + step * along, before = border.points[k];
            const float distance2 = norm2(foot - points[k]);
            const bool is_nearer = distance2 < nearest[k];
            border.points[k] = {is_nearer ? foot.x : before.x, is_nearer ? foot.y : before.y};
            nearest[k] = std::min(nearest[k], distance2);
        }
    }
    for (std::size_t k = 0; k < points.size(); ++k)
        border.seen[k] |= static_cast<Byte>(nearest[k] < square(reach));
}

} // namespace

std::vector<Border> segment_object(Colours colours, const PatchFit& fit, const SegmentationOptions& options) {
    if (is_exact(fit, options)) return {};
    const Buffer<Byte> figure = figure_of(colours, fit.bodies, options.cut);
    auto paths = borders_of({figure.data(), colours.height, colours.width});
    std::erase_if(paths, [&](const auto& path) { return area_of(path) < options.least_area_cells; });
    std::ranges::sort(paths, {},
                      [](const auto& path) { return std::tuple(-std::ssize(path), path[0].y, path[0].x); });
    std::vector<Border> borders;
    for (const std::vector<Point>& path : paths) {
        Border& border = borders.emplace_back();
        // Keeping every other point, averaged, smooths the pixel steps.
        for (std::size_t i = 0, count = path.size(); i < count; i += 2) {
            const Point point = (path[(i + count - 1) % count] + path[i] + path[(i + 1) % count]) * (1.F / 3);
            border.points.push_back(point);
            border.seen.push_back(static_cast<Byte>(has_contrast(colours, point, options.least_contrast)));
        }
        vectorised([&](auto) { snap(fit, options.snap_cells, border); });
    }
    return borders;
}

} // namespace sketchdet
