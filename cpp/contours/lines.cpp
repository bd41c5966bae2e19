#include "base/parallel.h"
#include "contours/contours.h"

namespace sketchdet {
namespace {

constexpr int chunk_contours = 32;

// Of the points strictly between `first` and `last`, the one farthest from their chord, or -1 if all are
// near.
int farthest(std::span<const Point> points, int first, int last, float tolerance) {
    const Point from = points[first], chord = points[last] - from;
    const float per_length = 1 / (norm2(chord) + 1e-12F);
    float worst = tolerance * tolerance;
    int found = -1;
    for (int i = first + 1; i < last; ++i) {
        const Point offset = points[i] - from;
        const float distance = norm2(offset - chord * std::clamp(dot(offset, chord) * per_length, 0.F, 1.F));
        found = distance > worst ? i : found;
        worst = std::max(worst, distance);
    }
    return found;
}

} // namespace

std::vector<int> fit_lines(std::span<const Point> points, float tolerance) {
    if (points.size() < 2) return {};
    std::vector<int> corners{0}, pending{static_cast<int>(points.size()) - 1};
    while (!pending.empty()) {
        if (const int split = farthest(points, corners.back(), pending.back(), tolerance); split >= 0) {
            pending.push_back(split);
        } else {
            corners.push_back(pending.back());
            pending.pop_back();
        }
    }
    return corners;
}

Contours find_contours(Grid<const Pixel> fine, Grid<const Pixel> coarse, const ContourOptions& options,
                       int threads) {
    Contours contours = group(thin(fine, coarse, options, threads), fine.height, fine.width, options);
    const int count = static_cast<int>(contours.starts.size()) - 1;
    std::vector<std::vector<ContourLine>> chunks((count + chunk_contours - 1) / chunk_contours);
    parallel_for(static_cast<int>(chunks.size()), threads, [&](int chunk) {
        std::vector<Point> points;
        for (int c = chunk * chunk_contours; c < std::min(count, (chunk + 1) * chunk_contours); ++c) {
            const auto edgels = std::span(contours.edgels)
                                    .subspan(contours.starts[c], contours.starts[c + 1] - contours.starts[c]);
            points.clear();
            for (const Edgel& edgel : edgels) points.push_back(edgel.at);
            const std::vector<int> corners = fit_lines(points, options.line_tolerance_px);
            for (std::size_t k = 0; k + 1 < corners.size(); ++k) {
                const int first = corners[k], last = corners[k + 1];
                float total = 0;
                for (int i = first; i <= last; ++i) total += edgels[i].strength;
                chunks[chunk].push_back(
                    {{points[first], points[last]}, total / static_cast<float>(last - first + 1)});
            }
        }
    });
    for (const auto& lines : chunks) contours.lines.insert(contours.lines.end(), lines.begin(), lines.end());
    return contours;
}

Contours contours_along(std::span<const ContourLine> lines, int height, int width) {
    // As in `thin`, the outermost pixels hold no edgel.
    const Box inner{1, 1, static_cast<float>(width - 1), static_cast<float>(height - 1)};
    Contours contours{{}, {}, {}, {lines.begin(), lines.end()}};
    bool broken = true;
    for (std::size_t k = 0; k < lines.size(); ++k) {
        const auto [from, to] = lines[k].line;
        const Point step = to - from, normal = perpendicular(unit(step));
        const float angle = heading(normal) * (1 / pi);
        const int count = static_cast<int>(std::ceil(std::max(std::abs(step.x), std::abs(step.y))));
        broken = broken || norm2(from - lines[k - 1].line.to) > 0;
        for (int i = 0; i < count; ++i) {
            const Point at = from + step * ((static_cast<float>(i) + 0.5F) / static_cast<float>(count));
            if (inner.contains(at)) {
                if (broken) contours.starts.push_back(static_cast<int>(contours.edgels.size()));
                contours.edgels.push_back({at, normal, lines[k].strength, angle < 0 ? angle + 1 : angle});
                contours.owner.push_back(static_cast<int>(contours.starts.size()) - 1);
            }
            broken = !inner.contains(at);
        }
    }
    contours.starts.push_back(static_cast<int>(contours.edgels.size()));
    return contours;
}

} // namespace sketchdet
