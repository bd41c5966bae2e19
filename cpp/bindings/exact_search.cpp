// The exact search as one call, and the taught models and plans that it takes.
#include "base/deadline.h"
#include "base/parallel.h"
#include "bindings/exact_tables.h"

namespace sketchdet::bindings {
namespace {

using namespace py::literals;

exact::Places places_of(const Fields& fields, const char* name, Index count) {
    exact::Places places;
    for (const Point p : fields.list<Point, float>(name, {count, 2})) {
        places.x.push_back(p.x);
        places.y.push_back(p.y);
    }
    return places;
}

exact::Patch patch_of(const Fields& fields) {
    exact::Patch patch;
    patch.height = fields.whole("height", 8, 1024);
    patch.width = fields.whole("width", 8, 1024);
    const int count = patch.height * patch.width, cells = count / (appearance::cell_px * appearance::cell_px);
    require(patch.height % appearance::cell_px == 0 && patch.width % appearance::cell_px == 0 &&
                cells % exact::point_block == 0,
            "patch: must hold a multiple of 8 whole cells");
    patch.pixel = fields.real("pixel", 1e-3F);
    patch.places = places_of(fields, "places", count);
    patch.tone_weights = bounded_list(fields, "tone_weights", {count}, 0);
    patch.body_weights = bounded_list(fields, "body_weights", {count}, 0);
    patch.cell_places = places_of(fields, "cell_places", cells);
    patch.cell_weights = bounded_list(fields, "cell_weights", {cells}, 0);
    return patch;
}

std::shared_ptr<exact::Model> make_exact_model(const py::handle& given) {
    const Fields fields(given);
    auto model = std::make_shared<exact::Model>();
    const auto kind = fields.get<std::string>("kind");
    require(kind == "shown" || kind == "solid" || kind == "lines", "kind: must be shown, solid or lines");
    model->kind = kind == "solid"   ? exact::Kind::solid
                  : kind == "lines" ? exact::Kind::lines
                                    : exact::Kind::shown;
    for (const py::handle resolution : py::tuple(fields.get<py::sequence>("resolutions")))
        model->resolutions.push_back(edge_model(resolution));
    model->diagonal = fields.real("diagonal", 1);
    model->radius = fields.real("radius", 1);
    model->hull = fields.list<Point, float>("hull", {any, 2});
    model->origin = fields.list<Point, float>("origin", {2})[0];
    model->colour_gradients = fields.get<bool>("colour_gradients");
    model->polar = fields.get<bool>("polar");
    model->has_tones = fields.get<bool>("has_tones");
    model->has_colours = fields.get<bool>("has_colours");
    model->has_ground = fields.get<bool>("has_ground");
    const auto picture = fields.get<py::array_t<Byte>>("picture");
    model->picture =
        exact::make_pyramid(exact_view(picture), model->has_colours || model->colour_gradients, 1);
    model->to_picture = fields.list<Affine, float>("to_picture", {2, 3})[0];
    check_not_singular(model->to_picture);
    model->patch = patch_of(Fields(fields.get<py::object>("patch")));
    model->probes = {
        fields.real("probe_pixel", 1e-3F), places_of(fields, "probe_places", exact::sample_count), {}};
    model->swatches.places = places_of(fields, "swatch_places", exact::sample_count);
    const auto colours = bounded_list(fields, "swatch_colours", {exact::sample_count, 3}, 0, 255);
    for (std::size_t k = 0; k < colours.size(); ++k) model->swatches.channels[k % 3].push_back(colours[k]);
    model->symmetry.maps = fields.list<Affine, float>("twins", {any, 2, 3});
    std::ranges::for_each(model->symmetry.maps, check_not_singular);
    for (const py::handle keys : py::tuple(fields.get<py::sequence>("keys")))
        model->symmetry.keys = edge_model(keys);
    require(!model->resolutions.empty() && !model->hull.empty() && !model->symmetry.maps.empty(),
            "a model needs edges, a hull and a pose");
    for (const exact::EdgeModel& edges : model->resolutions)
        require(edges.length >= 1e-3F, "length: out of range");
    exact::complete(*model);
    return model;
}

exact::PoseGrid pose_grid(const Fields& fields) {
    exact::PoseGrid grid{
        fields.whole("level", 0, 24),
        fields.whole("cell_px", 1, 3),
        fields.list<exact::Feature, float>("features", {exact::feature_group * exact::feature_groups, 4}),
        {fields.list<exact::Band, float>("left_out", {any, 4})},
        fields.list<Affine, float>("variants", {any, 2, 3}),
        fields.list<int>("family_ends", {any}),
        fields.whole("margin", 2, most_margin),
        fields.real("example_response", 0.01F, 1),
        fields.real("least_px", 1),
        fields.real("most_px", 1, 1e12F),
        fields.real("first_diagonal_px", 1)};
    check_families(grid.family_ends, std::ssize(grid.variants));
    std::ranges::for_each(grid.variants, check_not_singular);
    return grid;
}

exact::Plan make_plan(const std::shared_ptr<exact::Model>& model, const py::handle& given) {
    require(model != nullptr, "model: is missing");
    const Fields fields(given);
    exact::Plan plan{model,
                     freedom_of(fields.get<py::object>("freedom")),
                     fields.real("middle_angle", -100, 100),
                     fields.real("most_turn", 0, 100),
                     {},
                     fields.list<exact::Homography, float>("restarts", {any, 3, 3})};
    for (const py::handle grid : py::tuple(fields.get<py::sequence>("grids")))
        plan.grids.push_back(pose_grid(Fields(grid)));
    return plan;
}

exact::Method make_method(const py::handle& settings, const py::handle& weights) {
    const auto part = [&](const char* name) { return Fields(settings).get<py::object>(name); };
    const py::object queue = part("queue"), cues = part("cues"), colours = part("colours"),
                     score = part("score"), compete = part("compete");
    const auto number = [](const py::object& options, const char* name) {
        return Fields(options).real(name, 1e-3F, 1e4F);
    };
    const auto share = [](const py::object& options, const char* name) {
        return Fields(options).real(name, 1e-3F, 1);
    };
    const Fields fitted(weights);
    const auto hidden =
        fitted.list<std::array<float, exact::cue_count>, float>("hidden", {any, exact::cue_count});
    return {response_options(part("responses")),
            scan_options(part("scan")),
            {share(queue, "least_response"), number(queue, "near_reach"), number(queue, "tries"),
             number(queue, "tries_per_room"), number(queue, "tries_per_find"),
             number(queue, "outline_factor"), number(queue, "screened_per_try"),
             share(queue, "appearance_weight"), share(queue, "least_priority"), share(queue, "wave_step"),
             number(queue, "flawless_score"), number(queue, "restart_coverage"),
             Fields(queue).whole("most_restarted", 0, 100), share(queue, "least_coverage_gain")},
            fit_options(part("fit")),
            {number(cues, "coarse_diagonal_px"), number(cues, "fine_diagonal_px"),
             number(cues, "in_place_px"), share(cues, "faded_share"), share(cues, "clutter_slope"),
             number(cues, "seen_cost"), share(cues, "cover_cost")},
            {number(colours, "dark_level"), number(colours, "grey_chroma"), number(colours, "hue_weight"),
             number(colours, "alike_mismatch")},
            {share(score, "varied_share"), share(score, "other_colour_mismatch"),
             Fields(score).real("min_copy_agreement", 0, 0.999F)},
            {share(compete, "most_shared"), share(compete, "same_box_iou"), share(compete, "echo_overlap"),
             share(compete, "echo_similarity"), share(compete, "duel_merit_share"),
             share(compete, "duel_margin"), number(compete, "duel_diagonal_px"),
             share(compete, "least_similarity"), share(compete, "outline_likeness"),
             number(compete, "neighbour_distance"), share(compete, "neighbour_edge_weight")},
            {hidden, fitted.list<float>("hidden_biases", {std::ssize(hidden)}),
             fitted.list<float>("output", {std::ssize(hidden)}), fitted.real("bias", -max_coordinate)}};
}

// While it lives, the kernels of this thread handle Python's signals and call `checkpoint` now and then.
class Interruptible {
  public:
    explicit Interruptible(const py::handle& checkpoint)
        : interruption{[checkpoint] {
              const py::gil_scoped_acquire locked;
              if (PyErr_CheckSignals() != 0) throw py::error_already_set();
              checkpoint();
          }},
          outer(Deadline::of_this_thread().interruption) {
        Deadline::of_this_thread().interruption = &interruption;
    }
    Interruptible(const Interruptible&) = delete;
    Interruptible& operator=(const Interruptible&) = delete;
    ~Interruptible() { Deadline::of_this_thread().interruption = outer; }

  private:
    Deadline::Interruption interruption;
    Deadline::Interruption* outer; // A signal's handler may start a search within a search.
};

py::tuple as_arrays(const std::vector<exact::Match>& matches) {
    struct Figures {
        Box box;
        float score, coverage, clutter, residual_px, contrast;
    };
    const Index count = std::ssize(matches);
    Index most_points = 0;
    for (const exact::Match& match : matches)
        most_points = std::max(most_points, std::ssize(match.verdict.seen));
    py::array_t<int> owners(Shape{count, 3});
    py::array_t<float> poses(Shape{count, 3, 3}), figures(Shape{count, sizeof(Figures) / sizeof(float)}),
        cues(Shape{count, exact::cue_count});
    py::array_t<bool> seen(Shape{count, most_points});
    std::fill_n(seen.mutable_data(), seen.size(), false);
    for (Index k = 0; k < count; ++k) {
        const exact::Match& match = matches[k];
        const exact::Verdict& verdict = match.verdict;
        writable<std::array<int, 3>>(owners)[k] = {match.plan, verdict.resolution, match.has_won ? 1 : 0};
        writable<exact::Pose>(poses)[k] = match.pose;
        writable<Figures>(figures)[k] = {match.box,       match.score,         verdict.coverage,
                                         verdict.clutter, verdict.residual_px, verdict.contrast};
        writable<exact::Cues>(cues)[k] = verdict.cues;
        std::memcpy(seen.mutable_data() + k * most_points, verdict.seen.data(), verdict.seen.size());
    }
    return py::make_tuple(owners, poses, figures, seen, cues);
}

py::tuple search_exact(const py::array_t<Byte>& photo, const py::tuple& plans, const py::handle& given,
                       const exact::Method& method, const py::handle& checkpoint, int threads) {
    const PhotoView view = exact_view(photo);
    const Fields fields(given);
    exact::Request request{pointers_to<exact::Plan>(plans),   {}, fields.real("min_visible", 0, 1),
                           fields.real("effort", 0.01F, 100), {}, {},
                           fields.get<bool>("keep_losers")};
    for (const int order : fields.indices("orders", std::ssize(plans), 3))
        request.orders.push_back(static_cast<exact::ChannelOrder>(order));
    const auto mask = fields.array<Byte>("mask");
    if (mask.size() > 0)
        request.mask = {items<Byte>(mask, {view.height, view.width}, "mask").data(), view.height, view.width};
    const auto near_poses = fields.array<float>("near_poses");
    const auto earlier = exact_poses(near_poses);
    for (const int plan : fields.indices("near_plans", std::ssize(earlier), std::ssize(plans)))
        request.near.push_back({plan, earlier[request.near.size()]});
    for (const exact::Plan* plan : request.plans)
        for (const exact::PoseGrid& grid : plan->grids)
            check_cells(grid.cell_px, grid.margin, ((view.width - 1) >> grid.level) + 1);
    std::vector<exact::Match> matches;
    {
        const Interruptible interruptible(checkpoint);
        const py::gil_scoped_release unlocked;
        matches = exact::search(view, request, method, threads);
    }
    return as_arrays(matches);
}

} // namespace

void bind_exact_search(py::module_& module) {
    py::class_<exact::Model, std::shared_ptr<exact::Model>>(module, "ExactModel")
        .def(py::init(&make_exact_model));
    py::class_<exact::Plan>(module, "ExactPlan").def(py::init(&make_plan));
    py::class_<exact::Method>(module, "ExactMethod").def(py::init(&make_method));
    module.def("search_exact", &search_exact);
}

} // namespace sketchdet::bindings
