#include "exact/queue.h"

#include <bit>
#include <utility>

#include "base/parallel.h"

namespace sketchdet::exact {
namespace {

// The pose that first applies `move` to the model.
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
        GridQueue& grid = grids.emplace_back();
        grid.found = std::move(peaks);
        grid.allowance = request.effort * tries * (model.has_ground ? 1 : options.outline_factor);
    }
}

// Gives a priority to more of a grid's peaks, by their scan score and appearance. It looks at a few peaks for
// each try that the grid is allowed.
void Queue::screen(int number) {
    GridQueue& source = grids[number];
    const int plan = source.found.plan;
    const PoseGrid* grid = source.found.grid;
    const std::vector<Peak>& peaks = source.found.peaks;
    const auto wanted = static_cast<int>(
        std::min(source.allowance * options.screened_per_try, static_cast<float>(peaks.size())));
    if (wanted <= source.screened) return;
    const Model& model = *request.plans[plan]->model;
    for (; source.screened < wanted; ++source.screened) {
        const Peak& peak = peaks[source.screened];
        const Pose pose = source.found.pose(peak);
        const auto alike = [&] {
            return compare_colours(photo, model, pose, request.orders[plan], grid->left_out, colours).alike;
        };
        const float appearance =
            model.has_ground ? correlate_probes(photo, model, pose, grid->left_out)
            : model.kind == Kind::solid
                ? std::sqrt(alike() * correlate_probes(photo, model, pose, grid->left_out))
                : alike();
        const float priority =
            std::lerp(peak.score / grid->example_response, appearance, options.appearance_weight) -
            (grid->left_out.bands.empty() ? 0 : options.wave_step);
        if (priority >= options.least_priority || source.screened == 0)
            source.waiting.push_back({plan, number, pose, priority, grid->first_diagonal_px});
    }
    std::ranges::stable_sort(source.waiting, {}, &Candidate::priority);
}

// Whether a candidate need not be fitted, because most of it lies on flawless matches with a higher priority.
// Those leave it no edges to explain.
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
        // Matches of other plans count together, but a match of the same plan must cover the candidate alone.
        // An example cropped among touching parts includes pieces of its neighbours, so two of its matches
        // could together cover the part between them.
        if (match.plan != candidate.plan) on_match = covered |= on_match;
        if (4 * std::popcount(on_match) >= 3 * feature_group) return true;
    }
    return false;
}

void Queue::take(int number, std::vector<Candidate>& wave) {
    screen(number);
    GridQueue& source = grids[number];
    std::vector<int> near;
    for (; !source.waiting.empty() && source.tried < source.allowance &&
           source.waiting.back().priority >= floor;
         source.waiting.pop_back()) {
        const bool is_skipped = is_explained(source.waiting.back(), *source.found.grid, near);
        source.tried += is_skipped ? 1 / options.screened_per_try : 1;
        if (!is_skipped) wave.push_back(source.waiting.back());
    }
}

// Retries the best imperfect matches from shifted poses. A slender part with one end hidden, or a tilted
// region of long lines, fits almost as well when it has slid along its length. The edges that would pull it
// back are then out of reach.
void Queue::restart(std::vector<Candidate>& wave) {
    std::ranges::stable_sort(imperfect, std::greater(), &Imperfect::chance);
    std::vector<int> restarted(request.plans.size());
    for (const auto& [candidate, chance] : std::exchange(imperfect, {})) {
        if (restarted[candidate.plan]++ >= options.most_restarted) continue;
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
            if (const auto& pose_grids = request.plans[plan]->grids; !pose_grids.empty())
                wave.push_back({plan, -1, pose, 1, pose_grids[0].first_diagonal_px});
    while (wave.empty() && floor > -options.wave_step) {
        std::vector<std::vector<Candidate>> taken(grids.size());
        parallel_for(static_cast<int>(grids.size()), threads, [&](int k) { take(k, taken[k]); });
        for (const auto& candidates : taken) wave.insert(wave.end(), candidates.begin(), candidates.end());
        if (wave.empty())
            floor = floor > options.least_priority || floor <= 0 ? floor - options.wave_step : 0;
    }
    if (wave.empty()) restart(wave);
    std::ranges::stable_sort(wave, std::greater(), &Candidate::priority);
    return wave;
}

void Queue::report(const Candidate& candidate, const Match& match) {
    if (match.score >= sure_score && candidate.grid >= 0)
        grids[candidate.grid].allowance += options.tries_per_find;
    const float coverage = match.verdict.coverage;
    if (coverage > std::max(options.restart_coverage, candidate.to_beat + options.least_coverage_gain) &&
        coverage < 1 - 2 * options.least_coverage_gain)
        imperfect.push_back(
            {{match.plan, -1, match.pose, candidate.priority, candidate.first_diagonal_px, coverage},
             match.chance});
    if (match.score < options.flawless_score) return;
    // A peak's place is known only to a cell. So use a coarse map to tell whether a peak lies on this match.
    const auto& resolutions = match.model->resolutions;
    const float scale = candidate.first_diagonal_px / match.model->diagonal;
    const int coarse =
        std::max(model_for(resolutions, {{scale, 0, 0, 0, scale, 0}, {}, 0}), match.verdict.resolution);
    flawless_places.add(match.box, static_cast<int>(flawless.size()));
    flawless.push_back({match.plan, &resolutions[coarse], InversePose(match.pose), match.box,
                        candidate.priority, match.verdict.clutter * match.verdict.length_px});
}

} // namespace sketchdet::exact
