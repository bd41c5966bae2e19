// Offers the stages of the exact matcher one by one, for teaching and for tests. A search uses
// exact_search.cpp instead.
#include "base/parallel.h"
#include "bindings/exact_tables.h"
#include "exact/clutter.h"
#include "exact/profile.h"

namespace sketchdet::bindings {
namespace {

using namespace py::literals;

struct Levels {
    exact::Pyramid pyramid;

    explicit Levels(exact::Pyramid pyramid) : pyramid(std::move(pyramid)) {}
    // Declaring this removes the copy, which pybind11 would otherwise try to compile.
    Levels(Levels&&) = default;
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

// Runs task(0) ... task(count - 1) without the GIL. Tasks go to threads in batches, since each is small.
template <class Task> void for_each_pose(int count, int threads, const Task& task) {
    const py::gil_scoped_release unlocked;
    const int batch = std::clamp(count / 16, 1, 16);
    parallel_for((count + batch - 1) / batch, threads, [&](int b) {
        for (int k = b * batch; k < std::min((b + 1) * batch, count); ++k) task(k);
    });
}

Levels make_levels(const py::array_t<Byte>& photo, bool colour, int threads) {
    const PhotoView view = exact_view(photo);
    const py::gil_scoped_release unlocked;
    return Levels(exact::make_pyramid(view, colour, threads));
}

exact::Responses make_responses(const Levels& levels, int level, int cell_px, bool polar, int margin,
                                const py::handle& given, int threads) {
    const exact::Planes& planes = levels.at(level);
    check_cells(cell_px, margin, planes.width);
    const exact::ResponseOptions options = response_options(given);
    const py::gil_scoped_release unlocked;
    return {planes, cell_px, polar, margin, 0, (planes.height + cell_px - 1) / cell_px, options, threads};
}

py::object scan_responses(const exact::Responses& responses, const Array<float>& features,
                          const Array<float>& variants, const Array<int>& family_ends, float least_score,
                          int most, const py::handle& given, int threads) {
    const auto points =
        items<exact::Feature>(features, {exact::feature_group * exact::feature_groups, 4}, "features");
    const auto maps = items<Affine>(variants, {any, 2, 3}, "variants");
    const auto ends = items<int>(family_ends, {any}, "family_ends");
    check_families(ends, std::ssize(maps));
    require(least_score >= 0 && least_score <= 1 && most >= 0, "least_score or most: is out of range");
    const exact::ScanOptions options = scan_options(given);
    std::vector<exact::Peak> peaks;
    {
        const py::gil_scoped_release unlocked;
        peaks = exact::scan(responses, points, maps, ends, least_score, most, options, threads);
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
    const exact::Freedom freedom = freedom_of(free);
    const exact::FitOptions options = fit_options(given);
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
    module.def("find_clutter", &find_clutter);
}

} // namespace sketchdet::bindings
