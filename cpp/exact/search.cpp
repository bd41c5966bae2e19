#include "exact/search.h"

#include "base/parallel.h"
#include "exact/twins.h"

namespace sketchdet::exact {
namespace {

// The poses that fits have settled on, so that each is judged once.
class SettledPoses {
  public:
    SettledPoses(const PhotoView& pixels, float same_pose_px)
        : same_pose_px(same_pose_px), places(pixels.height, pixels.width) {}

    // Adds the fit, unless an earlier one of the same plan has much the same pose and is as good. Says
    // whether it was added.
    bool add(int plan, float radius, const Fit& fit) {
        const Affine& a = fit.pose.affine;
        const float reach = std::ldexp(same_pose_px, fit.level);
        places.find(around({a.x, a.y}, reach), near);
        const auto repeats = [&](int k) {
            const auto& [other_plan, other] = fits[k];
            const Affine& b = other.pose.affine;
            const float apart = norm({a.x - b.x, a.y - b.y}) +
                                (norm(a.rotor() - b.rotor()) + norm(a.skew() - b.skew())) * radius;
            return other_plan == plan && other.level <= fit.level && apart < reach &&
                   other.support > fit.support - 0.05F;
        };
        if (std::ranges::any_of(near, repeats)) return false;
        places.add(around({a.x, a.y}, 0), static_cast<int>(fits.size()));
        fits.emplace_back(plan, fit);
        return true;
    }

  private:
    float same_pose_px; // In the pixels of the level that a fit reached.
    PlaceIndex places;
    std::vector<std::pair<int, Fit>> fits;
    std::vector<int> near;
};

bool is_on_mask(Grid<const Byte> mask, Point p) {
    const auto index = [](float at, int count) {
        return static_cast<int>(std::clamp(at, 0.F, static_cast<float>(count - 1)));
    };
    return mask.data == nullptr || mask[index(p.y, mask.height)][index(p.x, mask.width)] != 0;
}

std::optional<Match> judged(const Photo& photo, const Request& request, const Method& method,
                            const Candidate& candidate, const Fit& fitted) {
    const Plan& plan = *request.plans[candidate.plan];
    const Model& model = *plan.model;
    const std::optional<Fit> twin = best_twin(photo.pyramid(model), plan, fitted, method.fit);
    if (!twin || !is_on_mask(request.mask, twin->pose(model.origin))) return std::nullopt;
    const ChannelOrder order = request.orders[candidate.plan];
    Verdict verdict = judge(photo, plan, *twin, order, method.fit, method.cues, method.colours);
    const float chance = chance_of_object(verdict.cues, method.weights, method.score);
    const float score = score_of(chance, verdict, request.min_visible, method.score);
    return Match{candidate.plan,     &model, order, twin->pose,        model.box(twin->pose),
                 candidate.priority, chance, score, std::move(verdict)};
}

} // namespace

std::vector<Match> search(const PhotoView& pixels, const Request& request, const Method& method,
                          int threads) {
    const Photo photo(pixels, request.plans, threads);
    Queue queue(photo, request,
                find_peaks(photo, request, method.queue.least_response, method.queue.near_reach,
                           method.responses, method.scan, threads),
                method.queue, method.colours, threads);
    SettledPoses settled(pixels, method.fit.same_pose_px);
    std::vector<Match> matches;
    for (std::vector<Candidate> wave = queue.next(); !wave.empty(); wave = queue.next()) {
        std::vector<Fit> fits(wave.size());
        parallel_for(static_cast<int>(wave.size()), threads, [&](int k) {
            const Plan& plan = *request.plans[wave[k].plan];
            FitOptions options = method.fit;
            options.first_diagonal_px = wave[k].first_diagonal_px;
            fits[k] = fit(photo.pyramid(*plan.model), plan.model->resolutions, plan.model->diagonal,
                          wave[k].pose, plan.freedom, options);
        });
        std::vector<int> distinct;
        for (int k = 0; k < std::ssize(wave); ++k)
            if (fits[k].support >= method.fit.least_support &&
                settled.add(wave[k].plan, request.plans[wave[k].plan]->model->radius, fits[k]))
                distinct.push_back(k);
        std::vector<std::optional<Match>> found(distinct.size());
        parallel_for(static_cast<int>(distinct.size()), threads, [&](int k) {
            found[k] = judged(photo, request, method, wave[distinct[k]], fits[distinct[k]]);
        });
        for (std::size_t k = 0; k < distinct.size(); ++k)
            if (auto& match = found[k]) {
                queue.report(wave[distinct[k]], *match);
                matches.push_back(std::move(*match));
            }
    }
    for (const int k : compete(photo, matches, method.compete, threads)) matches[k].has_won = true;
    if (!request.keep_losers) std::erase_if(matches, [](const Match& match) { return !match.has_won; });
    std::ranges::stable_sort(matches, std::greater(), &Match::score);
    return matches;
}

} // namespace sketchdet::exact
