#include <numeric>

#include "base/parallel.h"
#include "bindings/layer.h"
#include "propose/scan.h"

namespace sketchdet::bindings {
namespace {

// For each size within a layer, the families.
struct Templates {
    std::vector<std::vector<TemplateFamily>> sizes;
};

// Each recipe is (level for runs, their cell, level for tracing, its cell).
std::vector<Layer> make_layers(const std::vector<py::tuple>& recipes, int threads) {
    std::vector<Layer> layers;
    std::vector<std::pair<const Level*, float>> jobs;
    for (const py::tuple& recipe : recipes) {
        require(recipe.size() == 4, "a recipe needs four items");
        for (const int at : {0, 2}) {
            const auto& level = cast_item<const Level&>(recipe[at]);
            const auto cell_px = cast_item<float>(recipe[at + 1]);
            require(cell_px >= level.edge_px / 2 && cell_px <= max_coordinate, "a cell size is out of range");
            jobs.emplace_back(&level, cell_px);
        }
        layers.push_back({recipe, {}, {}});
    }
    {
        const py::gil_scoped_release unlocked;
        parallel_for(static_cast<int>(jobs.size()), threads, [&](int k) {
            if (k % 2 == 0)
                layers[k / 2].runs = std::make_unique<RunMaps>(*jobs[k].first, jobs[k].second);
            else
                layers[k / 2].grid = std::make_unique<EdgeGrid>(*jobs[k].first, jobs[k].second);
        });
    }
    return layers;
}

Templates make_templates(const Array<std::int8_t>& runs, const Array<Byte>& weights,
                         const Array<float>& to_cells) {
    const auto groups = items<RunGroup>(runs, {any, any, any, any, 4, 3}, "runs");
    const Index sizes = runs.shape(0), families = runs.shape(1), variants = runs.shape(2),
                per_variant = runs.shape(3);
    const auto maps = items<Affine>(to_cells, {sizes, families, variants, 2, 3}, "to_cells");
    const auto shares = copied<Byte>(weights, {per_variant}, "weights");
    require(!groups.empty() && variants <= 32 && std::accumulate(shares.begin(), shares.end(), 0) <= 256,
            "too many variants, or too much weight");
    for (const RunGroup& group : groups)
        for (const RunGroup::Run& run : group.runs)
            require(run.orientation >= 0 && run.orientation < RunMaps::orientations &&
                        std::max(std::abs(run.dx), std::abs(run.dy)) <= RunMaps::max_offset,
                    "runs: out of range");
    Templates templates{std::vector<std::vector<TemplateFamily>>(sizes)};
    for (Index k = 0; k < sizes * families; ++k) {
        const auto own = groups.subspan(k * variants * per_variant, variants * per_variant);
        const auto own_maps = maps.subspan(k * variants, variants);
        templates.sizes[k / families].push_back({static_cast<int>(k % families),
                                                 {own.begin(), own.end()},
                                                 shares,
                                                 {own_maps.begin(), own_maps.end()}});
    }
    return templates;
}

py::tuple run_propose(const Templates& templates, const py::tuple& layers, const Array<int>& layer,
                      const Array<int>& size, const Array<float>& bonus, const Array<Byte>& allowed,
                      float allowed_cell_px, std::array<float, 2> origin, int count, int threads) {
    const auto sources = layers_of(layers, layer, layer.size());
    const auto sizes = items<int>(size, {layer.size()}, "size");
    const auto bonuses = items<float>(bonus, {layer.size()}, "bonus");
    const auto cells = items<Byte>(allowed, {any, any}, "allowed");
    require(allowed_cell_px >= 0.01F && std::abs(origin[0]) + std::abs(origin[1]) <= 1000 && count >= 0,
            "the region or count is out of range");
    const Region region{
        {cells.data(), static_cast<int>(allowed.shape(0)), static_cast<int>(allowed.shape(1))},
        allowed_cell_px,
        {origin[0], origin[1]}};
    std::vector<Scan> scans;
    std::vector<int> layer_of_scan, found_layers;
    for (std::size_t k = 0; k < sources.size(); ++k) {
        require(sizes[k] >= 0 && sizes[k] < std::ssize(templates.sizes), "size: out of range");
        for (const TemplateFamily& family : templates.sizes[sizes[k]]) {
            scans.push_back({sources[k]->runs.get(), &family, bonuses[k]});
            layer_of_scan.push_back(layer.data()[k]);
        }
    }
    std::vector<Affine> poses;
    std::vector<float> scores;
    {
        const py::gil_scoped_release unlocked;
        for (const Proposal& proposal : propose(scans, region, count, threads)) {
            poses.push_back(proposal.pose);
            scores.push_back(proposal.score);
            found_layers.push_back(layer_of_scan[proposal.scan]);
        }
    }
    return py::make_tuple(to_array<int>(found_layers), to_array<float>(poses, {2, 3}),
                          to_array<float>(scores));
}

} // namespace

void bind_propose(py::module_& module) {
    const py::class_<Layer> layer(module, "Layer");
    module.def("make_layers", &make_layers);
    py::class_<Templates>(module, "Templates").def(py::init(&make_templates)).def("propose", &run_propose);
}

} // namespace sketchdet::bindings
