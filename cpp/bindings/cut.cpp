#include "bindings/structs.h"
#include "cut/colour_cut.h"

namespace sketchdet::bindings {
namespace {

CutOptions cut_options(const Fields& f) {
    return {.most_prior = f.real("most_prior"),
            .rise_per_cell = f.real("rise_per_cell"),
            .fall_per_cell = f.real("fall_per_cell"),
            .ground_bias = f.real("ground_bias"),
            .most_colour_odds = f.real("most_colour_odds"),
            .unseen_share = f.real("unseen_share", 1e-9F),
            .most_likeness = f.real("most_likeness"),
            .figure_cells = f.real("figure_cells"),
            .ground_cells = f.real("ground_cells"),
            .anchor_cells = f.real("anchor_cells"),
            .coupling = f.real("coupling"),
            .coupling_levels = f.real("coupling_levels", 1),
            .rounds = f.whole("rounds", 0, 100)};
}

py::array_t<Byte> run_cut(const Array<Byte>& colours, const Array<float>& depth, const Array<Byte>& taken,
                          py::handle tuning) {
    const auto cells = items<std::array<Byte, 3>>(colours, {any, any, 3}, "colours");
    const Shape shape{colours.shape(0), colours.shape(1)};
    require(!cells.empty() && std::max(shape[0], shape[1]) <= max_side_px, "a picture is empty or too large");
    const CutInput input{{cells.data(), static_cast<int>(shape[0]), static_cast<int>(shape[1])},
                         items<float>(depth, shape, "depth").data(),
                         items<Byte>(taken, shape, "taken").data()};
    const CutOptions options = cut_options(Fields(tuning));
    py::array_t<Byte> figure(shape);
    Byte* out = figure.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        cut_by_colour(input, options, out);
    }
    return figure;
}

} // namespace

void bind_cut(py::module_& module) { module.def("cut_by_colour", &run_cut); }

} // namespace sketchdet::bindings
