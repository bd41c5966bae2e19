#include "exact/queue.h"

#include <bit>
#include <utility>

#include "base/parallel.h"

namespace sketchdet::exact {
namespace {

constexpr int restarted_at_once = 3;   // Of a plan's matches.
constexpr float coverage_step = 0.01F; // Less is no gain.

Pose moved(const Pose& pose, const Homography& move) {
    // A pose is its affine map after the homography whose last row is its slant.
    const auto depth = [&](int column) {
        return pose.slant.x * move[0][column] + pose.slant.y * move[1][column] + move[2][column];
    };
    const Point slant = Point{depth(0), depth(1)} * (1 / depth(2)),
                shift = Point{move[0][2], move[1][2]} * (1 / depth(2));
    const auto entry = [&](int row, int column) { return move[row][column] / depth(2); };
    const Affine flat{entry(0, 0) - shift.x * slant.x, entry(0, 1) - shift.x * slant.y, shift.x,
                      entry(1, 0) - shift.y * slant.x, entry(1, 1) - shift.y * slant.y, shift.y};
    return {pose.affine * flat, slant, 0};
}

} // namespace

Queue::Queue(const Photo& photo, const Request& request, std::vector<GridPeaks> found,
             const QueueOptions& options, const ColourOptions& colours, int threads)
    : photo(photo), request(request), options(options), colours(colours), threads(threads),
      flawless_places(photo.pixels.height, photo.pixels.width) {
    const float area = static_cast<float>(photo.pixels.height) * static_cast<float>(photo.pixels.width);
    for (GridPeaks& peaks : found) {
        const Model& model = *request.plans[peaks.plan]->model;
        const float tries = options.tries + options.tries_per_room * area / square(peaks.grid->least_px);
        lines.push_back(
            {std::move(peaks), request.effort * tries * (model.has_ground ? 1 : options.outline_factor)});
    }
}

// Looks at the appearance of as many peaks as the line's allowance calls for.
void Queue::screen(int number) {
    Line& line = lines[number];
    const auto& [plan, grid, peaks] = line.found;
    const auto wanted = static_cast<int>(
        std::min(line.allowance * options.screened_per_try, static_cast<float>(peaks.size())));
    if (wanted <= line.screened) return;
    const Model& model = *request.plans[plan]->model;
    for (; line.screened < wanted; ++line.screened) {
        const Peak& peak = peaks[line.screened];
        const Pose pose = line.found.pose(peak);
        const auto alike = [&] {
            return compare_colours(photo, model, pose, request.orders[plan], grid->left_out, colours).alike;
        };
        const float appearance =
            model.has_ground ? correlate_probes(photo, model, pose, grid->left_out)
            : model.kind == Kind::solid
                ? std::sqrt(alike() * correlate_probes(photo, model, pose, grid->left_out))
                : alike();
        const float priority =
            std::lerp(peak.score / grid->own_response, appearance, options.appearance_weight) -
            (grid->left_out.bands.empty() ? 0 : options.wave_step);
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
        const bool is_worse =
            match.priority > candidate.priority + (match.plan == candidate.plan ? 0 : options.wave_step);
        if (!is_worse || match.unexplained_px > diagonal_px / 2 || intersection(box, match.box).area() <= 0)
            continue;
        const EdgeMap& map = match.edges->map;
        unsigned on_match = 0;
        for (int k = 0; k < feature_group; ++k) {
            const int index = map.index(match.back(places[k]), match.edges->pixel);
            if (index >= 0 && (map.expected[index] != 0 || map.zones[index] == Zone::object))
                on_match |= 1U << k;
        }
        // A crop of touching parts holds pieces of its neighbours, so its matches together cover the next
        // part.
        if (match.plan != candidate.plan) on_match = covered |= on_match;
        if (4 * std::popcount(on_match) >= 3 * feature_group) return true;
    }
    return false;
}

void Queue::take(int number, std::vector<Candidate>& wave) {
    screen(number);
    Line& line = lines[number];
    std::vector<int> near;
    for (; !line.waiting.empty() && line.tried < line.allowance && line.waiting.back().priority >= floor;
         line.waiting.pop_back()) {
        const bool is_skipped = is_explained(line.waiting.back(), *line.found.grid, near);
        line.tried += is_skipped ? 1 / options.screened_per_try : 1;
        if (!is_skipped) wave.push_back(line.waiting.back());
    }
}

// A slender part with one end hidden, or a tilted region of long lines, fits almost as well when it has slid
// along them, and the edges that would pull it back are then out of reach.
void Queue::restart(std::vector<Candidate>& wave) {
    std::ranges::stable_sort(imperfect, std::greater(), &Imperfect::chance);
    std::vector<int> restarted(request.plans.size());
    for (const auto& [candidate, chance] : std::exchange(imperfect, {})) {
        if (restarted[candidate.plan]++ >= restarted_at_once) continue;
        for (const Homography& move : request.plans[candidate.plan]->restarts) {
            wave.push_back(candidate);
            wave.back().pose = moved(candidate.pose, move);
        }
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
        if (wave.empty())
            floor = floor > options.least_priority || floor <= 0 ? floor - options.wave_step : 0;
    }
    if (wave.empty()) restart(wave);
    std::ranges::stable_sort(wave, std::greater(), &Candidate::priority);
    return wave;
}

void Queue::report(const Candidate& candidate, const Match& match) {
    if (match.score >= sure && candidate.line >= 0) lines[candidate.line].allowance += options.tries_per_find;
    const float coverage = match.verdict.coverage;
    if (coverage > std::max(options.restart_coverage, candidate.to_beat + coverage_step) &&
        coverage < 1 - 2 * coverage_step)
        imperfect.push_back(
            {{match.plan, -1, match.pose, candidate.priority, candidate.first_diagonal_px, coverage},
             match.chance});
    if (match.score < options.flawless_score) return;
    // A peak is placed only to a cell, so a coarse map says whether it lies on the match.
    const auto& resolutions = match.model->resolutions;
    const float scale = candidate.first_diagonal_px / match.model->diagonal;
    const int coarse =
        std::max(model_for(resolutions, {{scale, 0, 0, 0, scale, 0}, {}, 0}), match.verdict.resolution);
    flawless_places.add(match.box, static_cast<int>(flawless.size()));
    flawless.push_back({match.plan, &resolutions[coarse], InversePose(match.pose), match.box,
                        candidate.priority, match.verdict.clutter * match.verdict.length_px});
}

} // namespace sketchdet::exact
