// What the search needs of a picture for half an octave of object sizes.
#pragma once

#include <memory>

#include "bindings/arrays.h"
#include "propose/run_maps.h"
#include "trace/edge_grid.h"

namespace sketchdet::bindings {

struct Layer {
    py::object levels; // Keeps alive what the grid points to.
    std::unique_ptr<RunMaps> runs;
    std::unique_ptr<EdgeGrid> grid;
};

// A failed cast is the caller's TypeError, which pybind11 would report as a RuntimeError.
template <class T> T cast_item(py::handle item) {
    try {
        return item.cast<T>();
    } catch (const py::builtin_exception&) {
        throw py::type_error("a tuple holds an item of the wrong type");
    }
}

// The layer of each of `count` candidates. The tuple keeps them alive while the GIL is released.
inline std::vector<const Layer*> layers_of(const py::tuple& layers, const Array<int>& which,
                                           py::ssize_t count) {
    std::vector<const Layer*> all, chosen;
    for (const py::handle layer : layers) all.push_back(&cast_item<const Layer&>(layer));
    for (const int index : items<int>(which, {count}, "layer")) {
        require(index >= 0 && index < std::ssize(all), "layer: out of range");
        chosen.push_back(all[index]);
    }
    return chosen;
}

} // namespace sketchdet::bindings
