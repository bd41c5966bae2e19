#include "bindings/arrays.h"
#include "inspect/pixels.h"
#include "inspect/regions.h"
#include "inspect/relight.h"

namespace sketchdet::bindings {
namespace {

constexpr float most_gain = 1000; // With `most_offset`, it keeps a level within the range of an int.
constexpr float most_offset = 1e5F;

Shape picture_shape(const Array<Byte>& picture) {
    require(picture.ndim() == 3 && picture.size() > 0 && (picture.shape(2) == 1 || picture.shape(2) == 3) &&
                std::max(picture.shape(0), picture.shape(1)) <= 1 << 24,
            "picture: must have the shape (h, w, 1) or (h, w, 3)");
    return {picture.shape(0), picture.shape(1), picture.shape(2)};
}

template <class T> Grid<T> as_rows(T* data, const Shape& shape) {
    return {data, static_cast<int>(shape[0]),
            static_cast<int>(shape[1] * (shape.size() == 3 ? shape[2] : 1))};
}

Grid<const Byte> as_rows(const Array<Byte>& array, const Shape& shape, const char* name) {
    return as_rows(items<Byte>(array, shape, name).data(), shape);
}

py::array_t<Byte> relight(const Array<Byte>& picture, const Array<float>& gains, float offset,
                          const Array<Byte>& expected) {
    const Shape shape = picture_shape(picture);
    const auto values = items<float>(gains, {any, any, shape[2]}, "gains");
    require(!values.empty() && std::max(gains.shape(0), gains.shape(1)) <= max_side_px &&
                std::ranges::all_of(values, [](float gain) { return std::abs(gain) <= most_gain; }),
            "gains: out of range");
    require(std::abs(offset) <= most_offset, "offset: out of range");
    const auto grid = as_rows(values.data(), {gains.shape(0), gains.shape(1), shape[2]});
    const auto seen = as_rows(picture, shape, "picture"), least = as_rows(expected, shape, "expected");
    auto relit = workspace_array<Byte>(shape);
    const auto out = as_rows(relit.mutable_data(), shape);
    {
        const py::gil_scoped_release unlocked;
        inspect::relight(seen, static_cast<int>(shape[2]), grid, offset, least, out);
    }
    return relit;
}

py::tuple compare_pixels(const Array<Byte>& picture, const Array<Byte>& low, const Array<Byte>& high,
                         const Array<Byte>& counts, float slack_px, float edge_share) {
    const Shape shape = picture_shape(picture);
    const inspect::Levels levels{as_rows(picture, shape, "picture"), as_rows(low, shape, "low"),
                                 as_rows(high, shape, "high"), static_cast<int>(shape[2])};
    const auto counted = as_rows(counts, {shape[0], shape[1]}, "counts");
    require(slack_px >= 0 && slack_px <= inspect::most_slack_px, "slack_px: out of range");
    require(edge_share >= 0 && edge_share <= 1, "edge_share: out of range");
    const Shape blocks{(shape[0] - 1) / inspect::block_px + 1, (shape[1] - 1) / inspect::block_px + 1};
    auto excess = workspace_array<Byte>(shape), peaks = workspace_array<Byte>(blocks);
    const auto excess_rows = as_rows(excess.mutable_data(), shape);
    const auto peak_rows = as_rows(peaks.mutable_data(), blocks);
    {
        const py::gil_scoped_release unlocked;
        inspect::compare_pixels(levels, counted, {slack_px, edge_share}, excess_rows, peak_rows);
    }
    return py::make_tuple(excess, peaks);
}

py::array_t<float> compare_regions(const Array<float>& cells, const Array<float>& examples, int give_cells) {
    const auto seen = items<float>(cells, {any, any, any}, "cells");
    const auto good =
        items<float>(examples, {any, cells.shape(0), cells.shape(1), cells.shape(2)}, "examples");
    require(!good.empty() && seen.size() <= 1 << 24, "examples: are empty or too large");
    require(give_cells >= 0 && give_cells <= inspect::most_give_cells, "give_cells: out of range");
    const inspect::CellShape shape{static_cast<int>(cells.shape(0)), static_cast<int>(cells.shape(1)),
                                   static_cast<int>(cells.shape(2))};
    py::array_t<float> residuals(Shape{2, shape.channels, shape.height, shape.width});
    const auto out = writable<float>(residuals);
    {
        const py::gil_scoped_release unlocked;
        inspect::compare_regions(seen, good, shape, give_cells, out.first(seen.size()),
                                 out.last(seen.size()));
    }
    return residuals;
}

} // namespace

void bind_inspect(py::module_& module) {
    module.def("relight", &relight);
    module.def("compare_pixels", &compare_pixels);
    module.def("compare_regions", &compare_regions);
}

} // namespace sketchdet::bindings
