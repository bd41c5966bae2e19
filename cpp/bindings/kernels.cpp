// The kernels that users may call on their own.
#include "bindings/structs.h"
#include "contours/contours.h"
#include "fdcm/tensor.h"
#include "match/range_tree.h"
#include "trace/best_path.h"

namespace sketchdet::bindings {
namespace {

constexpr int max_tensor_cost = 16000;
constexpr Index max_tensor_cells = Index{1} << 28;
constexpr Index cells_between_signals = Index{1} << 24; // Cells that are touched between looks for Ctrl-C.
constexpr Index cells_per_page = 1024;                  // In a page of 4 KB.

struct OwnedTensor {
    // Allocated by NumPy, which asks the system for huge pages.
    py::array_t<std::int32_t> memory;
    std::unique_ptr<DistanceTensor> tensor;
};

// Touches each page, and looks for Ctrl-C in between. The system can take seconds to hand over a gigabyte of
// fresh memory.
void fetch_pages(std::span<std::int32_t> memory) {
    for (Index start = 0; start < std::ssize(memory); start += cells_between_signals) {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        const py::gil_scoped_release unlocked;
        for (Index k = start; k < std::min(start + cells_between_signals, std::ssize(memory));
             k += cells_per_page)
            memory[k] = 0;
    }
}

std::unique_ptr<OwnedTensor> make_tensor(const Array<float>& lines, const Array<int>& costs, py::handle table,
                                         int threads) {
    const auto field = [&](const char* name) { return Fields(table).get<int>(name); };
    const TensorOptions options{field("height"),    field("width"),     field("orientations"),
                                field("step_cost"), field("turn_cost"), field("max_cost")};
    const auto [height, width, orientations, step_cost, turn_cost, max_cost] = options;
    require(std::min({height, width, orientations, step_cost, max_cost}) > 0 && turn_cost >= 0 &&
                orientations <= 360 && std::max(height, width) <= max_side_px &&
                std::max({step_cost, turn_cost, max_cost}) <= max_tensor_cost &&
                DistanceTensor::cells(options) <= max_tensor_cells,
            "the tensor's size or costs are out of range");
    const auto ends = items<Line>(lines, {any, 4}, "lines");
    const auto cost = items<int>(costs, {std::ssize(ends)}, "costs");
    std::vector<CostedLine> costed;
    costed.reserve(ends.size());
    for (std::size_t k = 0; k < ends.size(); ++k)
        costed.push_back({ends[k], std::clamp(cost[k], 0, max_cost)});
    auto owned = std::make_unique<OwnedTensor>(
        OwnedTensor{py::array_t<std::int32_t>(DistanceTensor::cells(options)), {}});
    const auto memory = writable<std::int32_t>(owned->memory);
    if (std::ssize(memory) > 2 * cells_between_signals) fetch_pages(memory);
    {
        const py::gil_scoped_release unlocked;
        owned->tensor = std::make_unique<DistanceTensor>(costed, options, memory, threads);
    }
    return owned;
}

py::array_t<int> distances(const OwnedTensor& owned) {
    const TensorOptions& size = owned.tensor->options;
    py::array_t<int> values({size.orientations, size.height, size.width});
    int* out = values.mutable_data();
    for (int b = 0; b < size.orientations; ++b)
        for (int y = 0; y < size.height; ++y)
            for (int x = 0; x < size.width; ++x) *out++ = owned.tensor->distance(b, x, y);
    return values;
}

py::array_t<float> line_costs(const OwnedTensor& owned, const Array<float>& lines) {
    std::vector<float> costs;
    for (const Line& line : items<Line>(lines, {any, 4}, "lines"))
        costs.push_back(owned.tensor->line_cost(line));
    return to_array<float>(costs);
}

py::array_t<int> query(const RangeTree& tree, const Array<float>& box) {
    std::vector<int> found;
    tree.query(items<Box>(box, {4}, "box")[0], [&](int index) { found.push_back(index); });
    std::ranges::sort(found);
    return to_array<int>(found);
}

py::array_t<int> run_best_path(const Array<float>& rewards, const Array<float>& bend) {
    const auto values = items<float>(rewards, {any, any}, "rewards");
    require(rewards.shape(1) > 0 && rewards.size() < max_tensor_cells,
            "rewards: has no column, or is too large");
    const auto rows = static_cast<int>(rewards.shape(0)), offsets = static_cast<int>(rewards.shape(1));
    const auto costs = items<float>(bend, {rows}, "bend");
    std::vector<float> memory(static_cast<std::size_t>(rows) * (offsets + 2 * max_swerve), -infinity);
    const Grid<float> score{memory.data(), rows, offsets + 2 * max_swerve};
    for (int i = 0; i < rows; ++i)
        std::copy_n(&values[static_cast<std::size_t>(i) * offsets], offsets, score[i] + max_swerve);
    std::vector<int> path(rows);
    best_path(score, offsets, costs, path);
    return to_array<int>(path);
}

} // namespace

void bind_kernels(py::module_& module) {
    module.def("fit_lines", [](const Array<float>& points, float tolerance) {
        return to_array<int>(fit_lines(items<Point>(points, {any, 2}, "points"), tolerance));
    });
    py::class_<OwnedTensor>(module, "DistanceTensor")
        .def(py::init(&make_tensor))
        .def("distances", &distances)
        .def("line_costs", &line_costs);
    py::class_<RangeTree>(module, "RangeTree")
        .def(py::init(
            [](const Array<float>& points) { return RangeTree(items<Point>(points, {any, 2}, "points")); }))
        .def("query", &query);
    module.def("best_path", &run_best_path);
}

} // namespace sketchdet::bindings
