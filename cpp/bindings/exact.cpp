#include "base/parallel.h"
#include "bindings/structs.h"
#include "exact/clutter.h"
#include "exact/compete.h"
#include "exact/fit.h"
#include "exact/profile.h"
#include "exact/scan.h"

namespace sketchdet::bindings {
namespace {

using namespace py::literals;

struct Levels {
    exact::Pyramid pyramid;

    explicit Levels(exact::Pyramid pyramid) : pyramid(std::move(pyramid)) {}
    Levels(Levels&&) = default; // And no copy, which pybind11 would otherwise try to compile.
    [[nodiscard]] const exact::Planes& at(int level) const {
        require(level >= 0 && level < std::ssize(pyramid), "level: is not in the pyramid");
        return pyramid[level];
    }
};

struct EdgeModels {
    std::vector<exact::EdgeModel> models;
    float diagonal;

    [[nodiscard]] const exact::EdgeModel& at(int index) const {
        require(index >= 0 && index < std::ssize(models), "resolution: is not one of the model's");
        return models[index];
    }
};

std::span<const exact::Pose> exact_poses(const Array<float>& array) {
    const auto poses = items<exact::Pose>(array, {any, 3, 3}, "poses");
    for (const exact::Pose& pose : poses)
        require(pose.affine.scale() > 1e-4F &&
                    pose.affine.scale() > 0.01F * (norm(pose.affine.rotor()) + norm(pose.affine.skew())),
                "poses: one is singular");
    return poses;
}

// Runs task(0) ... task(count - 1) without the GIL, in batches that are worth a thread's while.
template <class Task> void for_each_pose(int count, int threads, const Task& task) {
    const py::gil_scoped_release unlocked;
    const int batch = std::clamp(count / 16, 1, 16);
    parallel_for((count + batch - 1) / batch, threads, [&](int b) {
        for (int k = b * batch; k < std::min((b + 1) * batch, count); ++k) task(k);
    });
}

Levels make_levels(const py::array_t<Byte>& photo, bool colour, int threads) {
    const PhotoView view = photo_view(photo);
    // Profiles hold a pixel's row and column in a float, and its index in an int.
    require(std::max(view.height, view.width) <= 1 << 24 &&
                Index{view.height + 1} * (view.width + 2) < 1 << 30,
            "photo: is too large");
    const py::gil_scoped_release unlocked;
    return Levels(exact::make_pyramid(view, colour, threads));
}

exact::Responses make_responses(const Levels& levels, int level, int cell_px, bool polar, int margin,
                                const py::handle& given, int threads) {
    const exact::Planes& planes = levels.at(level);
    require((cell_px == 2 || cell_px == 3) && margin >= 2 && margin <= 1024,
            "cell_px or margin: is out of range");
    const exact::ResponseOptions options{
        Fields(given).real("noise_slope", 0, 50.F), Fields(given).real("clear_slope", 1, 100.F),
        Fields(given).real("neighbour_share", 0, 1), Fields(given).real("texture_discount", 0, 1)};
    require(options.clear_slope >= options.noise_slope + 1 && Index{margin} * planes.width < 1 << 26,
            "clear_slope or margin: is out of range");
    const py::gil_scoped_release unlocked;
    return {planes, cell_px, polar, margin, options, threads};
}

py::object scan_responses(const exact::Responses& responses, const Array<float>& features,
                          const Array<float>& variants, const Array<int>& family_ends, float least_score,
                          int most, const py::handle& given, int threads) {
    const auto own =
        items<exact::Feature>(features, {exact::feature_group * exact::feature_groups, 4}, "features");
    const auto maps = items<Affine>(variants, {any, 2, 3}, "variants");
    const auto ends = items<int>(family_ends, {any}, "family_ends");
    int start = 0;
    for (const int end : ends) {
        require(end > start && end - start <= exact::most_variants && end <= std::ssize(maps),
                "family_ends: must divide the variants into families of at most 256");
        start = end;
    }
    require(least_score >= 0 && least_score <= 1 && most >= 0, "least_score or most: is out of range");
    const exact::ScanOptions options{Fields(given).real("early_slack", 0, 1),
                                     Fields(given).real("rival_share", 0, 1),
                                     Fields(given).real("same_pose_cells", 0, 100.F)};
    std::vector<exact::Peak> peaks;
    {
        const py::gil_scoped_release unlocked;
        peaks = exact::scan(responses, own, maps, ends, least_score, most, options, threads);
    }
    py::array_t<int> variant(std::ssize(peaks));
    py::array_t<float> places(Shape{std::ssize(peaks), 2}), scores(std::ssize(peaks));
    for (Index k = 0; k < std::ssize(peaks); ++k) {
        writable<Point>(places)[k] =
            Point{static_cast<float>(peaks[k].x), static_cast<float>(peaks[k].y)} + peaks[k].shift;
        variant.mutable_data()[k] = peaks[k].variant;
        scores.mutable_data()[k] = peaks[k].score;
    }
    return make_struct("Peaks", "cells"_a = places, "variants"_a = variant, "scores"_a = scores);
}

exact::EdgeModel edge_model(const py::handle& given) {
    exact::EdgeModel model{Fields(given).real("pixel", 1e-3F), {}, {}};
    const auto column = [&](const char* name, Index count) {
        return copied<float>(Fields(given).array<float>(name), {count}, name);
    };
    exact::EdgePoints& points = model.points;
    points.x = column("x", any);
    const int count = points.size();
    require(count > 0 && count % exact::point_block == 0, "x: must hold a multiple of 8 points");
    points = {points.x,
              column("y", count),
              column("normal_x", count),
              column("normal_y", count),
              column("step", count),
              column("polar", count)};
    require(std::ranges::min(points.step) >= 1, "step: must be at least 1");
    const auto expected = Fields(given).array<std::uint16_t>("expected");
    model.map.expected = copied<std::uint16_t>(expected, {any, any}, "expected");
    require(expected.size() > 0 && std::max(expected.shape(0), expected.shape(1)) <= max_side_px,
            "expected: is empty or too large");
    model.map.height = static_cast<int>(expected.shape(0));
    model.map.width = static_cast<int>(expected.shape(1));
    model.map.zones =
        copied<exact::Zone>(Fields(given).array<Byte>("zones"), {model.map.height, model.map.width}, "zones");
    model.map.corner = items<Point>(Fields(given).array<float>("corner"), {2}, "corner")[0];
    return model;
}

EdgeModels make_edge_models(const py::sequence& sequence, float diagonal) {
    const py::tuple resolutions(sequence); // Keeps the items alive, which a sequence need not do.
    require(!resolutions.empty() && diagonal >= 1 && diagonal <= max_coordinate,
            "a model needs points and a size");
    EdgeModels models{{}, diagonal};
    for (const py::handle given : resolutions) models.models.push_back(edge_model(given));
    return models;
}

py::object fit_edges(const EdgeModels& models, const Levels& levels, const Array<float>& poses,
                     const py::handle& free, const py::handle& given, int threads) {
    const auto starts = exact_poses(poses);
    const float least_scale = Fields(free).real("least_scale", 1e-4F);
    const exact::Freedom freedom{least_scale, Fields(free).real("greatest_scale", least_scale),
                                 Fields(free).real("stretch", 1, 20.F), Fields(free).get<bool>("tilt")};
    const auto points = [&](const char* name) {
        return Fields(given).whole(name, exact::point_block, 1 << 20) / exact::point_block *
               exact::point_block;
    };
    const auto rounds = [&](const char* name) { return Fields(given).whole(name, 1, 100); };
    const auto number = [&](const char* name) { return Fields(given).real(name, 1e-4F); };
    const exact::FitOptions options{
        number("first_diagonal_px"), points("first_points"),   points("middle_points"),
        points("last_points"),       rounds("first_rounds"),   rounds("middle_rounds"),
        rounds("last_rounds"),       number("faintest_slope"), number("most_skew"),
        number("least_support"),     number("most_softness"),  number("most_spread_px"),
        number("sharp_diagonal_px"), number("spread_share")};
    const auto count = static_cast<int>(starts.size());
    py::array_t<float> fitted(Shape{count, 3, 3}), support(count);
    py::array_t<int> level(count);
    py::array_t<bool> complete(count);
    for_each_pose(count, threads,
                  [&, to_pose = writable<exact::Pose>(fitted), to_support = support.mutable_data(),
                   to_level = level.mutable_data(), to_complete = complete.mutable_data()](int k) {
                      const exact::Fit found = exact::fit(levels.pyramid, models.models, models.diagonal,
                                                          starts[k], freedom, options);
                      to_pose[k] = found.pose;
                      to_support[k] = found.support;
                      to_level[k] = found.level;
                      to_complete[k] = found.complete;
                  });
    return make_struct("EdgeFits", "poses"_a = fitted, "support"_a = support, "levels"_a = level,
                       "complete"_a = complete);
}

py::object measure_edges(const EdgeModels& models, int resolution, const Levels& levels, int level,
                         const Array<float>& poses, float nearness, int threads) {
    using exact::Profiles;
    const auto given = exact_poses(poses);
    const exact::EdgePoints& points = models.at(resolution).points;
    const exact::Planes& planes = levels.at(level);
    require(nearness >= 0.01F, "nearness: is out of range");
    constexpr std::array members{&Profiles::offset,   &Profiles::slope,  &Profiles::skew,
                                 &Profiles::softness, &Profiles::behind, &Profiles::ahead};
    const Index count = std::ssize(given);
    py::array_t<float> tables(Shape{std::ssize(members), count, points.size()});
    for_each_pose(static_cast<int>(count), threads, [&, out = tables.mutable_data()](int k) {
        Profiles profiles;
        exact::measure(planes, points, points.size(), given[k].at_level(level), nearness, profiles);
        for (Index m = 0; m < std::ssize(members); ++m)
            std::ranges::copy(profiles.*members[m], out + (m * count + k) * points.size());
    });
    const auto table = [&](int m) { return py::object(tables[py::int_(m)]); };
    return make_struct("Profiles", "offset"_a = table(0), "slope"_a = table(1), "skew"_a = table(2),
                       "softness"_a = table(3), "behind"_a = table(4), "ahead"_a = table(5));
}

py::array_t<float> read_tones(const EdgeModels& models, int resolution, const Levels& levels, int level,
                              const Array<float>& poses, int threads) {
    const auto given = exact_poses(poses);
    const exact::EdgePoints& points = models.at(resolution).points;
    const exact::Planes& planes = levels.at(level);
    py::array_t<float> tones(Shape{std::ssize(given), points.size()});
    for_each_pose(static_cast<int>(given.size()), threads, [&, out = tones.mutable_data()](int k) {
        exact::read_tones(planes, points, given[k].at_level(level), out + Index{k} * points.size());
    });
    return tones;
}

py::object find_clutter(const EdgeModels& models, int resolution, const Levels& levels, int level,
                        const Array<float>& poses, const Array<float>& faintest, int threads) {
    const auto given = exact_poses(poses);
    const auto slopes = items<float>(faintest, {std::ssize(given)}, "faintest");
    const exact::EdgeModel& model = models.at(resolution);
    const exact::Planes& planes = levels.at(level);
    const auto count = static_cast<int>(given.size());
    py::array_t<float> unexplained(Shape{count, exact::clutter_cells * exact::clutter_cells}),
        explained(count), surrounding(count);
    for_each_pose(count, threads,
                  [&, cells = unexplained.mutable_data(), lengths = explained.mutable_data(),
                   around = surrounding.mutable_data()](int k) {
                      const exact::Clutter found =
                          exact::find_clutter(planes, model, given[k].at_level(level), slopes[k]);
                      std::ranges::copy(found.unexplained, cells + k * found.unexplained.size());
                      lengths[k] = found.explained;
                      around[k] = found.surrounding;
                  });
    return make_struct("Clutter", "unexplained"_a = unexplained, "explained"_a = explained,
                       "surrounding"_a = surrounding);
}

py::array_t<int> compete(const py::tuple& owners, const Array<int>& resolutions, const Array<float>& poses,
                         const Array<bool>& seen, const Array<float>& scores, const py::handle& given) {
    const auto models = pointers_to<EdgeModels>(owners);
    const Index count = std::ssize(models);
    const auto where = exact_poses(poses);
    const auto indices = items<int>(resolutions, {count}, "resolutions");
    const auto flags =
        items<std::array<Byte, exact::claimed_points>>(seen, {count, exact::claimed_points}, "seen");
    const auto own_scores = items<float>(scores, {count}, "scores");
    require(std::ssize(where) == count, "poses: must be as many as the models");
    std::vector<exact::Claim> claims;
    for (Index k = 0; k < count; ++k) {
        std::uint64_t bits = 0;
        for (int i = 0; i < exact::claimed_points; ++i) bits |= std::uint64_t{flags[k][i] != 0} << i;
        claims.push_back({&models[k]->at(indices[k]), where[k], bits, own_scores[k]});
    }
    const exact::CompeteOptions options{
        Fields(given).real("most_shared", 0, 1), Fields(given).real("clear_margin", 0, 1),
        Fields(given).real("inner_ratio", 0, 1), Fields(given).real("least_seen", 0, 1)};
    return to_array<int>(exact::compete(claims, options));
}

} // namespace

void bind_exact(py::module_& module) {
    const py::class_<Levels> pyramid(module, "Pyramid");
    const py::class_<exact::Responses> responses(module, "Responses");
    py::class_<EdgeModels>(module, "EdgeModel").def(py::init(&make_edge_models));
    module.def("make_pyramid", &make_levels);
    module.def("make_responses", &make_responses);
    module.def("scan_responses", &scan_responses);
    module.def("fit_edges", &fit_edges);
    module.def("measure_edges", &measure_edges);
    module.def("read_tones", &read_tones);
    module.def("find_clutter", &find_clutter);
    module.def("compete", &compete);
}

} // namespace sketchdet::bindings
