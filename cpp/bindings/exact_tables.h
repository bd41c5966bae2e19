// Reads and checks the tables and options of detect/exact.
#pragma once

#include "appearance/appearance.h"
#include "bindings/structs.h"
#include "exact/search.h"

namespace sketchdet::bindings {

inline constexpr int most_margin = 1024; // Empty cells around a response map.
// Profiles hold a pixel's row and column in a float, and its index in an int.
inline constexpr int max_exact_side_px = 1 << 24;
inline constexpr Index max_exact_pixels = 1 << 30;

inline PhotoView exact_view(const py::array_t<Byte>& photo) {
    const PhotoView view = photo_view(photo);
    require(std::max(view.height, view.width) <= max_exact_side_px &&
                Index{view.height + 1} * (view.width + 2) < max_exact_pixels,
            "photo: is too large");
    return view;
}

inline void check_not_singular(const Affine& map) {
    require(map.scale() > 1e-4F && map.scale() > 0.01F * (norm(map.rotor()) + norm(map.skew())),
            "poses: one is singular");
}

inline std::span<const exact::Pose> exact_poses(const Array<float>& array) {
    const auto poses = items<exact::Pose>(array, {any, 3, 3}, "poses");
    for (const exact::Pose& pose : poses) check_not_singular(pose.affine);
    return poses;
}

// The limits keep every offset into a response map within an int, in which the scan holds it.
inline void check_cells(int cell_px, int margin, int level_width) {
    require(cell_px >= 1 && cell_px <= 3 && margin >= 2 && margin <= most_margin &&
                Index{margin} * level_width < 1 << 26,
            "cell_px or margin: is out of range");
}

inline std::vector<float> bounded_list(const Fields& fields, const char* name, const Shape& shape,
                                       float least, float most = max_coordinate) {
    std::vector<float> values = fields.list<float>(name, shape);
    if (std::ranges::any_of(values, [&](float value) { return value < least || value > most; }))
        throw py::value_error(std::string(name) + ": out of range");
    return values;
}

inline void check_families(std::span<const int> ends, Index variants) {
    int start = 0;
    for (const int end : ends) {
        require(end > start && end - start <= exact::most_variants && end <= variants,
                "family_ends: must divide the variants into families of at most 256");
        start = end;
    }
}

inline exact::ResponseOptions response_options(py::handle given) {
    const Fields fields(given);
    const float noise_slope = fields.real("noise_slope", 0, 50.F);
    return {noise_slope, fields.real("clear_slope", noise_slope + 1, 100.F),
            fields.real("neighbour_share", 0, 1), fields.real("texture_discount", 0, 1)};
}

inline exact::ScanOptions scan_options(py::handle given) {
    const Fields fields(given);
    return {fields.real("early_slack", 0, 1), fields.real("rival_share", 0, 1),
            fields.real("same_pose_cells", 0, 100.F)};
}

inline exact::FitOptions fit_options(py::handle given) {
    const Fields fields(given);
    const auto points = [&](const char* name) {
        return fields.whole(name, exact::point_block, 1 << 20) / exact::point_block * exact::point_block;
    };
    const auto rounds = [&](const char* name) { return fields.whole(name, 1, 100); };
    const auto number = [&](const char* name) { return fields.real(name, 1e-4F); };
    return {.first_diagonal_px = number("first_diagonal_px"),
            .first_points = points("first_points"),
            .middle_points = points("middle_points"),
            .last_points = points("last_points"),
            .first_rounds = rounds("first_rounds"),
            .middle_rounds = rounds("middle_rounds"),
            .last_rounds = rounds("last_rounds"),
            .faintest_slope = number("faintest_slope"),
            .most_skew = number("most_skew"),
            .least_support = number("least_support"),
            .most_softness = number("most_softness"),
            .most_spread_px = number("most_spread_px"),
            .sharp_diagonal_px = number("sharp_diagonal_px"),
            .spread_share = number("spread_share"),
            .first_cutoff_steps = fields.real("first_cutoff_steps", 1, 100),
            .later_cutoff_steps = fields.real("later_cutoff_steps", 1, 100),
            .least_cutoff_steps = fields.real("least_cutoff_steps", 1e-4F, 1),
            .on_edge_steps = number("on_edge_steps"),
            .noisy_share = number("noisy_share"),
            .most_change = fields.real("most_change", 1e-4F, 0.5F),
            .settled_px = number("settled_px"),
            .finally_settled_px = number("finally_settled_px"),
            .settled_share = number("settled_share"),
            .loose_residual_steps = number("loose_residual_steps"),
            .damping = fields.precise_share("damping"),
            .first_damping = fields.precise_share("first_damping"),
            .last_tilt_damping = fields.precise_share("last_tilt_damping"),
            .spread_prior = fields.precise_share("spread_prior"),
            .same_pose_px = number("same_pose_px"),
            .key_reach_px = fields.real("key_reach_px", 0.01F),
            .key_grades = number("key_grades")};
}

inline exact::Freedom freedom_of(py::handle given) {
    const Fields fields(given);
    const float least_scale = fields.real("least_scale", 1e-4F);
    return {least_scale, fields.real("greatest_scale", least_scale), fields.real("stretch", 1, 20.F),
            fields.get<bool>("tilt")};
}

inline exact::EdgeModel edge_model(py::handle given) {
    const Fields fields(given);
    exact::EdgeModel model;
    model.pixel = fields.real("pixel", 1e-3F);
    exact::EdgePoints& points = model.points;
    points.x = fields.list<float>("x", {any});
    const int count = points.size();
    require(count > 0 && count % exact::point_block == 0, "x: must hold a multiple of 8 points");
    const auto column = [&](const char* name, float least, float most = max_coordinate) {
        return bounded_list(fields, name, {count}, least, most);
    };
    constexpr float longest_normal = 1.01F;
    points.y = column("y", -max_coordinate);
    points.normal_x = column("normal_x", -longest_normal, longest_normal);
    points.normal_y = column("normal_y", -longest_normal, longest_normal);
    points.step = column("step", 1);
    points.polar = column("polar", 0, 1);
    model.contrast = column("contrast", 0);
    model.ground_side = column("ground_side", -1, 1);
    model.length = fields.real("length");
    model.softness = fields.real("softness", -max_coordinate);
    const auto expected = fields.array<std::uint16_t>("expected");
    model.map.expected = copied<std::uint16_t>(expected, {any, any}, "expected");
    require(expected.size() > 0 && std::max(expected.shape(0), expected.shape(1)) <= max_side_px,
            "expected: is empty or too large");
    model.map.height = static_cast<int>(expected.shape(0));
    model.map.width = static_cast<int>(expected.shape(1));
    model.map.zones = fields.list<exact::Zone, Byte>("zones", {model.map.height, model.map.width});
    model.map.corner = fields.list<Point, float>("corner", {2})[0];
    return model;
}

} // namespace sketchdet::bindings
