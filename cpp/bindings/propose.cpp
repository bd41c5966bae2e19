#include "search/propose.h"

#include <numeric>

#include "bindings/search.h"
#include "search/stored.h"

namespace sketchdet::bindings {
namespace {

EdgeletOptions edgelet_options(const Fields& f) {
    return {.blind_bins = f.real("blind_bins", 1.5F),
            .second_cell_floor = f.real("second_cell_floor", 0, 1),
            .near_tap = f.real("near_tap", 0, 3),
            .far_tap = f.real("far_tap", 0, 3),
            .shift_cost = f.whole("shift_cost", 0, 255),
            .gain = f.whole("gain", 0, 64),
            .same_orientation_discount = f.whole("same_orientation_discount", 0, 64)};
}

ScanOptions scan_options(const Fields& f) {
    return {.group_shift_cost = f.whole("group_shift_cost", 0, 255),
            .least_score = f.real("least_score", 0, 1),
            .apart = f.real("apart"),
            .size_apart = f.real("size_apart"),
            .peaks_per_proposal = f.whole("peaks_per_proposal", 1, 1000)};
}

std::vector<OwnedLayer> run_make_layers(const std::vector<py::tuple>& objects, py::handle tuning,
                                        int threads) {
    std::vector<LayerRecipe> recipes;
    for (const py::tuple& object : objects) {
        const auto& scanned = Fields(object).get<const Level&>("scan_level");
        const auto& traced = Fields(object).get<const Level&>("trace_level");
        const Fields fields(object);
        recipes.push_back({&scanned, fields.real("scan_cell_px", scanned.edge_px / 2), &traced,
                           fields.real("trace_cell_px", traced.edge_px / 2)});
    }
    const EdgeletOptions options = edgelet_options(Fields(tuning));
    std::vector<Layer> layers;
    {
        const py::gil_scoped_release unlocked;
        layers = make_layers(recipes, options, threads);
    }
    std::vector<OwnedLayer> owned(layers.size());
    for (std::size_t k = 0; k < layers.size(); ++k) owned[k] = {std::move(layers[k]), objects[k]};
    return owned;
}

Templates make_templates(py::handle table) {
    const Fields fields(table);
    const auto edgelets = fields.array<std::int8_t>("edgelets");
    const auto groups = items<EdgeletGroup>(edgelets, {any, any, any, any, 4, 3}, "edgelets");
    const Index sizes = edgelets.shape(0), sectors = edgelets.shape(1), variants = edgelets.shape(2),
                per_variant = edgelets.shape(3);
    const auto maps = fields.list<Affine, float>("to_cells", {sizes, sectors, variants, 2, 3});
    const auto weights = fields.list<Byte>("weights", {per_variant});
    require(!groups.empty() && variants <= 32 && std::accumulate(weights.begin(), weights.end(), 0) <= 256,
            "too many variants, or too much weight");
    for (const EdgeletGroup& group : groups)
        for (const auto& [orientation, dx, dy] : group.edgelets)
            require(orientation >= 0 && orientation < EdgeletMaps::orientations &&
                        std::max(std::abs(dx), std::abs(dy)) <= EdgeletMaps::max_offset,
                    "edgelets: out of range");
    Templates templates{std::vector<std::vector<TemplateSet>>(sizes),
                        fields.list<Point, float>("origin", {2})[0]};
    for (Index k = 0; k < sizes * sectors; ++k) {
        const auto own = groups.subspan(k * variants * per_variant, variants * per_variant);
        const auto own_maps = std::span(maps).subspan(k * variants, variants);
        templates.sets[k / sectors].push_back(
            {{own.begin(), own.end()}, weights, {own_maps.begin(), own_maps.end()}});
    }
    return templates;
}

std::vector<Scan> scans_of(const Fields& fields, std::span<const Templates* const> sketches, Index layers) {
    const auto bonus = fields.list<float>("bonus", {any});
    const Index count = std::ssize(bonus);
    const auto sketch = fields.indices("sketch", count, std::ssize(sketches)),
               layer = fields.indices("layer", count, layers);
    const auto size = fields.list<int>("size", {count}), sector = fields.list<int>("sector", {count});
    std::vector<Scan> scans(count);
    for (Index k = 0; k < count; ++k) {
        const auto& sets = sketches[sketch[k]]->sets;
        require(size[k] >= 0 && size[k] < std::ssize(sets) && sector[k] >= 0 &&
                    sector[k] < std::ssize(sets[0]),
                "a scan's size or sector is out of range");
        scans[k] = {sketch[k], layer[k], size[k], sector[k], bonus[k]};
    }
    return scans;
}

py::object run_propose(const py::tuple& templates, const py::tuple& layers, py::handle scan_table,
                       const Array<int>& count_array, py::handle region, py::handle tuning, int threads) {
    const auto sketches = pointers_to<Templates>(templates);
    const auto sources = layers_of(layers);
    const auto scans = scans_of(Fields(scan_table), sketches, std::ssize(sources));
    const auto counts = copied<int>(count_array, {std::ssize(sketches)}, "counts");
    require(std::ranges::all_of(counts, [](int count) { return count >= 0; }), "counts: out of range");
    const auto cells = Fields(region).array<Byte>("cells");
    const Grid<const Byte> allowed{items<Byte>(cells, {any, any}, "cells").data(),
                                   static_cast<int>(cells.shape(0)), static_cast<int>(cells.shape(1))};
    const float cell_px = Fields(region).real("cell_px", 0.01F);
    const ScanOptions options = scan_options(Fields(tuning));
    std::vector<int> sketch, layer;
    std::vector<Affine> poses;
    std::vector<float> scores;
    {
        const py::gil_scoped_release unlocked;
        for (const Start& start :
             propose(sketches, sources, scans, counts, allowed, cell_px, options, threads)) {
            sketch.push_back(start.sketch);
            layer.push_back(start.layer);
            poses.push_back(start.pose);
            scores.push_back(start.score);
        }
    }
    return make_struct(
        "Starts", py::arg("sketch") = to_array<int>(sketch), py::arg("layer") = to_array<int>(layer),
        py::arg("poses") = to_array<float>(poses, {2, 3}), py::arg("scores") = to_array<float>(scores));
}

py::array_t<Byte> edgelet_evidence(const OwnedLayer& layer) {
    const EdgeletMaps& maps = *layer.edgelets;
    py::array_t<Byte> evidence({EdgeletMaps::orientations, maps.rows, maps.columns});
    for (int orientation = 0; orientation < EdgeletMaps::orientations; ++orientation)
        for (int y = 0; y < maps.rows; ++y)
            std::copy_n(maps.origin(orientation, 0, 2 * y), maps.columns,
                        evidence.mutable_data(orientation, y));
    return evidence;
}

py::object run_scan_stored(const Templates& templates, const std::vector<Array<Byte>>& packed,
                           const Array<int>& area_array, py::handle tuning) {
    require(!packed.empty() && packed[0].ndim() == 3, "packed: has the wrong shape");
    const Index photos = std::ssize(packed), quarter = packed[0].shape(1), columns = packed[0].shape(2),
                rows = quarter * StoredMaps::per_byte;
    std::vector<const Byte*> maps(photos);
    for (Index k = 0; k < photos; ++k)
        maps[k] = items<Byte>(packed[k], {StoredMaps::orientations, quarter, columns}, "packed").data();
    require(std::min(rows, columns) > 0 && std::max(rows, columns) <= 1024 && columns % 2 == 0,
            "packed: out of range");
    const auto areas = items<Area>(area_array, {photos, any, 4}, "areas");
    for (const Area& area : areas)
        require(std::min(area.top, area.left) >= 0 && std::min(area.rows, area.columns) > 0 &&
                    area.rows <= rows - area.top && area.columns <= columns - area.left,
                "areas: out of range");
    require(templates.sets[0].size() == 1, "templates: expected one sector");
    const ScanOptions options = scan_options(Fields(tuning));

    const Shape shape{photos, std::ssize(templates.sets), area_array.shape(1)};
    py::array_t<float> scores(shape);
    py::array_t<int> x(shape), y(shape);
    const AreaPeaks peaks{writable<float>(scores), writable<int>(x), writable<int>(y)};
    {
        const py::gil_scoped_release unlocked;
        scan_stored({maps, static_cast<int>(rows), static_cast<int>(columns), areas}, templates, options,
                    peaks);
    }
    return make_struct("AreaPeaks", py::arg("scores") = scores, py::arg("x") = x, py::arg("y") = y);
}

} // namespace

void bind_propose(py::module_& module) {
    const py::class_<OwnedLayer> layer(module, "Layer");
    module.def("make_layers", &run_make_layers);
    py::class_<Templates>(module, "Templates").def(py::init(&make_templates));
    module.def("propose", &run_propose);
    module.def("edgelet_evidence", &edgelet_evidence);
    module.def("scan_stored", &run_scan_stored);
}

} // namespace sketchdet::bindings
