// The first stage, for all sketches: dense scans, and the best of their peaks.
#pragma once

#include "propose/scan.h"
#include "search/layer.h"

namespace sketchdet {

struct Templates {
    std::vector<std::vector<TemplateSet>> sets; // By size within a layer, then by sector.
    Point origin;                               // The point of the sketch that a mask restricts.
};

// One set of templates over one layer.
struct Scan {
    int sketch, layer, size, sector;
    float bonus; // Added to each score.
};

// For each sketch k in turn, its best counts[k] peaks that are not near a better one of the same sector,
// best first. `allowed` says where an origin may lie, in cells of `allowed_cell_px`; empty is anywhere.
[[nodiscard]] std::vector<Start> propose(std::span<const Templates* const> sketches,
                                         std::span<const Layer* const> layers, std::span<const Scan> scans,
                                         std::span<const int> counts, Grid<const Byte> allowed,
                                         float allowed_cell_px, const ScanOptions& options, int threads);

// For each scan, `best_score_as_drawn` plus its bonus. This takes about a tenth of the time of `propose`.
[[nodiscard]] std::vector<float> scores_as_drawn(std::span<const Templates* const> sketches,
                                                 std::span<const Layer* const> layers,
                                                 std::span<const Scan> scans, const ScanOptions& options,
                                                 int threads);

} // namespace sketchdet
