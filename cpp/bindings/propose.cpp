#include "search/propose.h"

#include <numeric>

#include "bindings/search.h"
#include "search/stored.h"

namespace sketchdet::bindings {
namespace {

EdgeletOptions edgelet_options(const Fields& f) {
    return {.falloff_bins = f.real("falloff_bins", 1.5F),
            .second_cell_floor = f.real("second_cell_floor", 0, 1),
            .near_tap_cells = f.real("near_tap_cells", 0, 3),
            .far_tap_cells = f.real("far_tap_cells", 0, 3),
            .shift_cost = f.whole("shift_cost", 0, 255),
            .gain = f.whole("gain", 0, 64),
            .same_orientation_discount = f.whole("same_orientation_discount", 0, 64)};
}

ScanOptions scan_options(const Fields& f) {
    return {.group_shift_cost = f.whole("group_shift_cost", 0, 255),
            .joint_shift_cost = f.real("joint_shift_cost", 0, 1),
            .hidden_score = f.real("hidden_score", 0, 0.9F),
            .least_score = f.real("least_score", 0, 1),
            .same_place_distance = f.real("same_place_distance"),
            .same_size_ratio = f.real("same_size_ratio"),
            .peaks_per_proposal = f.whole("peaks_per_proposal", 1, 1000)};
}

std::vector<OwnedLayer> run_make_layers(const std::vector<py::tuple>& objects, py::handle tuning,
                                        int threads) {
    std::vector<LayerRecipe> recipes;
    std::vector<Array<Byte>> pictures;
    for (const py::tuple& object : objects) {
        const auto& scanned = Fields(object).get<const Level&>("scan_level");
        const auto& traced = Fields(object).get<const Level&>("trace_level");
        const Fields fields(object);
        const auto& pixels = pictures.emplace_back(fields.array<Byte>("picture"));
        const Picture picture{pixels.size() == 0 ? Grid<const Pixel>() : pixel_grid(pixels, "picture"),
                              fields.real("pixel_px", 1)};
        recipes.push_back({&scanned, fields.real("scan_cell_px", scanned.edge_px / 2), &traced,
                           fields.real("trace_cell_px", traced.edge_px / 2), picture});
    }
    const EdgeletOptions options = edgelet_options(Fields(tuning));
    std::vector<Layer> layers;
    {
        const py::gil_scoped_release unlocked;
        layers = make_layers(recipes, options, threads);
    }
    std::vector<OwnedLayer> owned(layers.size());
    for (std::size_t k = 0; k < layers.size(); ++k)
        owned[k] = {std::move(layers[k]), objects[k], pictures[k]};
    return owned;
}

// The totals of a tree of templates so far, by which its limits are checked while it is read.
struct TreeTotals {
    Index sizes = any, sectors = any;
    int limbs = -1, weight = 0;
};

// Reads a root's or a limb's table into a set for each size and sector. For a root, `parent_variants` is 0.
std::vector<TemplateSet> template_sets(py::handle table, Index parent_variants, TreeTotals& totals) {
    const Fields fields(table);
    const auto edgelets = fields.array<std::int8_t>("edgelets");
    const auto groups =
        items<EdgeletGroup>(edgelets, {totals.sizes, totals.sectors, any, any, 4, 3}, "edgelets");
    const Index sizes = totals.sizes = edgelets.shape(0), sectors = totals.sectors = edgelets.shape(1),
                variants = edgelets.shape(2), per_variant = edgelets.shape(3);
    const auto maps = fields.list<Affine, float>("to_cells", {sizes, sectors, variants, 2, 3});
    const auto weights = fields.list<Byte>("weights", {per_variant});
    auto costs = fields.list<float>("costs", {any});
    const auto parts = fields.indices("parts", any, max_parts);
    const auto shifts = parent_variants == 0 ? decltype(TemplateSet::shifts)()
                                             : fields.list<std::array<std::int8_t, 2>, std::int8_t>(
                                                   "shifts", {sizes, sectors, parent_variants, 2});
    totals.weight += std::accumulate(weights.begin(), weights.end(), 0);
    require(!groups.empty() && variants <= 32 && totals.weight <= 256 && ++totals.limbs <= max_limbs,
            "too many variants or limbs, or too much weight");
    costs.resize(variants);
    require(std::ranges::all_of(costs, [](float cost) { return cost >= 0 && cost <= 1; }),
            "costs: out of range");
    for (const auto& [dx, dy] : shifts)
        require(std::max(std::abs(dx), std::abs(dy)) <= max_limb_shift, "shifts: out of range");
    for (const EdgeletGroup& group : groups)
        for (const auto& [orientation, dx, dy] : group.edgelets)
            require(orientation >= 0 && orientation < EdgeletMaps::orientations &&
                        std::max(std::abs(dx), std::abs(dy)) <= EdgeletMaps::max_offset,
                    "edgelets: out of range");

    std::vector<TemplateSet> sets(sizes * sectors);
    for (Index k = 0; k < sizes * sectors; ++k) {
        const auto slice_of = [&](const auto& all, Index count) {
            return std::vector(all.begin() + k * count, all.begin() + (k + 1) * count);
        };
        sets[k] = {slice_of(groups, variants * per_variant), weights, slice_of(maps, variants), costs, {},
                   slice_of(shifts, parent_variants),        parts};
    }
    for (const py::handle limb : fields.get<py::tuple>("limbs")) {
        auto limb_sets = template_sets(limb, variants, totals);
        for (std::size_t k = 0; k < sets.size(); ++k) sets[k].limbs.push_back(std::move(limb_sets[k]));
    }
    return sets;
}

Templates make_templates(py::handle table) {
    TreeTotals totals;
    auto sets = template_sets(table, 0, totals);
    Templates templates{std::vector<std::vector<TemplateSet>>(totals.sizes),
                        Fields(table).list<Point, float>("origin", {2})[0]};
    for (Index k = 0; k < std::ssize(sets); ++k)
        templates.sets[k / totals.sectors].push_back(std::move(sets[k]));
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
    std::vector<Bends> bends;
    {
        const py::gil_scoped_release unlocked;
        for (const Start& start :
             propose(sketches, sources, scans, counts, allowed, cell_px, options, threads)) {
            sketch.push_back(start.sketch);
            layer.push_back(start.layer);
            poses.push_back(start.pose);
            scores.push_back(start.score);
            bends.push_back(start.bends);
        }
    }
    return make_struct(
        "Starts", py::arg("sketch") = to_array<int>(sketch), py::arg("layer") = to_array<int>(layer),
        py::arg("poses") = to_array<float>(poses, {2, 3}), py::arg("scores") = to_array<float>(scores),
        py::arg("bends") = to_array<float>(bends, {max_parts, 2, 3}));
}

py::array_t<float> run_scores_as_drawn(const py::tuple& templates, const py::tuple& layers,
                                       py::handle scan_table, py::handle tuning, int threads) {
    const auto sketches = pointers_to<Templates>(templates);
    const auto sources = layers_of(layers);
    const auto scans = scans_of(Fields(scan_table), sketches, std::ssize(sources));
    const ScanOptions options = scan_options(Fields(tuning));
    std::vector<float> scores;
    {
        const py::gil_scoped_release unlocked;
        scores = scores_as_drawn(sketches, sources, scans, options, threads);
    }
    return to_array<float>(scores);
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
    module.def("scores_as_drawn", &run_scores_as_drawn);
    module.def("edgelet_evidence", &edgelet_evidence);
    module.def("scan_stored", &run_scan_stored);
}

} // namespace sketchdet::bindings
