#include "match/match.h"

#include "base/parallel.h"
#include "bindings/layer.h"
#include "match/part_tree.h"
#include "match/segment.h"

namespace sketchdet::bindings {
namespace {

std::vector<PartModel::Part> make_parts(const Array<int>& parents, const Array<float>& joints) {
    const auto parent = items<int>(parents, {any}, "parents");
    const auto joint = items<Point>(joints, {parents.size(), 2}, "joints");
    require(!parent.empty(), "parents: is empty");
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

PartModel make_model(const Array<int>& parents, const Array<float>& joints,
                     const std::vector<Array<float>>& knots, const Array<int>& owners,
                     const Array<int>& pairs) {
    PartModel model{make_parts(parents, joints), {}, copied<std::array<int, 2>>(pairs, {any, 2}, "pairs")};
    const auto owner = items<int>(owners, {std::ssize(knots)}, "owners");
    for (std::size_t s = 0; s < knots.size(); ++s) {
        require(owner[s] >= 0 && owner[s] < parents.size(), "owners: out of range");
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

py::array_t<float> run_match(const PartModel& model, const py::tuple& layers, const Array<int>& layer,
                             const Array<float>& poses, int threads) {
    const auto windows = poses_of(poses);
    const auto sources = layers_of(layers, layer, std::ssize(windows));
    py::array_t<float> maps(Shape{std::ssize(windows), std::ssize(model.parts), 2, 3});
    const auto out = writable<Affine>(maps);
    {
        const py::gil_scoped_release unlocked;
        parallel_for(static_cast<int>(windows.size()), threads, [&](int k) {
            std::ranges::copy(match_parts(model, windows[k], *sources[k]->grid->level),
                              &out[k * model.parts.size()]);
        });
    }
    return maps;
}

py::array_t<float> stitch_segment(const Array<float>& knot_array,
                                  const std::vector<Array<float>>& candidates) {
    const auto knots = make_knots(knot_array);
    require(candidates.size() + 1 == knots.size(), "matches: each subsegment needs one array");
    std::vector<std::vector<LineMatch>> matches;
    for (const auto& some : candidates) {
        matches.push_back(copied<LineMatch>(some, {any, 5}, "matches"));
        for (const LineMatch& match : matches.back())
            require(norm(match.line.to - match.line.from) > 1e-5F, "matches: one has no length");
    }
    return to_array<float>(match_segment(knots, matches), {7});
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
    py::class_<PartModel>(module, "PartModel").def(py::init(&make_model)).def("match", &run_match);
    module.def("stitch_segment", &stitch_segment);
    module.def("place_parts", &place_parts);
}

} // namespace sketchdet::bindings
