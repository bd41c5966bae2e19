#include "bindings/arrays.h"
#include "boundaries/network.h"
#include "pixels/resample.h"

namespace sketchdet::bindings {
namespace {

template <class Fill> py::array_t<Byte> new_picture(int height, int width, const Fill& fill) {
    auto picture = workspace_array<Byte>({height, width, 4});
    const Grid<Pixel> grid{writable<Pixel>(picture).data(), height, width};
    {
        const py::gil_scoped_release unlocked;
        fill(grid);
    }
    return picture;
}

py::array_t<Byte> prepare(const py::array_t<Byte>& photo, double scale, int height, int width, int threads) {
    const PhotoView view = photo_view(photo);
    require_resizable(scale, height, width);
    return new_picture(height, width, [&](Grid<Pixel> out) {
        resample(view, scale, out, threads);
        normalise(out, threads);
    });
}

Network make_network(const std::vector<Array<std::int8_t>>& weights, const std::vector<Array<int>>& affines,
                     const Array<int>& layout) {
    const auto links = items<std::array<int, 3>>(layout, {std::ssize(weights), 3}, "layout");
    require(affines.size() == weights.size() && !weights.empty(), "each layer needs weights and an affine");
    std::vector<Convolution> layers;
    for (std::size_t k = 0; k < weights.size(); ++k) {
        const auto values = items<std::int8_t>(weights[k], {any, any, any, any}, "weights");
        const auto size = [&](int axis) { return static_cast<int>(weights[k].shape(axis)); };
        require(size(1) == size(2) && !values.empty(), "weights: a kernel is not square");
        const auto affine = items<int>(affines[k], {2, size(0)}, "affine");
        layers.push_back({size(3), size(0), size(1), links[k][0], links[k][1], links[k][2], values,
                          affine.first(size(0)), affine.last(size(0))});
    }
    return Network(layers);
}

} // namespace

void bind_boundaries(py::module_& module) {
    module.def("prepare", &prepare);
    module.def("halve", [](const Array<Byte>& picture, int threads) {
        const auto in = pixel_grid(picture, "picture");
        return new_picture((in.height + 1) / 2, (in.width + 1) / 2,
                           [&](Grid<Pixel> out) { halve(in, out, threads); });
    });
    py::class_<Network>(module, "Network")
        .def(py::init(&make_network))
        .def("run", [](const Network& network, const Array<Byte>& picture, int threads) {
            const auto in = pixel_grid(picture, "picture");
            return new_picture((in.height + 1) / 2, (in.width + 1) / 2,
                               [&](Grid<Pixel> out) { network.run(in, out, threads); });
        });
}

} // namespace sketchdet::bindings
