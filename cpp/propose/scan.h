// The dense scan that proposes windows, over position, size, aspect and rotation.
#pragma once

#include "propose/stored_maps.h"

namespace sketchdet {

// Four neighbouring edgelets of an outline, which may shift together by one position.
struct EdgeletGroup {
    struct Edgelet {
        std::int8_t orientation, dx, dy;
    };
    std::array<Edgelet, 4> edgelets;
};

// The templates of one sketch at one size within one sector: a range of angles, mirrored or not. They
// differ in angle and aspect, and compete for each position.
struct TemplateSet {
    std::vector<EdgeletGroup> groups; // (variant, group)
    std::vector<Byte> weights;        // Per group; they sum to at most 256.
    std::vector<Affine> to_cells;     // Per variant, from the sketch's unit frame.
};

struct ScanOptions {
    int group_shift_cost;
    float least_score;
    float apart, size_apart;
    int peaks_per_proposal;
};

// Where the point `origin` of the sketch may lie. With no cells, anywhere.
struct Region {
    Grid<const Byte> cells;
    float cell_px;
    Point origin;
};

struct Peak {
    Affine pose; // From the unit frame to working pixels.
    float score;
};

// The local maxima of the templates' score over all positions.
[[nodiscard]] std::vector<Peak> scan(const EdgeletMaps& maps, const TemplateSet& templates,
                                     const Region& region, const ScanOptions& options);

// A rectangle of positions, and for several of those the best score in each and where it is.
struct Area {
    int top, left, rows, columns;
};
struct AreaPeaks {
    std::span<float> scores;
    std::span<int> x, y;

    [[nodiscard]] AreaPeaks from(Index first) const {
        return {scores.subspan(first), x.subspan(first), y.subspan(first)};
    }
};

// The same scan over a search index's maps. A score is 1 where every edgelet has the best grade.
void scan_areas(const StoredMaps& maps, const TemplateSet& templates, std::span<const Area> areas,
                const ScanOptions& options, const AreaPeaks& peaks);

} // namespace sketchdet
