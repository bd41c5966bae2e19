#include "bindings/structs.h"
#include "cut/segmentation.h"

namespace sketchdet::bindings {
namespace {

CutOptions cut_options(const Fields& f) {
    return {.most_prior = f.real("most_prior"),
            .rise_per_cell = f.real("rise_per_cell"),
            .fall_per_cell = f.real("fall_per_cell"),
            .ground_bias = f.real("ground_bias"),
            .chroma_step_levels = f.real("chroma_step_levels", 1),
            .most_colour_odds = f.real("most_colour_odds"),
            .unseen_share = f.real("unseen_share", 1e-9F),
            .most_likeness = f.real("most_likeness"),
            .figure_cells = f.real("figure_cells"),
            .ground_cells = f.real("ground_cells"),
            .anchor_cells = f.real("anchor_cells"),
            .coupling = f.real("coupling"),
            .coupling_levels = f.real("coupling_levels", 1),
            .passes = f.whole("passes", 1, 100),
            .rounds = f.whole("rounds", 0, 100)};
}

SegmentationOptions segmentation_options(const Fields& f) {
    return {.cut = cut_options(Fields(f.get<py::object>("cut"))),
            .exact_error_cells = f.real("exact_error_cells"),
            .exact_seen_share = f.real("exact_seen_share"),
            .least_area_cells = f.real("least_area_cells"),
            .snap_cells = f.real("snap_cells"),
            .least_contrast = f.whole("least_contrast", 0, 3 * 255)};
}

py::list run_segment(const Array<Byte>& colours, py::handle table, py::handle tuning) {
    const auto cells = items<std::array<Byte, 3>>(colours, {any, any, 3}, "colours");
    require(!cells.empty() && std::max(colours.shape(0), colours.shape(1)) <= max_side_px,
            "a picture is empty or too large");
    const Fields f(table);
    const auto body_array = f.array<float>("bodies");
    const auto bodies = items<Point>(body_array, {any, any, 2}, "bodies");
    require(!bodies.empty(), "bodies: there is none");
    const auto drawn = f.list<Point, float>("drawn", {any, 2});
    const py::ssize_t count = std::ssize(drawn);
    const auto traced = f.list<Point, float>("traced", {count, 2});
    const auto next = f.indices("next", count, count);
    const auto seen = f.array<bool>("seen"), outer = f.array<bool>("outer");
    const PatchFit fit{.bodies = {bodies.data(), static_cast<int>(body_array.shape(0)),
                                  static_cast<int>(body_array.shape(1))},
                       .drawn = drawn,
                       .traced = traced,
                       .next = next,
                       .seen = items<bool>(seen, {count}, "seen"),
                       .outer = items<bool>(outer, {count}, "outer")};
    const SegmentationOptions options = segmentation_options(Fields(tuning));
    std::vector<Border> borders;
    {
        const py::gil_scoped_release unlocked;
        borders = segment_object(
            {cells.data(), static_cast<int>(colours.shape(0)), static_cast<int>(colours.shape(1))}, fit,
            options);
    }
    py::list found;
    for (const Border& border : borders)
        found.append(make_struct("Border", to_array<float>(border.points, {2}), to_array<bool>(border.seen)));
    return found;
}

} // namespace

void bind_cut(py::module_& module) { module.def("segment_object", &run_segment); }

} // namespace sketchdet::bindings
