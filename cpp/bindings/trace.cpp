#include "base/parallel.h"
#include "bindings/layer.h"
#include "pose/refine.h"
#include "verify/suppress.h"
#include "verify/verifier.h"

namespace sketchdet::bindings {
namespace {

Outline make_outline(const Array<float>& points, const Array<int>& links, const Array<float>& traits,
                     const Array<float>& basis, float spacing) {
    Outline outline;
    outline.points = copied<Point>(points, {any, 2}, "points");
    const int count = outline.size();
    require(count >= 4 && count <= max_outline_points && spacing > 1e-4F && spacing <= 1,
            "the outline's size or spacing is out of range");
    const auto rows = [&](auto values, auto... columns) {
        ((columns->assign(values.begin(), values.begin() + count), values = values.subspan(count)), ...);
    };
    const auto indices = items<int>(links, {7, count}, "links");
    rows(indices, &outline.previous, &outline.next, &outline.far_previous, &outline.far_next, &outline.facing,
         &outline.part, &outline.direction);
    for (int i = 0; i < std::ssize(indices); ++i)
        require(indices[i] >= 0 && indices[i] < (i < 5 * count ? count : max_parts), "links: out of range");
    rows(items<float>(traits, {5, count}, "traits"), &outline.weight, &outline.inward, &outline.smooth,
         &outline.turning, &outline.width);
    for (int i = 0; i < count; ++i) outline.tangents.push_back(outline.tangent(outline.points, i));
    outline.basis = copied<std::array<Modes, 2>>(basis, {count, 2, modes}, "basis");
    for (int k = 0; k < modes; ++k)
        for (const auto& point : outline.basis)
            for (const Modes& axis : point) outline.basis_by_mode.push_back(axis[k]);
    outline.spacing = spacing;
    outline.parts = std::ranges::max(outline.part) + 1;
    return outline;
}

Verifier make_verifier(const Array<float>& point_layer, const Array<float>& whole_layer,
                       const Array<float>& output) {
    Verifier verifier{};
    std::ranges::copy(
        items<Verifier::Row>(point_layer, {std::ssize(verifier.point_layer), Verifier::width}, "point_layer"),
        verifier.point_layer.begin());
    std::ranges::copy(
        items<Verifier::Row>(whole_layer, {std::ssize(verifier.whole_layer), Verifier::width}, "whole_layer"),
        verifier.whole_layer.begin());
    std::ranges::copy(items<float>(output, {std::ssize(verifier.output)}, "output"), verifier.output.begin());
    return verifier;
}

// Without a verifier, the first result is each fit's cues in place of its log odds.
py::tuple run_trace(const Outline& outline, const py::tuple& layers, const Array<int>& layer,
                    const Array<float>& poses, const Array<float>& proposal_scores,
                    const std::optional<Array<float>>& part_maps, const Array<float>& reaches,
                    const Verifier* verifier, int threads) {
    const auto starts = poses_of(poses);
    const py::ssize_t count = std::ssize(starts), points = outline.size(), parts = outline.parts;
    const auto sources = layers_of(layers, layer, count);
    const auto proposals = items<float>(proposal_scores, {count}, "proposal_scores");
    const auto maps =
        part_maps ? items<Affine>(*part_maps, {count, parts, 2, 3}, "part_maps") : std::span<const Affine>();
    const auto widths = items<float>(reaches, {any}, "reaches");
    require(!widths.empty() && std::ranges::all_of(widths, [](float w) { return w > 0 && w <= 1; }),
            "reaches: must be above 0 and at most 1");
    const py::ssize_t cue_count = point_cue_count * points + whole_cue_count;
    py::array_t<float> verdicts(verifier != nullptr ? Shape{count} : Shape{count, cue_count});
    py::array_t<float> boxes(Shape{count, 4}), similarities(Shape{count, 2, 3}),
        own_maps(Shape{count, parts, 2, 3}), traced(Shape{count, points, 2});
    py::array_t<bool> seen(Shape{count, points});
    const auto out =
        std::tuple(writable<float>(verdicts), writable<Box>(boxes), writable<Affine>(similarities),
                   writable<Affine>(own_maps), writable<Point>(traced), writable<bool>(seen));
    {
        const py::gil_scoped_release unlocked;
        parallel_for(static_cast<int>(count), threads, [&](int k) {
            const EdgeGrid& grid = *sources[k]->grid;
            const Trace path = trace(
                outline, maps.empty() ? outline.points : articulate(outline, maps.subspan(k * parts, parts)),
                starts[k], grid, widths);
            const Refit fit = refit(outline, path, starts[k].determinant() < 0);
            const Cues cues = describe(outline, path, fit, grid, proposals[k]);
            if (verifier != nullptr) {
                std::get<0>(out)[k] = verifier->log_odds(cues, outline.size());
            } else {
                float* row = &std::get<0>(out)[k * cue_count];
                for (const auto& cue : cues.points) row = std::copy_n(cue.begin(), points, row);
                std::ranges::copy(cues.whole, row);
            }
            std::get<1>(out)[k] = bounds(std::span(path.fitted).first(points));
            std::get<2>(out)[k] = fit.pose;
            std::copy_n(fit.parts.begin(), parts, &std::get<3>(out)[k * parts]);
            std::copy_n(path.traced.begin(), points, &std::get<4>(out)[k * points]);
            std::copy_n(path.seen.begin(), points, &std::get<5>(out)[k * points]);
        });
    }
    return py::make_tuple(verdicts, boxes, similarities, own_maps, traced, seen);
}

py::array_t<int> run_suppress(const std::vector<Array<float>>& traced, const std::vector<Array<bool>>& seen,
                              const Array<float>& boxes, const Array<float>& reaches,
                              const Array<int>& order) {
    require(traced.size() == seen.size(), "each array of points needs its flags");
    std::vector<Claim> claims, ordered;
    for (std::size_t k = 0; k < traced.size(); ++k) {
        const auto points = items<Point>(traced[k], {any, any, 2}, "traced");
        const py::ssize_t count = traced[k].shape(0), each = traced[k].shape(1);
        const auto flags = items<bool>(seen[k], {count, each}, "seen");
        for (py::ssize_t i = 0; i < count; ++i)
            claims.push_back({points.subspan(i * each, each), flags.subspan(i * each, each), {}, 0});
    }
    const auto box = items<Box>(boxes, {std::ssize(claims), 4}, "boxes");
    const auto reach = items<float>(reaches, {std::ssize(claims)}, "reaches");
    const auto ranking = items<int>(order, {any}, "order");
    for (const int k : ranking) {
        require(k >= 0 && k < std::ssize(claims), "order: out of range");
        ordered.push_back({claims[k].traced, claims[k].seen, box[k], reach[k]});
    }
    std::vector<int> kept;
    {
        const py::gil_scoped_release unlocked;
        for (const int rank : suppress(ordered)) kept.push_back(ranking[rank]);
    }
    return to_array<int>(kept);
}

py::array_t<float> run_refine(const py::array_t<Byte>& photo, const Array<float>& samples,
                              const Array<float>& poses, int threads) {
    const PhotoView view = photo_view(photo);
    const auto points = items<EdgeSample>(samples, {any, 4}, "samples");
    const auto starts = poses_of(poses);
    std::vector<Affine> refined(starts.size());
    {
        const py::gil_scoped_release unlocked;
        parallel_for(static_cast<int>(starts.size()), threads,
                     [&](int k) { refined[k] = refine_pose(view, points, starts[k]); });
    }
    return to_array<float>(refined, {2, 3});
}

} // namespace

void bind_trace(py::module_& module) {
    py::class_<Verifier>(module, "Verifier").def(py::init(&make_verifier));
    py::class_<Outline>(module, "Outline").def(py::init(&make_outline)).def("trace", &run_trace);
    module.def("refine_poses", &run_refine);
    module.def("suppress", &run_suppress);
}

} // namespace sketchdet::bindings
