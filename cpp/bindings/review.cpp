#include "search/review.h"

#include "bindings/search.h"

namespace sketchdet::bindings {
namespace {

ReviewOptions review_options(const Fields& f) {
    return {.crop = {.margin = f.real("margin", 0.01F, 1),
                     .wide_margin = f.real("wide_margin", 0.01F, 9),
                     .chroma = chroma_steps(f)},
            .agreeing_iou = f.real("agreeing_iou", 0, 1),
            .agreement_width = f.real("agreement_width", 0.01F),
            .verifier_weight = f.real("verifier_weight", 0.01F),
            .agreement_weight = f.real("agreement_weight"),
            .figure_weight = f.real("figure_weight"),
            .most_figure_odds = f.real("most_figure_odds"),
            .close_fit_log_odds = f.real("close_fit_log_odds", -max_coordinate)};
}

FigureNetwork make_figure_network(const std::vector<Array<float>>& weights,
                                  const std::vector<Array<float>>& biases, const Array<int>& stride_array) {
    const auto strides = items<int>(stride_array, {std::ssize(weights)}, "strides");
    require(biases.size() == weights.size(), "each layer needs weights and biases");
    std::vector<FigureNetwork::Layer> layers;
    for (std::size_t k = 0; k < weights.size(); ++k) {
        auto values = copied<float>(weights[k], {any, any, any, any}, "weights");
        const auto size = [&](int axis) { return static_cast<int>(weights[k].shape(axis)); };
        require(size(0) == size(1) && !values.empty(), "weights: a kernel is not square");
        layers.push_back({size(0), strides[k], size(2), size(3), std::move(values),
                          copied<float>(biases[k], {size(3)}, "biases")});
    }
    return FigureNetwork(std::move(layers));
}

std::vector<Witness> witnesses_of(const Fields& fields, py::ssize_t sketches) {
    const auto boxes = fields.list<Box, float>("boxes", {any, 4});
    const auto sketch = fields.indices("sketch", std::ssize(boxes), sketches);
    const auto odds = fields.array<float>("log_odds"); // These may be infinite.
    require(odds.ndim() == 1 && odds.size() == std::ssize(boxes), "log_odds: has the wrong shape");
    std::vector<Witness> witnesses(boxes.size());
    for (std::size_t k = 0; k < witnesses.size(); ++k) witnesses[k] = {sketch[k], odds.data()[k], boxes[k]};
    return witnesses;
}

py::object run_review(const py::tuple& outlines, const py::tuple& layers, py::handle fits,
                      const Array<int>& layer_array, py::handle all_fits, const FigureNetwork& network,
                      py::handle term_table, py::handle tuning, bool keep_crops, int threads) {
    const auto sketches = pointers_to<Outline>(outlines);
    const auto sources = layers_of(layers);
    const Fields fields(fits);
    const auto reviewed = witnesses_of(fields, std::ssize(sketches)),
               witnesses = witnesses_of(Fields(all_fits), std::ssize(sketches));
    const py::ssize_t count = std::ssize(reviewed);
    const auto traced = fields.array<float>("traced");
    const auto points = items<Point>(traced, {count, any, 2}, "traced");
    const auto poses = fields.list<Affine, float>("poses", {count, 2, 3});
    const auto layer = items<int>(layer_array, {count}, "layer");
    const ReviewOptions options = review_options(Fields(tuning));
    const Fields asked(term_table);
    const auto loose = asked.array<bool>("loose");
    const ReviewTerms terms{.least_log_odds = asked.list<float>("least_log_odds", {std::ssize(sketches)}),
                            .loose = items<bool>(loose, {std::ssize(sketches)}, "loose"),
                            .prior = asked.real("prior", -max_coordinate)};
    std::vector<Reviewed> candidates(count);
    for (py::ssize_t k = 0; k < count; ++k) {
        const int needed = sketches[reviewed[k].sketch]->size();
        require(needed <= traced.shape(1), "traced: has too few points");
        require(layer[k] >= 0 && layer[k] < std::ssize(sources) &&
                    sources[layer[k]]->picture.pixels.size() > 0,
                "layer: out of range, or without a picture");
        candidates[k] = {reviewed[k].sketch,
                         layer[k],
                         reviewed[k].log_odds,
                         {points.subspan(k * traced.shape(1), needed), poses[k], reviewed[k].box}};
    }
    py::array_t<float> log_odds(count), boxes(Shape{count, 4}),
        outputs(Shape{count, FigureNetwork::output_step});
    py::array_t<std::int8_t> crops(Shape{keep_crops ? count : 0, crop_side, crop_side, crop_channels});
    const Reviews reviews{writable<float>(log_odds), writable<Box>(boxes),
                          writable<FigureNetwork::Outputs>(outputs), writable<Crop>(crops)};
    {
        const py::gil_scoped_release unlocked;
        review(sketches, sources, candidates, witnesses, network, terms, options, reviews, threads);
    }
    using namespace py::literals;
    return make_struct("Reviews", "log_odds"_a = log_odds, "boxes"_a = boxes, "outputs"_a = outputs,
                       "crops"_a = crops);
}

} // namespace

void bind_review(py::module_& module) {
    py::class_<FigureNetwork>(module, "FigureNetwork").def(py::init(&make_figure_network));
    module.def("review", &run_review);
}

} // namespace sketchdet::bindings
