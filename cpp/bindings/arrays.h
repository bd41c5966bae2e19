// NumPy arrays in and out. Every size and value that the core relies on is checked here or by the
// binding that calls it, so no argument can make the core read out of bounds.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"
#include "base/workspace.h"

namespace sketchdet::bindings {

namespace py = pybind11;

template <class T>
using Array =
    py::array_t<T, py::array::c_style | py::array::forcecast | py::detail::npy_api::NPY_ARRAY_ALIGNED_>;
using Shape = std::vector<py::ssize_t>;

inline constexpr py::ssize_t any = -1; // In a shape: an axis of any length.
inline constexpr float max_coordinate = 1e6F;
inline constexpr int max_side_px = 1 << 15;

inline void require(bool condition, const char* problem) {
    if (!condition) throw py::value_error(problem);
}

// Views the array's elements as values of `Item`. Throws unless it has the given shape, and holds no NaN or
// huge number.
template <class Item, class T>
std::span<const Item> items(const Array<T>& array, const Shape& shape, const char* name) {
    bool fits = array.ndim() == std::ssize(shape);
    for (py::ssize_t axis = 0; fits && axis < array.ndim(); ++axis)
        fits = shape[axis] == any || shape[axis] == array.shape(axis);
    if (!fits) throw py::value_error(std::string(name) + ": has the wrong shape");
    if constexpr (std::is_floating_point_v<T>) {
        int sane = 1;
        for (const T value : std::span(array.data(), array.size()))
            sane &= static_cast<int>(std::abs(value) <= max_coordinate);
        if (sane == 0) throw py::value_error(std::string(name) + ": holds NaN or a number beyond a million");
    }
    return {reinterpret_cast<const Item*>(array.data()), array.nbytes() / sizeof(Item)};
}

template <class Item, class T>
std::vector<Item> copied(const Array<T>& array, const Shape& shape, const char* name) {
    const auto view = items<Item>(array, shape, name);
    return {view.begin(), view.end()};
}

template <class Item, class T> std::span<Item> writable(py::array_t<T>& array) {
    return {reinterpret_cast<Item*>(array.mutable_data()), array.nbytes() / sizeof(Item)};
}

template <class T, class Values> py::array_t<T> to_array(const Values& values, Shape item_shape = {}) {
    item_shape.insert(item_shape.begin(), std::ssize(values));
    return py::array_t<T>(item_shape, reinterpret_cast<const T*>(values.data()));
}

// A new, uninitialised array, whose memory goes back to the workspace when Python drops it.
template <class T> py::array_t<T> workspace_array(const Shape& shape) {
    struct Block {
        std::size_t bytes;
        void* data;
    };
    std::size_t bytes = sizeof(T);
    for (const py::ssize_t side : shape) bytes *= side;
    void* data = take_block(bytes);
    const py::capsule owner(new Block{bytes, data}, [](void* pointer) {
        const std::unique_ptr<Block> block(static_cast<Block*>(pointer));
        return_block(block->data, block->bytes);
    });
    return py::array_t<T>(shape, static_cast<T*>(data), owner);
}

inline Grid<const Pixel> pixel_grid(const Array<Byte>& array, const char* name) {
    const auto pixels = items<Pixel>(array, {any, any, 4}, name);
    require(!pixels.empty() && std::max(array.shape(0), array.shape(1)) <= max_side_px,
            "a picture is empty or too large");
    return {pixels.data(), static_cast<int>(array.shape(0)), static_cast<int>(array.shape(1))};
}

inline PhotoView photo_view(const py::array_t<Byte>& photo) {
    const bool colour = photo.ndim() == 3 && photo.shape(2) == 3;
    require((colour || photo.ndim() == 2) && photo.size() > 0 &&
                std::max(photo.shape(0), photo.shape(1)) < 1 << 28,
            "photo: must have the shape (h, w) or (h, w, 3)");
    return {photo.data(),
            static_cast<int>(photo.shape(0)),
            static_cast<int>(photo.shape(1)),
            photo.strides(0),
            photo.strides(1),
            colour ? photo.strides(2) : 0};
}

inline void require_resizable(double scale, int height, int width) {
    require(scale > 1e-9 && scale <= 64 && std::min(height, width) > 0 &&
                std::max(height, width) <= max_side_px,
            "the scale or size is out of range");
}

inline std::span<const Affine> poses_of(const Array<float>& array) {
    const auto poses = items<Affine>(array, {any, 2, 3}, "poses");
    for (const Affine& pose : poses)
        require(pose.scale() > 0.1F && pose.scale() > 0.01F * (norm(pose.rotor()) + norm(pose.skew())),
                "poses: one is singular");
    return poses;
}

void bind_boundaries(py::module_& module);
void bind_contours(py::module_& module);
void bind_propose(py::module_& module);
void bind_match(py::module_& module);
void bind_trace(py::module_& module);
void bind_review(py::module_& module);
void bind_kernels(py::module_& module);
void bind_exact(py::module_& module);
void bind_exact_search(py::module_& module);
void bind_cut(py::module_& module);
void bind_inspect(py::module_& module);
void bind_appearance(py::module_& module);
void bind_alike(py::module_& module);

} // namespace sketchdet::bindings
