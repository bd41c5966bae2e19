#include "exact/queue.h"

#include <bit>
#include <utility>

#include "base/parallel.h"

namespace sketchdet::exact {

Queue::Queue(const Photo& photo, const Request& request, std::vector<GridPeaks> found, const QueueOptions& options,
             const ColourOptions& colours, int threads)
    : photo(photo), request(request), options(options), colours(colours), threads(threads),
      flawless_places(photo.pixels.height, photo.pixels.width) {
    const float area = static_cast<float>(photo.pixels.height) * static_cast<float>(photo.pixels.width);
    for (GridPeaks& peaks : found) {
        const Model& model = *request.plans[peaks.plan]->model;
        const float tries = options.tries + options.tries_per_room * area / square(peaks.grid->least_px);
        lines.push_back({std::move(peaks), request.effort * tries * (model.has_ground ? 1 : options.outline_factor)});
    }
}

// Looks at the appearance of as many peaks as the line's allowance calls for.
void Queue::screen(int number) {
    Line& line = lines[number];
    const auto& [plan, grid, peaks] = line.found;
    const auto wanted = static_cast<int>(std::min(line.allowance * options.screened_per_try, static_cast<float>(peaks.size())));
    if (wanted <= line.screened) return;
    const Model& model = *request.plans[plan]->model;
    for (; line.screened < wanted; ++line.screened) {
        const Peak& peak = peaks[line.screened];
        const Pose pose = line.found.pose(peak);
        const auto alike = [&] { return compare_colours(photo, model, pose, request.orders[plan], {}, colours).alike; };
        const float appearance = model.has_ground            ? correlate_probes(photo, model, pose)
                                 : model.kind == Kind::solid ? std::sqrt(alike() * correlate_probes(photo, model, pose))
                                                             : alike();
        const float priority = std::lerp(std::min(peak.score / grid->own_response, 1.F), appearance, options.appearance_weight);
        if (priority >= options.least_priority || line.screened == 0)
            line.waiting.push_back({plan, number, pose, priority, grid->first_diagonal_px});
    }
    std::ranges::stable_sort(line.waiting, {}, &Candidate::priority);
}

// Whether nearly all of a candidate lies on flawless matches, which leave no edge there for it to explain.
bool Queue::is_explained(const Candidate& candidate, const PoseGrid& grid, std::vector<int>& near) const {
    if (flawless.empty()) return false;
    std::array<Point, feature_group> places;
    for (int k = 0; k < feature_group; ++k) places[k] = candidate.pose(grid.features[k].at);
    const Box box = bounds(places);
    flawless_places.find(box, near);
    const float diagonal_px = request.plans[candidate.plan]->model->diagonal * candidate.pose.affine.scale();
    unsigned covered = 0;
    for (const int number : near) {
        const Flawless& match = flawless[number];
        const bool is_worse = match.priority > candidate.priority + (match.plan == candidate.plan ? 0 : options.wave_step);
        if (!is_worse || match.unexplained_px > diagonal_px / 2 || intersection(box, match.box).area() <= 0) continue;
        const EdgeMap& map = match.edges->map;
        for (int k = 0; k < feature_group; ++k) {
            const int index = map.index(match.back(places[k]), match.edges->pixel);
            if (index >= 0 && (map.expected[index] != 0 || map.zones[index] == Zone::object)) covered |= 1U << k;
        }
    }
    return 4 * std::popcount(covered) >= 3 * feature_group;
}

void Queue::take(int number, std::vector<Candidate>& wave) {
    screen(number);
    Line& line = lines[number];
    std::vector<int> near;
    for (; !line.waiting.empty() && line.tried < line.allowance && line.waiting.back().priority >= floor; line.waiting.pop_back()) {
        const bool is_skipped = is_explained(line.waiting.back(), *line.found.grid, near);
        line.tried += is_skipped ? 1 / options.screened_per_try : 1;
        if (!is_skipped) wave.push_back(line.waiting.back());
    }
}

std::vector<Candidate> Queue::next() {
    std::vector<Candidate> wave;
    if (!std::exchange(has_started, true))
        for (const auto& [plan, pose] : request.near)
            if (const auto& grids = request.plans[plan]->grids; !grids.empty())
                wave.push_back({plan, -1, pose, 1, grids[0].first_diagonal_px});
    while (wave.empty() && floor > -options.wave_step) {
        std::vector<std::vector<Candidate>> taken(lines.size());
        parallel_for(static_cast<int>(lines.size()), threads, [&](int k) { take(k, taken[k]); });
        for (const auto& candidates : taken) wave.insert(wave.end(), candidates.begin(), candidates.end());
        if (wave.empty()) floor = floor > options.least_priority || floor <= 0 ? floor - options.wave_step : 0;
    }
    std::ranges::stable_sort(wave, std::greater(), &Candidate::priority);
    return wave;
}

void Queue::report(const Candidate& candidate, const Match& match) {
    if (match.score >= sure && candidate.line >= 0) lines[candidate.line].allowance += options.tries_per_find;
    if (match.score < options.flawless_score) return;
    // A peak is placed only to a cell, so a coarse map says whether it lies on the match.
    const auto& resolutions = match.model->resolutions;
    const float scale = candidate.first_diagonal_px / match.model->diagonal;
    const int coarse = std::max(model_for(resolutions, {{scale, 0, 0, 0, scale, 0}, {}, 0}), match.verdict.resolution);
    flawless_places.add(match.box, static_cast<int>(flawless.size()));
    flawless.push_back({match.plan, &resolutions[coarse], InversePose(match.pose), match.box, candidate.priority,
                        match.verdict.clutter * match.verdict.length_px});
}

} // namespace sketchdet::exact
