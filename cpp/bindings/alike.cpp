#include "alike/apart.h"
#include "alike/scan.h"
#include "bindings/structs.h"

namespace sketchdet::bindings {
namespace {

constexpr int max_window_cells = 255;
constexpr float max_sweep_cells = 1 << 15;

// It keeps the arrays that its probe views.
struct OwnedProbe {
    Array<float> filters, weights;
    alike::Probe probe;
};

OwnedProbe probe_of(py::handle object) {
    const Fields fields(object);
    OwnedProbe owned{fields.array<float>("filters"), fields.array<float>("weights"), {}};
    const auto weights = items<float>(owned.weights, {any, any}, "weights");
    const py::ssize_t rows = owned.weights.shape(0), columns = owned.weights.shape(1);
    const auto filters = items<float>(owned.filters, {any, rows, columns, alike::channels}, "filters");
    require(!filters.empty() && std::max(rows, columns) <= max_window_cells,
            "a window is empty or too large");
    const auto channels = [&](const char* name) {
        return fields.list<alike::Channels, float>(name, {alike::channels})[0];
    };
    owned.probe = {static_cast<int>(rows),
                   static_cast<int>(columns),
                   filters,
                   weights,
                   {channels("mean"), channels("gain")},
                   channels("centring"),
                   fields.real("least_energy", 1e-9F)};
    return owned;
}

std::unique_ptr<alike::Maps> make_maps(const py::array_t<Byte>& photo,
                                       const std::vector<std::tuple<double, int, int>>& sizes, int threads) {
    const PhotoView view = photo_view(photo);
    require(!sizes.empty(), "resolutions: there is none");
    std::vector<alike::Resolution> resolutions;
    for (const auto& [scale, height, width] : sizes) {
        require_resizable(scale, height, width);
        resolutions.push_back({scale, height, width});
    }
    const py::gil_scoped_release unlocked;
    return std::make_unique<alike::Maps>(view, resolutions, threads);
}

py::array_t<float> moments_of(const alike::Maps& maps) {
    std::vector<std::array<alike::Channels, 2>> moments;
    for (const alike::Map& map : maps.maps()) moments.push_back({map.mean, map.variance});
    return to_array<float>(moments, {2, alike::channels});
}

py::array_t<float> scan_maps(const alike::Maps& maps, py::handle probe, const Array<float>& frames,
                             const Array<float>& areas, float least, int threads) {
    const OwnedProbe owned = probe_of(probe);
    const auto grids = poses_of(frames);
    const auto boxes = items<Box>(areas, {std::ssize(grids), 4}, "areas");
    std::vector<alike::Sweep> sweeps;
    for (std::size_t k = 0; k < grids.size(); ++k) {
        const Box& box = boxes[k];
        const float longest = std::max(box.x1 - box.x0, box.y1 - box.y0);
        require(box.x0 <= box.x1 && box.y0 <= box.y1 && longest <= max_sweep_cells * grids[k].scale(),
                "areas: one is reversed or too large");
        require(norm(grids[k].skew()) * norm(grids[k].rotor()) <= square(grids[k].scale()),
                "frames: one is too flat");
        sweeps.push_back({grids[k], box});
    }
    std::vector<alike::Peak> peaks;
    {
        const py::gil_scoped_release unlocked;
        peaks = alike::scan(maps, owned.probe, sweeps, least, threads);
    }
    return to_array<float>(peaks, {4});
}

py::array_t<float> compare_windows(const alike::Maps& maps, py::handle probe, const Array<float>& places,
                                   int threads) {
    const OwnedProbe owned = probe_of(probe);
    const auto windows = poses_of(places);
    py::array_t<float> likenesses(Shape{std::ssize(windows), owned.probe.count()});
    float* out = likenesses.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        alike::compare(maps, owned.probe, windows, out, threads);
    }
    return likenesses;
}

py::array_t<float> read_maps(const alike::Maps& maps, const Array<float>& places, int rows, int columns) {
    const auto windows = poses_of(places);
    require(std::min(rows, columns) > 0 && std::max(rows, columns) <= max_window_cells,
            "a window is empty or too large");
    py::array_t<float> cells(Shape{std::ssize(windows), rows, columns, alike::channels});
    alike::read_windows(maps, windows, rows, columns, cells.mutable_data());
    return cells;
}

py::array_t<int> keep_ellipses_apart(const Array<float>& ellipses, float most_size_ratio) {
    const auto maps = poses_of(ellipses);
    std::vector<int> kept;
    {
        const py::gil_scoped_release unlocked;
        kept = alike::keep_apart(maps, most_size_ratio);
    }
    return to_array<int>(kept);
}

} // namespace

void bind_alike(py::module_& module) {
    py::class_<alike::Maps>(module, "AppearanceMaps")
        .def(py::init(&make_maps))
        .def_property_readonly("moments", &moments_of);
    module.def("scan_appearance", &scan_maps);
    module.def("compare_appearance", &compare_windows);
    module.def("read_appearance", &read_maps);
    module.def("keep_apart", &keep_ellipses_apart);
}

} // namespace sketchdet::bindings
