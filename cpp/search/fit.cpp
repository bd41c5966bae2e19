#include "search/fit.h"

#include "base/parallel.h"

namespace sketchdet {
namespace {

template <class T> void fill_row(Grid<T> table, int row, const T* values, int count, T filler) {
    std::fill(std::copy_n(values, count, table[row]), table[row + 1], filler);
}

void keep_cues(const Cues& cues, int points, const Fits& fits, int k) {
    const Grid<float> rows{fits.point_cues[k], point_cue_count, fits.traced.width};
    for (int cue = 0; cue < point_cue_count; ++cue) fill_row(rows, cue, cues.points[cue].data(), points, 0.F);
    std::ranges::copy(cues.whole, fits.whole_cues[k]);
}

// The size and the angle come from the image of the y axis, which mirroring leaves alone.
bool is_allowed(const Affine& pose, int sketch, const Scoring& scoring) {
    const Point axis{pose.xy, pose.yy};
    const float size = norm(axis);
    const Scoring::Angles& angles = scoring.angles[sketch];
    return size >= scoring.least_size && size <= scoring.greatest_size &&
           dot(axis, angles.middle) >= size * angles.least_cosine;
}

} // namespace

void fit(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
         std::span<const Start> starts, const Verifier& verifier, const FitOptions& options, const Fits& fits,
         int threads) {
    parallel_for(static_cast<int>(starts.size()), threads, [&](int k) {
        const Start& start = starts[k];
        const Outline& outline = *sketches[start.sketch];
        const EdgeGrid& grid = *layers[start.layer]->grid;
        const int points = outline.size();
        const Trace path = trace(outline, articulate(outline, start.bends), start.pose, grid, options.trace);
        const Refit maps = refit(outline, path, start.pose.determinant() < 0, options.cues);
        Cues cues =
            describe(outline, path, maps, grid, layers[start.layer]->picture, start.score, options.cues);
        if (fits.whole_cues.width > 0) keep_cues(cues, points, fits, k);
        const Scoring& scoring = options.scoring;
        fits.log_odds[k] = is_allowed(maps.pose, start.sketch, scoring)
                               ? verifier.log_odds(cues, points) - scoring.offsets[start.sketch]
                               : -infinity;
        fits.boxes[k] = bounds(std::span(path.fitted).first(points));
        fits.poses[k] = maps.pose;
        fill_row(fits.part_maps, k, maps.parts.data(), outline.parts, maps.pose);
        fill_row(fits.traced, k, path.traced.data(), points, path.traced[0]);
        fill_row(fits.seen, k, path.seen.data(), points, false);
    });
}

} // namespace sketchdet
