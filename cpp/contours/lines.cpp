#include "base/parallel.h"
#include "contours/contours.h"

namespace sketchdet {
namespace {

constexpr int chunk_contours = 32;
constexpr float line_tolerance_px = 0.8F;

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

Contours find_contours(Grid<const Pixel> fine, Grid<const Pixel> coarse, int threads) {
    Contours contours = group(thin(fine, coarse, threads), fine.height, fine.width, threads);
    const int count = static_cast<int>(contours.starts.size()) - 1;
    std::vector<std::vector<Stroke>> chunks((count + chunk_contours - 1) / chunk_contours);
    parallel_for(static_cast<int>(chunks.size()), threads, [&](int chunk) {
        std::vector<Point> points;
        for (int c = chunk * chunk_contours; c < std::min(count, (chunk + 1) * chunk_contours); ++c) {
            const auto edgels = std::span(contours.edgels)
                                    .subspan(contours.starts[c], contours.starts[c + 1] - contours.starts[c]);
            points.clear();
            for (const Edgel& edgel : edgels) points.push_back(edgel.at);
            const std::vector<int> corners = fit_lines(points, line_tolerance_px);
            for (std::size_t k = 0; k + 1 < corners.size(); ++k) {
                const int first = corners[k], last = corners[k + 1];
                float total = 0;
                for (int i = first; i <= last; ++i) total += edgels[i].strength;
                chunks[chunk].push_back(
                    {{points[first], points[last]}, total / static_cast<float>(last - first + 1)});
            }
        }
    });
    for (const auto& strokes : chunks)
        contours.strokes.insert(contours.strokes.end(), strokes.begin(), strokes.end());
    return contours;
}

} // namespace sketchdet
