// What the bindings of the search's stages share.
#pragma once

#include "bindings/structs.h"
#include "search/layer.h"

namespace sketchdet::bindings {

struct OwnedLayer : Layer {
    // These keep the levels and the picture alive, which the layer only points into.
    py::object recipe, pixels;
};

inline std::vector<const Layer*> layers_of(const py::tuple& layers) {
    const auto owned = pointers_to<OwnedLayer>(layers);
    return {owned.begin(), owned.end()};
}

inline std::vector<Start> starts_of(py::handle object, const py::tuple& sketches, const py::tuple& layers) {
    const Fields fields(object);
    const auto pose_array = fields.array<float>("poses");
    const auto poses = poses_of(pose_array);
    const py::ssize_t count = std::ssize(poses);
    const auto sketch = fields.indices("sketch", count, std::ssize(sketches)),
               layer = fields.indices("layer", count, std::ssize(layers));
    const auto scores = fields.list<float>("scores", {count});
    const auto bends = fields.list<Bends, float>("bends", {count, max_parts, 2, 3});
    std::vector<Start> starts(count);
    for (py::ssize_t k = 0; k < count; ++k) starts[k] = {sketch[k], layer[k], poses[k], scores[k], bends[k]};
    return starts;
}

inline ChromaSteps chroma_steps(const Fields& f) {
    return {.faint = f.whole("faint_chroma", 0, 255), .strong = f.whole("strong_chroma", 0, 255)};
}

// Views an array as a grid with one row for each index of its first axis.
template <class Item, class T> Grid<Item> rows_of(py::array_t<T>& array) {
    const auto values = writable<Item>(array);
    return {values.data(), static_cast<int>(array.shape(0)),
            static_cast<int>(std::ssize(values) / std::max<py::ssize_t>(array.shape(0), 1))};
}

} // namespace sketchdet::bindings
