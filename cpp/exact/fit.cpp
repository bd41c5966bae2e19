#include "exact/fit.h"

#include "base/simd.h"
#include "base/sum.h"
#include "exact/profile.h"

namespace sketchdet::exact {
namespace {

// What a round of the fit may change. Each is measured by how many pixels it moves the object's rim.
enum Parameter : std::uint8_t {
    shift_x,
    shift_y,
    turning,
    growth,
    stretching,
    shear,
    slant_x,
    slant_y,
    spread
};
constexpr int parameters = spread + 1;
using Step = std::array<float, parameters>;

// How well a pose lies on the photo's edges.
struct Agreement {
    float support = 0;                           // The share of the points that lie on an edge.
    float softness = 0, residual = 0, slope = 0; // Means over those points.
    float moved = 0; // The root mean square of how far the last step took the points along their normals.
};

// Memory that a thread's fits hand on to each other.
struct Scratch {
    Profiles profiles;
    std::vector<float> columns;
};
Scratch& scratch() {
    thread_local Scratch memory;
    return memory;
}

class Fitter {
  public:
    Fitter(const Freedom& freedom, const FitOptions& options, float diagonal)
        : damping(options.damping), freedom(freedom), options(options), radius(diagonal / 2) {
        free = {shift_x, shift_y, turning, spread};
        if (freedom.least_scale < freedom.greatest_scale) free.push_back(growth);
        if (freedom.stretch > 1) free.push_back(stretching);
        if (freedom.tilt) free.insert(free.end(), {shear, slant_x, slant_y});
    }

    // Improves `pose`, which is in the pixels of level `number`, and says how well it then lies.
    Agreement settle(const Planes& level, int number, const EdgePoints& points, int count, int rounds,
                     float cutoff, float settled, double first_round_damping, Pose& pose) {
        Agreement agreement;
        for (int round = 0; round < rounds; ++round) {
            measure(level, points, count, pose, 0.75F * std::max(cutoff, 1.5F), profiles);
            const double stiffness = round == 0 ? first_round_damping : 0;
            const Step step = vectorised([&](auto) {
                const Step solved = solve(points, count, pose, cutoff, stiffness, agreement.slope);
                agreement = agreement_after(points, count, solved);
                return solved;
            });
            apply(step, number, pose);
            const float moved = agreement.moved;
            const bool has_failed = agreement.support < options.least_support * (round == 0 ? 0.6F : 0.8F);
            if (has_failed ||
                (moved < std::max(settled, options.settled_share * agreement.residual) && stiffness == 0))
                break;
            cutoff = std::clamp(5 * agreement.residual + 1.5F * moved,
                                std::max(options.least_cutoff_steps, 0.4F * cutoff), cutoff);
        }
        return agreement;
    }

    double damping; // As in `FitOptions`. The last rounds of a tilted fit lower it.

  private:
    // Tukey-weighted least squares for the distances along the normals.
    Step solve(const EdgePoints& points, int count, const Pose& pose, float cutoff, double stiffness,
               float usual_slope) {
        columns.resize(static_cast<std::size_t>(parameters + 4) * count);
        const auto column = [&](int k) { return &columns[static_cast<std::size_t>(k) * count]; };
        float* __restrict distance = column(parameters);
        float* __restrict weight = column(parameters + 1);
        float* __restrict weighted = column(parameters + 2);
        const float faintest = options.faintest_slope, most_skew = options.most_skew,
                    noisy_share = options.noisy_share;
        const Profiles& p = profiles;
        for (int i = 0; i < count; ++i) {
            const float near = std::max(1 - square(p.offset[i] / cutoff), 0.F);
            const float aligned = std::max(1 - square(p.skew[i] / (1.5F * most_skew)), 0.F);
            const float energy = square(p.slope[i]), noise = square(faintest + noisy_share * usual_slope);
            weight[i] = near * near * aligned * energy / ((energy + noise) * points.step[i]);
        }
        for (int i = 0; i < count; ++i) distance[i] = p.offset[i] * points.step[i];
        for (const Parameter k : free) derivatives(k, points, count, pose, column(k));

        const int n = static_cast<int>(free.size());
        std::array<std::array<double, parameters + 1>, parameters> system{};
        for (int r = 0; r < n; ++r) {
            const float* derivative = column(free[r]);
            for (int i = 0; i < count; ++i) weighted[i] = weight[i] * derivative[i];
            for (int c = r; c < n; ++c)
                system[r][c] = system[c][r] = inner_product(weighted, column(free[c]), count);
            system[r][n] = inner_product(weighted, distance, count);
        }
        const double total = system[0][0] + system[1][1];
        for (int r = 0; r < n; ++r)
            system[r][r] += (damping + (free[r] > turning ? stiffness : 0)) * total + 1e-3;
        if (freedom.least_scale < freedom.greatest_scale) {
            const auto r = std::ranges::find(free, spread) - free.begin();
            system[r][r] += options.spread_prior * total;
            system[r][n] -= options.spread_prior * total * pose.spread;
        }
        for (int r = 0; r < n; ++r)
            for (int other = 0; other < n; ++other) {
                const double factor = other == r ? 0 : system[other][r] / system[r][r];
                for (int c = r; c <= n; ++c) system[other][c] -= factor * system[r][c];
            }
        Step step{};
        for (int r = 0; r < n; ++r) step[free[r]] = static_cast<float>(system[r][n] / system[r][r]);
        return step;
    }

    // How far each point moves along its normal for a unit of the parameter.
    void derivatives(Parameter k, const EdgePoints& points, int count, const Pose& pose,
                     float* __restrict out) {
        const Affine a = pose.affine;
        const Point slant = pose.slant;
        const float per_rim = 1 / (a.scale() * radius), per_radius = 1 / radius;
        const float *nx = profiles.normal_x.data(), *ny = profiles.normal_y.data();
        const float *x = points.x.data(), *y = points.y.data();
        const auto fill = [&](const auto& motion) {
            for (int i = 0; i < count; ++i) {
                const Point p =
                    Point{x[i], y[i]} * (1 / std::max(1 + slant.x * x[i] + slant.y * y[i], least_depth));
                out[i] = dot({nx[i], ny[i]}, motion(p)) * per_rim;
            }
        };
        switch (k) {
        case shift_x: std::copy_n(nx, count, out); break;
        case shift_y: std::copy_n(ny, count, out); break;
        case spread: std::copy_n(points.polar.data(), count, out); break;
        case turning: fill([&](Point p) { return perpendicular(a.linear(p)); }); break;
        case growth: fill([&](Point p) { return a.linear(p); }); break;
        case stretching: fill([&](Point p) { return a.linear({p.x, -p.y}); }); break;
        case shear: fill([&](Point p) { return a.linear({p.y, p.x}); }); break;
        case slant_x: fill([&](Point p) { return a.linear(p) * (-p.x * per_radius); }); break;
        case slant_y: fill([&](Point p) { return a.linear(p) * (-p.y * per_radius); }); break;
        }
    }

    // How well the edges that were just measured will lie after the step.
    Agreement agreement_after(const EdgePoints& points, int count, const Step& step) {
        const auto column = [&](int k) { return &columns[static_cast<std::size_t>(k) * count]; };
        float* __restrict left = column(parameters);
        float* __restrict motion = column(parameters + 2);
        float* __restrict supports = column(parameters + 3);
        std::fill_n(motion, count, 0.F);
        for (const Parameter k : free) {
            const float* derivative = column(k);
            const float change = step[k];
            for (int i = 0; i < count; ++i) motion[i] += derivative[i] * change;
        }
        const float faintest = options.faintest_slope, most_skew = options.most_skew,
                    on_edge = options.on_edge_steps;
        const Profiles& p = profiles;
        for (int i = 0; i < count; ++i) left[i] = std::abs(left[i] - motion[i]) / points.step[i];
        for (int i = 0; i < count; ++i)
            supports[i] = static_cast<float>(int{left[i] < on_edge} & int{p.slope[i] > faintest} &
                                             int{p.skew[i] < most_skew});
        const float total = inner_product(supports, supports, count), per_point = 1 / std::max(total, 1.F);
        return {total / static_cast<float>(count),
                inner_product(supports, p.softness.data(), count) * per_point,
                inner_product(supports, left, count) * per_point,
                inner_product(supports, p.slope.data(), count) * per_point,
                std::sqrt(inner_product(motion, motion, count) / static_cast<float>(count))};
    }

    void apply(const Step& step, int level, Pose& pose) const {
        const Affine& a = pose.affine;
        const float scale = a.scale();
        const auto share = [&](Parameter k) {
            return std::clamp(step[k] / (scale * radius), -options.most_change, options.most_change);
        };
        const float aspect = norm({a.xx, a.yx}) / norm({a.xy, a.yy});
        const float wanted = aspect * (1 + share(stretching)) / (1 - share(stretching));
        const float wider = std::sqrt(std::clamp(wanted, 1 / freedom.stretch, freedom.stretch) / aspect);
        const Affine moved = Affine{1, -share(turning), 0, share(turning), 1, 0} *
                             Affine{a.xx, a.xy, 0, a.yx, a.yy, 0} *
                             Affine{wider, share(shear), 0, share(shear), 1 / wider, 0};
        const float grown = std::clamp(scale * (1 + share(growth)), std::ldexp(freedom.least_scale, -level),
                                       std::ldexp(freedom.greatest_scale, -level));
        const float k = grown / moved.scale();
        pose.affine = Affine{k, 0, a.x + step[shift_x], 0, k, a.y + step[shift_y]} * moved;
        const Point slant = pose.slant + Point{share(slant_x), share(slant_y)} * (1 / radius);
        // Limit the slant, so that the near rim is at most twice as large as the middle.
        pose.slant = slant * std::min(1.F, 0.5F / (norm(slant) * radius + 1e-9F));
        const float widest = std::min(0.5F + options.spread_share * 2 * radius * scale, 3.F);
        pose.spread = std::clamp(pose.spread + step[spread], -widest, widest);
    }

    const Freedom& freedom;
    const FitOptions& options;
    float radius;
    std::vector<Parameter> free;
    Profiles& profiles = scratch().profiles;
    std::vector<float>& columns = scratch().columns;
};

} // namespace

int model_for(std::span<const EdgeModel> models, const Pose& pose) {
    const float scale = pose.affine.scale();
    int index = 0;
    while (index + 1 < std::ssize(models) && models[index].pixel * scale < std::numbers::sqrt2_v<float> / 2)
        ++index;
    return index;
}

Fit fit(const Pyramid& pyramid, std::span<const EdgeModel> models, float diagonal, const Pose& start,
        const Freedom& freedom, const FitOptions& options) {
    const float scale = start.affine.scale();
    const auto pixels = [&](float units, int level) { return std::ldexp(units * scale, -level); };
    // Skip the levels that are much finer than what was taught.
    int last = 0;
    while (last + 1 < std::ssize(pyramid) && pixels(models[0].pixel, last) > 2) ++last;
    int first = last;
    while (first + 1 < std::ssize(pyramid) && pixels(diagonal, first + 1) >= options.first_diagonal_px)
        ++first;

    Fitter fitter(freedom, options, diagonal);
    Fit result{start, 0, first, false};
    for (int level = first; level >= last; --level) {
        Pose pose = result.pose.at_level(level);
        const EdgePoints& points = models[model_for(models, pose)].points;
        const auto settle = [&](int count, int rounds, float cutoff, float settled, double damping = 0) {
            return fitter.settle(pyramid[level], level, points, std::min(count, points.size()), rounds,
                                 cutoff, settled, damping, pose);
        };
        Agreement agreement =
            level == first ? settle(options.first_points, options.first_rounds, options.first_cutoff_steps,
                                    options.settled_px, options.first_damping)
                           : settle(options.middle_points, options.middle_rounds, options.later_cutoff_steps,
                                    options.settled_px);
        if (agreement.support < options.least_support) {
            if (level == first) result = {pose.at_level(-level), agreement.support, level, false};
            break;
        }
        const bool complete = level == last || pose.spread > options.most_spread_px ||
                              (pixels(diagonal, level) >= options.sharp_diagonal_px &&
                               agreement.softness > options.most_softness);
        // Polish the pose with many points, unless the object differs so much from its model that they would
        // add nothing.
        if (complete && (agreement.residual < options.loose_residual_steps || freedom.tilt)) {
            if (freedom.tilt) fitter.damping = options.last_tilt_damping;
            const float cutoff = std::clamp(6 * agreement.residual, 1.F, options.later_cutoff_steps);
            agreement.support = std::max(
                settle(options.last_points, options.last_rounds, cutoff, options.finally_settled_px).support,
                options.least_support);
        }
        result = {pose.at_level(-level), agreement.support, level, complete};
        if (complete) break;
    }
    return result;
}

} // namespace sketchdet::exact
