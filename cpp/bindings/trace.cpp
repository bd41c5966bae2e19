#include "bindings/search.h"
#include "search/fit.h"
#include "verify/suppress.h"

namespace sketchdet::bindings {
namespace {

TraceOptions trace_options(const Fields& f) {
    auto reaches = f.list<float>("reaches", {any});
    require(!reaches.empty() && std::ranges::all_of(reaches, [](float w) { return w > 0 && w <= 1; }),
            "reaches: must be above 0 and at most 1");
    return {.reaches = std::move(reaches),
            .angle_tolerance_radians = f.real("angle_tolerance_radians", 0.01F),
            .stray_cost = f.real("stray_cost"),
            .bend_cost = f.real("bend_cost"),
            .trust_per_length = f.real("trust_per_length"),
            .stitch_gap = f.real("stitch_gap"),
            .stitch_evidence = f.real("stitch_evidence")};
}

CueOptions cue_options(const Fields& f) {
    return {.affine_stiffness = f.real("affine_stiffness", 1e-3F),
            .part_stiffness = f.real("part_stiffness", 1e-3F),
            .hidden_share = f.real("hidden_share", 0, 0.9F),
            .crossing_radians = f.real("crossing_radians"),
            .near_depth = f.real("near_depth"),
            .far_depth = f.real("far_depth"),
            .side_depth = f.real("side_depth"),
            .beyond_depth = f.real("beyond_depth"),
            .unseen_share = f.real("unseen_share", 1e-9F, 1),
            .off_frame_weight = f.real("off_frame_weight", 1e-3F, 1),
            .faint_step_levels = f.real("faint_step_levels", 1e-3F),
            .chroma = chroma_steps(f)};
}

Scoring scoring_of(const Fields& f, py::ssize_t sketches) {
    return {.least_size = f.real("least_size"),
            .greatest_size = f.real("greatest_size"),
            .angles = f.list<Scoring::Angles, float>("angles", {sketches, 3}),
            .offsets = f.list<float>("offsets", {sketches})};
}

SuppressOptions suppress_options(const Fields& f) {
    return {.same_boundary_distance = f.real("same_boundary_distance"),
            .same_box_iou = f.real("same_box_iou"),
            .box_weight = f.real("box_weight"),
            .most_shared = f.real("most_shared"),
            .sample_step = f.whole("sample_step", 1, max_outline_points),
            .least_log_odds = f.get<float>("least_log_odds"),
            .sure_log_odds = f.get<float>("sure_log_odds"),
            .most_kept = f.whole("most_kept", 0, std::numeric_limits<int>::max())};
}

std::vector<Probe> probes_of(py::handle table, int points) {
    const Fields f(table);
    const auto offsets = f.list<Point, float>("offsets", {any, 2});
    const auto anchors = f.indices("anchors", std::ssize(offsets), points);
    require(!offsets.empty() && offsets.size() <= max_outline_points, "probes: too few or too many");
    std::vector<Probe> probes(offsets.size());
    for (std::size_t k = 0; k < probes.size(); ++k) probes[k] = {anchors[k], offsets[k]};
    return probes;
}

Outline make_outline(py::handle table) {
    const Fields f(table);
    Outline outline;
    outline.points = f.list<Point, float>("points", {any, 2});
    const int count = outline.size();
    require(count >= 4 && count <= max_outline_points, "points: too few or too many");
    outline.previous = f.indices("previous", count, count);
    outline.next = f.indices("next", count, count);
    outline.far_previous = f.indices("far_previous", count, count);
    outline.far_next = f.indices("far_next", count, count);
    outline.facing = f.indices("facing", count, count);
    outline.part = f.indices("part", count, max_parts);
    outline.direction = f.indices("direction", count, max_parts);
    outline.weight = f.list<float>("weight", {count});
    outline.inward = f.list<float>("inward", {count});
    outline.smooth = f.list<float>("smooth", {count});
    outline.turning = f.list<float>("turning", {count});
    outline.width = f.list<float>("width", {count});
    outline.inner_room = f.list<float>("inner_room", {count});
    outline.outer_room = f.list<float>("outer_room", {count});
    outline.inside_probes = probes_of(f.get<py::object>("inside_probes"), count);
    outline.near_probes = probes_of(f.get<py::object>("near_probes"), count);
    outline.far_probes = probes_of(f.get<py::object>("far_probes"), count);
    outline.border = probes_of(f.get<py::object>("border"), count);
    outline.basis = f.list<std::array<Modes, 2>, float>("basis", {count, 2, modes});
    outline.spacing = f.real("spacing", 1e-4F, 1);
    outline.derive();
    return outline;
}

Verifier make_verifier(py::handle table) {
    const Fields f(table);
    Verifier v{};
    std::ranges::copy(f.list<Verifier::Range, float>("ranges", {std::ssize(v.ranges), 2}), v.ranges.begin());
    std::ranges::copy(
        f.list<Verifier::Row, float>("point_layer", {std::ssize(v.point_layer), Verifier::width}),
        v.point_layer.begin());
    std::ranges::copy(
        f.list<Verifier::Row, float>("whole_layer", {std::ssize(v.whole_layer), Verifier::width}),
        v.whole_layer.begin());
    std::ranges::copy(f.list<float>("output", {std::ssize(v.output)}), v.output.begin());
    return v;
}

py::object run_fit(const py::tuple& outlines, const py::tuple& layers, py::handle start_table,
                   const Verifier& verifier, py::handle tracing, py::handle describing, py::handle scoring,
                   bool keep_cues, int threads) {
    const auto sketches = pointers_to<Outline>(outlines);
    const auto sources = layers_of(layers);
    const auto starts = starts_of(start_table, outlines, layers);
    const FitOptions options{trace_options(Fields(tracing)), cue_options(Fields(describing)),
                             scoring_of(Fields(scoring), std::ssize(sketches))};
    const int count = static_cast<int>(starts.size());
    int points = 0, parts = 0;
    for (const Outline* outline : sketches) {
        points = std::max(points, outline->size());
        parts = std::max(parts, outline->parts);
    }
    py::array_t<float> log_odds(count), boxes(Shape{count, 4}), poses(Shape{count, 2, 3}),
        part_maps(Shape{count, parts, 2, 3}), traced(Shape{count, points, 2}),
        point_cues(Shape{count, keep_cues ? point_cue_count : 0, points}),
        whole_cues(Shape{count, keep_cues ? whole_cue_count : 0});
    py::array_t<bool> seen(Shape{count, points});
    const Fits fits{.log_odds = writable<float>(log_odds),
                    .boxes = writable<Box>(boxes),
                    .poses = writable<Affine>(poses),
                    .part_maps = rows_of<Affine>(part_maps),
                    .traced = rows_of<Point>(traced),
                    .seen = rows_of<bool>(seen),
                    .point_cues = rows_of<float>(point_cues),
                    .whole_cues = rows_of<float>(whole_cues)};
    {
        const py::gil_scoped_release unlocked;
        fit(sketches, sources, starts, verifier, options, fits, threads);
    }
    using namespace py::literals;
    return make_struct("Fits", "sketch"_a = start_table.attr("sketch"),
                       "proposal_scores"_a = start_table.attr("scores"), "log_odds"_a = log_odds,
                       "boxes"_a = boxes, "poses"_a = poses, "part_maps"_a = part_maps, "traced"_a = traced,
                       "seen"_a = seen, "point_cues"_a = point_cues, "whole_cues"_a = whole_cues);
}

py::array_t<int> run_suppress(py::handle fits, const Array<int>& group_array, py::handle tuning) {
    const Fields fields(fits);
    const auto traced = fields.array<float>("traced"), odds = fields.array<float>("log_odds");
    const auto seen = fields.array<bool>("seen");
    const auto points = items<Point>(traced, {any, any, 2}, "traced");
    const py::ssize_t count = traced.shape(0), per_fit = traced.shape(1);
    const auto flags = items<bool>(seen, {count, per_fit}, "seen");
    const auto groups = items<int>(group_array, {count}, "groups");
    const auto boxes = fields.list<Box, float>("boxes", {count, 4});
    const auto poses = fields.list<Affine, float>("poses", {count, 2, 3});
    require(odds.ndim() == 1 && odds.size() == count, "log_odds: has the wrong shape");
    const SuppressOptions options = suppress_options(Fields(tuning));
    std::vector<Claim> claims(count);
    for (py::ssize_t k = 0; k < count; ++k)
        claims[k] = {groups[k],
                     odds.data()[k],
                     points.subspan(k * per_fit, per_fit),
                     flags.subspan(k * per_fit, per_fit),
                     boxes[k],
                     norm({poses[k].xy, poses[k].yy})};
    std::vector<int> kept;
    {
        const py::gil_scoped_release unlocked;
        kept = suppress(claims, options);
    }
    return to_array<int>(kept);
}

} // namespace

void bind_trace(py::module_& module) {
    py::class_<Verifier>(module, "Verifier").def(py::init(&make_verifier));
    py::class_<Outline>(module, "Outline").def(py::init(&make_outline));
    module.def("fit", &run_fit);
    module.def("suppress", &run_suppress);
}

} // namespace sketchdet::bindings
