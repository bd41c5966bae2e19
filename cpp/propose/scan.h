// The dense scan that proposes poses. Each limb is scored at every position, at its own turn, length and
// width, and distance transforms join the limbs over the tree (Felzenszwalb and Huttenlocher, IJCV 2005).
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

inline constexpr int max_limbs = 8;
inline constexpr int max_limb_shift = 8; // In positions.

// The templates of a sketch's root or of one of its limbs, at one size within one sector: a range of angles,
// mirrored or not. The variants differ in turn, length and width, and compete for each position.
struct TemplateSet {
    std::vector<EdgeletGroup> groups; // (variant, group)
    std::vector<Byte> weights;        // Per group; over the whole tree they sum to at most 256.
    std::vector<Affine> to_cells;     // Per variant, from the sketch's unit frame.
    std::vector<float> costs;         // Per variant, as a share of a perfect score.
    std::vector<TemplateSet> limbs;
    // Only a limb has the next two. `shifts` is the number of positions by which each variant of its parent
    // moves their joint. `parts` lists the parts of the sketch that move with it.
    std::vector<std::array<std::int8_t, 2>> shifts;
    std::vector<int> parts;
};

struct ScanOptions {
    int group_shift_cost;
    float joint_shift_cost, hidden_score;
    float least_score;
    float same_place_distance, same_size_ratio;
    int peaks_per_proposal;
};

// Where the point `origin` of the sketch may lie. With no cells, anywhere.
struct Region {
    Grid<const Byte> cells;
    float cell_px;
    Point origin;
};

struct LimbPlacement {
    std::int8_t variant; // -1 if the limb is hidden.
    std::int8_t dx, dy;  // In positions, from the root's.
};

struct Peak {
    Affine pose; // The root's, from the unit frame to working pixels.
    float score;
    int variant;
    std::array<LimbPlacement, max_limbs> limbs; // Depth first.
};

// Writes each limb's map within the unit frame to its parts. A hidden limb follows its parent.
void bend_parts(const TemplateSet& templates, const Peak& peak, std::span<Affine> bends);

// The local maxima of the templates' score over all positions.
[[nodiscard]] std::vector<Peak> scan(const EdgeletMaps& maps, const TemplateSet& templates,
                                     const Region& region, const ScanOptions& options);

// The best score over all positions of the first variant alone, with no limb moved.
[[nodiscard]] float best_score_as_drawn(const EdgeletMaps& maps, const TemplateSet& templates,
                                        const ScanOptions& options);

// A rectangle of positions.
struct Area {
    int top, left, rows, columns;
};
// For each of several areas, the best score in it and where that lies.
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
