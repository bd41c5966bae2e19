#include "exact/cues.h"

#include "base/simd.h"
#include "base/sum.h"
#include "exact/clutter.h"
#include "exact/profile.h"

namespace sketchdet::exact {
namespace {

constexpr int coarse_points = 192;                  // The most that are judged at the coarse level.
constexpr int cover_points = most_cover_places / 2; // From each level, to infer the cover.
constexpr float tiny = 1e-6F;

// 0 at `none`, rising in a straight line to 1 at `whole`, and constant beyond both.
float ramp(float value, float none, float whole) {
    return std::min(std::max((value - none) / (whole - none), 0.F), 1.F);
}

// What one level of the photo shows of the model's edges. Each list has a value from 0 to 1 for each point.
struct EdgeEvidence {
    const EdgeModel* model = nullptr;
    const Planes* level = nullptr;
    Pose pose;
    int count = 0;
    Profiles profiles;
    std::vector<float> seen;
    // Not seen, because something of the object's tone touches the object there.
    std::vector<float> merged;
    std::vector<float> in_frame, visible;
    // The mean slope of the seen edges; and its ratio to their slope in the model.
    float slope = 0, gain = 0;

    void read(const Pyramid& pyramid, const Model& whole, const Pose& fitted, int number, int most_points,
              const FitOptions& fitting, const CueOptions& options) {
        level = &pyramid[number];
        pose = fitted.at_level(number);
        model = &whole.resolutions[model_for(whole.resolutions, pose)];
        count = std::min(most_points, model->points.size());
        measure(*level, model->points, count, pose, 1.2F * options.in_place_px, profiles);
        for (auto* values : {&seen, &merged, &in_frame}) values->resize(count);
        vectorised([&](auto) {
            mark_in_place(profiles, count, fitting, options, seen.data());
            slope = inner_product(seen.data(), profiles.slope.data(), count) / (total(seen) + tiny);
            gain = slope * total(seen) / (inner_product(seen.data(), model->contrast.data(), count) + tiny);
            // Count an edge as missing if it is much fainter than expected. An edge with no fixed light side
            // may be fainter than the others, since its ground may have nearly the object's tone.
            const float *polar = model->points.polar.data(), *contrast = model->contrast.data();
            const float *slopes = profiles.slope.data(), share = options.faded_share * gain;
            const float faintest = 0.75F * fitting.faintest_slope;
            float* __restrict credit = seen.data();
            for (int i = 0; i < count; ++i) {
                const float faded = std::max(share * contrast[i] * (0.25F + 0.75F * polar[i]), faintest);
                credit[i] *= ramp(slopes[i], faded, 2 * faded);
            }
            mark_inside(model->points, count, pose,
                        {0, 0, static_cast<float>(level->width), static_cast<float>(level->height)},
                        in_frame.data());
            mark_merged();
        });
        visible = in_frame;
    }

    static void mark_in_place(const Profiles& found, int count, const FitOptions& fitting,
                              const CueOptions& options, float* __restrict out) {
        const float near = options.in_place_px, skew = fitting.most_skew;
        const float *offsets = found.offset.data(), *skews = found.skew.data();
        for (int i = 0; i < count; ++i)
            out[i] = ramp(std::abs(offsets[i]), 2 * near, near) * ramp(skews[i], 1.5F * skew, 0.85F * skew);
    }

    // Marks the unseen points of the outline that have the object's tone on both sides. The tones of object
    // and ground are estimated from the seen points.
    void mark_merged() {
        const float *side = model->ground_side.data(), *credit = seen.data(), *framed = in_frame.data();
        const float *ahead = profiles.ahead.data(), *behind = profiles.behind.data();
        const float weight = sum_of(count, [&](int i) { return credit[i] * side[i] * side[i]; }) + tiny;
        const float middle =
            sum_of(count, [&](int i) { return credit[i] * side[i] * side[i] * (ahead[i] + behind[i]); }) /
            (2 * weight);
        const float outwards =
            sum_of(count, [&](int i) { return credit[i] * side[i] * (ahead[i] - behind[i]); });
        float* __restrict out = merged.data();
        for (int i = 0; i < count; ++i) {
            const float most_outside =
                std::max((ahead[i] - middle) * outwards, (behind[i] - middle) * outwards);
            out[i] = most_outside < 0 ? (1 - credit[i]) * side[i] * side[i] * framed[i] : 0;
        }
    }

    [[nodiscard]] float total(const std::vector<float>& values) const {
        return total_of(values.data(), count);
    }
    [[nodiscard]] float among_visible(const std::vector<float>& values) const {
        return inner_product(values.data(), visible.data(), count) / (total(visible) + tiny);
    }
    template <class Term> [[nodiscard]] float among_seen(const Term& term) const {
        const float* credit = seen.data();
        return sum_of(count, [&](int i) { return credit[i] * term(i); }) / (total(seen) + tiny);
    }
    [[nodiscard]] float length_px() const { return model->length * pose.affine.scale(); }
};

Cover infer_cover(const EdgeEvidence& fine, const EdgeEvidence& coarse, const CueOptions& options) {
    Places places;
    std::vector<float> gains;
    for (const EdgeEvidence* edges : {&fine, &coarse}) {
        const int count = std::min(edges->count, cover_points);
        const EdgePoints& points = edges->model->points;
        places.x.insert(places.x.end(), points.x.begin(), points.x.begin() + count);
        places.y.insert(places.y.end(), points.y.begin(), points.y.begin() + count);
        for (int i = 0; i < count; ++i)
            gains.push_back(edges->in_frame[i] * (1 - (1 + options.seen_cost) * edges->seen[i]));
        if (&fine == &coarse) break;
    }
    return find_cover(places, gains, options.cover_cost * static_cast<float>(gains.size()));
}

// The photo's unexplained edges, as shares of all the edges there.
struct ClutterShares {
    float all = 0, visible = 0, surrounding = 0;
    float worst_spot = 0; // Unexplained and missing edges together, in the worst block of four cells.
};

ClutterShares clutter_shares(const EdgeEvidence& edges, const Cover& cover, const CueOptions& options) {
    const EdgeModel& model = *edges.model;
    Clutter found = find_clutter(*edges.level, model, edges.pose, options.clutter_slope * edges.slope);
    const Point cell = Point{static_cast<float>(model.map.width), static_cast<float>(model.map.height)} *
                       (model.pixel / clutter_cells);
    float all = 0, visible = 0;
    for (int row = 0, k = 0; row < clutter_cells; ++row)
        for (int column = 0; column < clutter_cells; ++column, ++k) {
            all += found.unexplained[k];
            const Point middle{(static_cast<float>(column) + 0.5F) * cell.x,
                               (static_cast<float>(row) + 0.5F) * cell.y};
            if (cover.hides(model.map.corner + middle)) found.unexplained[k] = 0;
            visible += found.unexplained[k];
        }
    const float length = edges.length_px(), per_point = length / static_cast<float>(edges.count);
    const auto index = [](float at, float side) {
        return std::clamp(static_cast<int>(at / side), 0, clutter_cells - 1);
    };
    for (int i = 0; i < edges.count; ++i)
        if (const float missing = edges.visible[i] * (1 - edges.seen[i] - edges.merged[i]); missing > 0)
            found.unexplained[index(model.points.y[i] - model.map.corner.y, cell.y) * clutter_cells +
                              index(model.points.x[i] - model.map.corner.x, cell.x)] += missing * per_point;
    float worst = 0;
    for (int k = 0; k + clutter_cells + 1 < std::ssize(found.unexplained); ++k)
        if ((k + 1) % clutter_cells != 0)
            worst = std::max(worst, found.unexplained[k] + found.unexplained[k + 1] +
                                        found.unexplained[k + clutter_cells] +
                                        found.unexplained[k + clutter_cells + 1]);
    const float shown = edges.total(edges.visible) * per_point + tiny;
    return {all / (all + length), visible / (visible + shown),
            found.surrounding / (found.surrounding + length), worst / (worst + shown)};
}

// The share of the edges that is seen, for the direction in which that share is least. A plain bar matches
// the sides of a slender part but not its ends, which this reveals. It is the smaller generalised eigenvalue
// of the second moments of the seen normals against those of all normals.
float weakest_direction(const EdgeEvidence& edges) {
    const float *x = edges.model->points.normal_x.data(), *y = edges.model->points.normal_y.data();
    const auto moments = [&](const auto& weight) {
        const auto moment = [&](const float* u, const float* v) {
            return sum_of(edges.count, [&](int i) { return weight(i) * u[i] * v[i]; });
        };
        return std::array{moment(x, x), moment(x, y), moment(y, y)};
    };
    const float *seen = edges.seen.data(), *merged = edges.merged.data();
    const auto [a, b, c] = moments([&](int i) { return seen[i] + merged[i] / 2; });
    const auto [p, q, r] = moments([](int) { return 1.F; });
    const float determinant = p * r - q * q + 1e-3F,
                half_trace = (a * r + c * p - 2 * b * q) / (2 * determinant);
    return half_trace - std::sqrt(std::max(square(half_trace) - (a * c - b * b) / determinant, 0.F));
}

// How often an edge like the model's turns up a few pixels beside its place, where the model has none.
float chance_of_edge(const EdgeEvidence& edges, const FitOptions& fitting, const CueOptions& options) {
    thread_local Profiles profiles;
    const EdgePoints& beside = edges.model->beside;
    measure(*edges.level, beside, beside.size(), edges.pose, 1.2F * options.in_place_px, profiles);
    std::array<float, beside_count> in_place{};
    EdgeEvidence::mark_in_place(profiles, beside.size(), fitting, options, in_place.data());
    const float faded = std::max(options.faded_share * edges.slope, fitting.faintest_slope);
    const float* slopes = profiles.slope.data();
    return sum_of(beside.size(), [&](int i) { return in_place[i] * ramp(slopes[i], faded, 2 * faded); }) /
           static_cast<float>(beside.size());
}

// The numbers of the fine and the coarse level.
std::pair<int, int> judged_levels(const Pyramid& pyramid, const Model& model, const Fit& fit,
                                  const CueOptions& options) {
    const float scale = fit.pose.affine.scale(), diagonal_px = scale * model.diagonal;
    const auto level = [&](float pixel_px) {
        return std::min(std::ilogb(std::max(pixel_px, 1.F)), static_cast<int>(pyramid.size()) - 1);
    };
    const int finest = level(std::max(2 * diagonal_px / options.fine_diagonal_px,
                                      std::numbers::sqrt2_v<float> * scale * model.resolutions[0].pixel));
    const int coarse = level(diagonal_px / options.coarse_diagonal_px);
    const int fine = std::max(fit.complete ? fit.level : std::min(fit.level - 1, coarse), finest);
    return {fine, std::max(coarse, fine)};
}

void add_edge_cues(const EdgeEvidence& fine, const EdgeEvidence& coarse, const FitOptions& fitting,
                   Verdict& verdict) {
    Cues& cues = verdict.cues;
    const auto count = static_cast<float>(fine.count);
    const float hidden = fine.total(fine.in_frame) - fine.total(fine.visible);
    verdict.coverage = fine.total(fine.seen) / count;
    cues.visible = fine.total(fine.visible) / count;
    cues.seen_fine = fine.among_visible(fine.seen);
    cues.seen_coarse = coarse.among_visible(coarse.seen);
    cues.whole_seen = coarse.total(coarse.seen) / static_cast<float>(coarse.count);
    cues.merged = fine.among_visible(fine.merged);
    cues.seen_under_cover =
        (fine.total(fine.seen) - inner_product(fine.seen.data(), fine.visible.data(), fine.count)) /
        (hidden + 0.05F * count);
    cues.weakest_direction = weakest_direction(coarse);
    const float *skews = coarse.profiles.skew.data(), *coarse_slopes = coarse.profiles.slope.data();
    const float *shown = coarse.visible.data(), most_skew = fitting.most_skew,
                faintest = fitting.faintest_slope;
    cues.nearby = sum_of(coarse.count,
                         [&](int i) {
                             const float weight = shown[i];
                             return ((skews[i] < most_skew) & (coarse_slopes[i] > faintest)) ? weight : 0;
                         }) /
                  (coarse.total(coarse.visible) + tiny);

    const float *offsets = fine.profiles.offset.data(), *steps = fine.model->points.step.data();
    const float *slopes = fine.profiles.slope.data(), *contrast = fine.model->contrast.data();
    const float *softness = fine.profiles.softness.data(), gain = fine.gain;
    cues.residual = fine.among_seen([&](int i) { return std::abs(offsets[i]); });
    verdict.residual_px = std::sqrt(fine.among_seen([&](int i) { return square(offsets[i] * steps[i]); }));
    cues.uneven_contrast = fine.among_seen([&](int i) {
        return std::abs(slopes[i] - gain * contrast[i]) / (slopes[i] + gain * contrast[i] + tiny);
    });
    cues.thinness = ramp(fine.model->softness - fine.among_seen([&](int i) { return softness[i]; }), 0, 1);
    const float mean_contrast = total_of(contrast, fine.count) / count + tiny;
    cues.texture = sum_of(fine.count, [&](int i) { return std::abs(contrast[i] - mean_contrast); }) /
                   (count * mean_contrast);
    cues.faintness = 1 / (1 + coarse.slope / 8);
    cues.polar = total_of(fine.model->points.polar.data(), fine.count) / count;
}

} // namespace

Verdict judge(const Photo& photo, const Plan& plan, const Fit& fit, ChannelOrder order,
              const FitOptions& fitting, const CueOptions& options, const ColourOptions& colours) {
    const Model& model = *plan.model;
    const Pyramid& pyramid = photo.pyramid(model);
    const auto [fine_level, coarse_level] = judged_levels(pyramid, model, fit, options);
    thread_local std::array<EdgeEvidence, 2> evidence;
    EdgeEvidence &fine = evidence[0], &coarse = evidence[coarse_level > fine_level ? 1 : 0];
    fine.read(pyramid, model, fit.pose, fine_level, std::numeric_limits<int>::max(), fitting, options);
    if (&coarse != &fine)
        coarse.read(pyramid, model, fit.pose, coarse_level, coarse_points, fitting, options);
    thread_local SeenPatch seen_patch;
    seen_patch.read(photo, model, fit.pose);
    const float step = 2 * coarse.slope + 1; // About the height of an edge, in grey levels.
    const Cover cover = infer_cover(fine, coarse, options);
    const PatchMatch whole = seen_patch.compare(model, {}, step / 3);
    const PatchMatch patch = cover.bands.empty() ? whole : seen_patch.compare(model, cover, step / 3);

    Verdict verdict{};
    Cues& cues = verdict.cues;
    vectorised([&](auto) {
        for (EdgeEvidence* edges : {&fine, &coarse})
            cover.hide(edges->model->points, edges->count, edges->visible.data());
        add_edge_cues(fine, coarse, fitting, verdict);
    });
    cues.edges_beside = chance_of_edge(fine, fitting, options);

    const Cover with_rim = cover.with_rim(model.diagonal);
    const ClutterShares clutter = clutter_shares(fine, with_rim, options);
    cues.clutter_fine = clutter.visible;
    cues.clutter_coarse =
        &coarse == &fine ? clutter.visible : clutter_shares(coarse, with_rim, options).visible;
    cues.surrounding = clutter.surrounding;
    cues.worst_spot = clutter.worst_spot;

    cues.correlation = patch.correlation;
    cues.whole_correlation = whole.correlation;
    cues.whole_similarity = whole.similarity;
    cues.worst_tones = patch.worst_error / (patch.worst_error + step);
    // Edges are also missed where a part merely varies. So a cover counts as hiding the part only where the
    // tones have changed too.
    verdict.visible = std::max(cues.visible, fine.total(fine.in_frame) / static_cast<float>(fine.count) *
                                                 (1 - patch.changed));
    cues.similarity = patch.similarity;
    cues.tone_error = patch.error / (patch.error + step);
    const ColourMatch colour = compare_colours(photo, model, fit.pose, order, cover, colours);
    cues.unchanged = model.has_ground ? patch.unchanged : colour.unchanged;
    cues.colour_mismatch = colour.mismatch;
    cues.hue_mismatch = colour.mismatch * colour.colourfulness;
    cues.colours_alike = colour.alike;
    cues.hues_alike = colour.alike * colour.colourfulness;

    cues.edge_length = fine.length_px() / (fine.length_px() + 200);
    cues.relative_edge_length = fine.model->length / (fine.model->length + 4 * model.diagonal);
    cues.has_ground = model.has_ground ? 1 : 0;
    cues.solid = model.kind == Kind::solid ? 1 : 0;

    cues.stretchy = plan.freedom.stretch > 1 && !plan.freedom.tilt ? 1 : 0;

    verdict.resolution = static_cast<int>(fine.model - model.resolutions.data());
    verdict.clutter = clutter.all;
    verdict.residual_px = std::ldexp(verdict.residual_px, fine_level);
    verdict.contrast = fine.gain;
    verdict.length_px = std::ldexp(fine.length_px(), fine_level);
    verdict.seen.resize(fine.count);
    for (int i = 0; i < fine.count; ++i) verdict.seen[i] = fine.seen[i] > 0.5F ? 1 : 0;
    return verdict;
}

} // namespace sketchdet::exact
