#include "bindings/structs.h"
#include "trace/edge_grid.h"

namespace sketchdet::bindings {
namespace {

ContourOptions contour_options(const Fields& f) {
    return {.coarse_share = f.real("coarse_share", 0, 1),
            .low_threshold = f.real("low_threshold"),
            .high_threshold = f.real("high_threshold"),
            .max_link_cost = f.real("max_link_cost"),
            .link_length_cost = f.real("link_length_cost"),
            .half_salient_edgels = f.real("half_salient_edgels"),
            .shared_strength = f.real("shared_strength", 0, 1),
            .line_tolerance_px = f.real("line_tolerance_px")};
}

void check_level(Index edgels, float edge_px) {
    require(edgels <= EdgeGrid::max_edgels && edge_px >= 1 && edge_px <= 1024, "the level is too large");
}

Level find_level(const Array<Byte>& fine, const Array<Byte>& coarse, float edge_px, py::handle tuning,
                 int threads) {
    const auto map = pixel_grid(fine, "fine"), half_map = pixel_grid(coarse, "coarse");
    require(half_map.height == (map.height + 1) / 2 && half_map.width == (map.width + 1) / 2,
            "coarse: must be half the size of fine");
    // Boundaries are thinned, so at most about every other pixel becomes an edgel.
    check_level(map.size() / 2, edge_px);
    const ContourOptions options = contour_options(Fields(tuning));
    const py::gil_scoped_release unlocked;
    Contours contours = find_contours(map, half_map, options, threads);
    check_level(std::ssize(contours.edgels), edge_px);
    return {std::move(contours), edge_px, map.height, map.width};
}

Level level_from_lines(const Array<float>& array, int height, int width, float edge_px) {
    const auto lines = items<ContourLine>(array, {any, 5}, "lines");
    require(std::min(height, width) > 0, "a picture is empty or too large");
    check_level(static_cast<Index>(height) * width, edge_px);
    Index edgels = 0;
    for (const auto& [line, strength] : lines) {
        require(strength >= 0 && strength <= 1, "lines: a strength is not from 0 to 1");
        edgels += static_cast<Index>(
            std::ceil(std::max(std::abs(line.to.x - line.from.x), std::abs(line.to.y - line.from.y))));
    }
    check_level(edgels, edge_px);
    const py::gil_scoped_release unlocked;
    return {contours_along(lines, height, width), edge_px, height, width};
}

} // namespace

void bind_contours(py::module_& module) {
    py::class_<Level>(module, "Level")
        .def_property_readonly("edgels",
                               [](const Level& level) { return to_array<float>(level.contours.edgels, {6}); })
        .def_property_readonly("starts",
                               [](const Level& level) { return to_array<int>(level.contours.starts); })
        .def_property_readonly("lines",
                               [](const Level& level) { return to_array<float>(level.contours.lines, {5}); });
    module.def("find_level", &find_level);
    module.def("level_from_lines", &level_from_lines);
}

} // namespace sketchdet::bindings
