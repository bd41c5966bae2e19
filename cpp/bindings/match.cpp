#include "search/match.h"

#include "bindings/search.h"
#include "match/joint.h"
#include "match/part_tree.h"

namespace sketchdet::bindings {
namespace {

MatchOptions match_options(py::handle tuning) {
    const Fields f(tuning);
    return {.faint_cost = f.real("faint_cost", 0, 128),
            .root_reach_cells = f.real("root_reach_cells", 1, window_cells),
            .reach_per_arm = f.real("reach_per_arm", 0, 10),
            .root_turns = f.whole("root_turns", 0, most_turns),
            .limb_turns = f.whole("limb_turns", 0, most_turns),
            .stray_cost = f.whole("stray_cost", 0, 1000),
            .turn_cost = f.whole("turn_cost", 0, 1000),
            .worst_cost = f.whole("worst_cost", 0, 1000),
            .length_step = f.real("length_step", 1, 2),
            .longer_gain = f.real("longer_gain"),
            .shorter_gain = f.real("shorter_gain"),
            .max_gap_cells = f.real("max_gap_cells"),
            .gap_unit_cells = f.real("gap_unit_cells", 0.1F),
            .join_weight = f.real("join_weight"),
            .pair_matches = f.whole("pair_matches", 1, 100),
            .gap_weight = f.real("gap_weight"),
            .consistency_weight = f.real("consistency_weight"),
            .max_pair_error_cells = f.real("max_pair_error_cells", 0.1F),
            .stiffness = f.real("stiffness", 0.01F),
            .vote_reach_cells = f.real("vote_reach_cells", 0.1F),
            .vote_turn_radians = f.real("vote_turn_radians", 0.01F),
            .same_peak_closeness = f.real("same_peak_closeness"),
            .vote_peaks = f.whole("vote_peaks", 1, 100),
            .turn_price = f.real("turn_price"),
            .stretch_price = f.real("stretch_price"),
            .joint_price = f.real("joint_price")};
}

std::vector<PartModel::Part> make_parts(const Array<int>& parents, const Array<float>& joints) {
    const auto parent = items<int>(parents, {any}, "parents");
    const auto joint = items<Point>(joints, {parents.size(), 2}, "joints");
    require(!parent.empty() && parent.size() <= max_parts, "parents: too few or too many");
    std::vector<PartModel::Part> parts;
    for (int p = 0; p < std::ssize(parent); ++p) {
        require(parent[p] < p && parent[p] >= (p == 0 ? -1 : 0),
                "parents: the root's is -1, and the others come before their children");
        parts.push_back({parent[p], joint[p]});
    }
    return parts;
}

std::vector<Point> make_knots(const Array<float>& array) {
    auto knots = copied<Point>(array, {any, 2}, "knots");
    require(knots.size() >= 2, "knots: a segment needs two");
    for (std::size_t i = 1; i < knots.size(); ++i)
        require(norm(knots[i] - knots[i - 1]) > 1e-5F, "knots: two coincide");
    return knots;
}

PartModel make_model(py::handle table) {
    const Fields fields(table);
    const auto knots = Fields(table).get<std::vector<Array<float>>>("knots");
    PartModel model{make_parts(fields.array<int>("parents"), fields.array<float>("joints")),
                    {},
                    fields.list<std::array<int, 2>, int>("pairs", {any, 2})};
    const auto owner = fields.indices("owners", std::ssize(knots), std::ssize(model.parts));
    for (std::size_t s = 0; s < knots.size(); ++s) {
        model.segments.push_back({owner[s], make_knots(knots[s])});
        for (const Point knot : model.segments.back().knots)
            require(norm(knot) <= 1, "knots: outside the unit frame");
    }
    for (const PartModel::Part& part : model.parts)
        require(norm(part.joint) <= 1, "joints: outside the unit frame");
    for (const auto& [a, b] : model.pairs)
        require(std::min(a, b) >= 0 && std::max(a, b) < std::ssize(knots), "pairs: out of range");
    return model;
}

py::array_t<float> run_match(const py::tuple& models, const py::tuple& layers, py::handle start_table,
                             py::handle tuning, int threads) {
    const auto sketches = pointers_to<PartModel>(models);
    const auto sources = layers_of(layers);
    const auto starts = starts_of(start_table, models, layers);
    const MatchOptions options = match_options(tuning);
    std::vector<Bends> bends;
    {
        const py::gil_scoped_release unlocked;
        bends = match_parts(sketches, sources, starts, options, threads);
    }
    return to_array<float>(bends, {max_parts, 2, 3});
}

// The steps of the matcher on their own, so that each can be tested against an oracle.

py::array_t<float> run_subsegment(const Array<float>& lines, const Array<float>& expected, int reach,
                                  int turns, py::handle tuning) {
    const auto found = items<ContourLine>(lines, {any, 5}, "lines");
    const Line line = items<Line>(expected, {4}, "expected")[0];
    const Box window{0, 0, window_cells, window_cells};
    require(reach > 0 && turns >= 0 && turns <= most_turns && window.contains(line.from) &&
                window.contains(line.to),
            "the subsegment, its reach or its turns are out of range");
    const MatchOptions options = match_options(tuning);
    return to_array<float>(match_subsegment(window_tensor(found, {}, options), line, reach, turns, options),
                           {5});
}

py::array_t<float> run_pair(const Array<float>& first, const Array<float>& second, py::handle tuning) {
    const Pair pair = match_pair({}, items<SegmentMatch>(first, {any, 7}, "first"),
                                 items<SegmentMatch>(second, {any, 7}, "second"), match_options(tuning));
    std::vector<SegmentMatch> rows(pair.matches.size());
    std::ranges::transform(pair.matches, rows.begin(), [](const PairMatch& m) {
        return SegmentMatch{m.points[0], m.points[1], m.points[2], m.cost};
    });
    return to_array<float>(rows, {7});
}

py::array_t<float> run_vote(const Array<float>& model_array, const Array<float>& match_array,
                            const Array<float>& joint, py::handle tuning) {
    const auto models = items<Triplet>(model_array, {any, 3, 2}, "models");
    const auto matches = items<SegmentMatch>(match_array, {std::ssize(models), any, 7}, "matches");
    require(std::ranges::all_of(matches, [](const SegmentMatch& m) { return m.cost >= 0; }),
            "matches: a cost is negative");
    const MatchOptions options = match_options(tuning);
    std::vector<Pair> pairs(models.size());
    for (Index k = 0, per_pair = match_array.shape(1); k < std::ssize(models); ++k)
        pairs[k] = match_halves(models[k], matches.subspan(k * per_pair, per_pair), options);
    check_consistency(pairs, options);
    return to_array<float>(vote(pairs, items<Point>(joint, {2}, "joint")[0], options), {2, 3});
}

py::array_t<float> stitch_segment(const Array<float>& knot_array, const std::vector<Array<float>>& candidates,
                                  py::handle tuning) {
    const auto knots = make_knots(knot_array);
    require(candidates.size() + 1 == knots.size(), "matches: each subsegment needs one array");
    std::vector<std::vector<LineMatch>> matches;
    for (const auto& some : candidates) {
        matches.push_back(copied<LineMatch>(some, {any, 5}, "matches"));
        for (const LineMatch& match : matches.back())
            require(norm(match.line.to - match.line.from) > 1e-5F, "matches: one has no length");
    }
    return to_array<float>(match_segment(knots, matches, match_options(tuning)), {7});
}

py::array_t<int> place_parts(const Array<int>& parents, const Array<float>& joints,
                             const std::vector<Array<float>>& candidates, float joint_cost) {
    const auto parts = make_parts(parents, joints);
    require(candidates.size() == parts.size(), "placements: each part needs one array");
    std::vector<std::vector<Placement>> placements;
    for (const auto& some : candidates) {
        placements.push_back(copied<Placement>(some, {any, 7}, "placements"));
        require(!placements.back().empty(), "placements: a part has none");
    }
    return to_array<int>(choose_placements(parts, placements, joint_cost));
}

} // namespace

void bind_match(py::module_& module) {
    py::class_<PartModel>(module, "PartModel").def(py::init(&make_model));
    module.def("match_parts", &run_match);
    module.def("match_subsegment", &run_subsegment);
    module.def("match_pair", &run_pair);
    module.def("vote", &run_vote);
    module.def("stitch_segment", &stitch_segment);
    module.def("place_parts", &place_parts);
}

} // namespace sketchdet::bindings
