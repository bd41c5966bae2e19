// The dense scan that proposes windows, over position, size, aspect and rotation.
#pragma once

#include "propose/run_maps.h"

namespace sketchdet {

// Four neighbouring runs of an outline, which may shift together by one position.
struct RunGroup {
    struct Run {
        std::int8_t orientation, dx, dy;
    };
    std::array<Run, 4> runs;
};

// The variants of one sketch at one size that compete for each position, such as its aspects.
struct TemplateFamily {
    int kind;                     // Proposals of different kinds do not suppress each other.
    std::vector<RunGroup> groups; // (variant, group)
    std::vector<Byte> weights;    // Per group; they sum to at most 256.
    std::vector<Affine> to_cells; // Per variant, from the sketch's unit frame.
};

struct Scan {
    const RunMaps* maps;
    const TemplateFamily* family;
    float bonus; // Added to each score.
};

// Where the point `origin` of the sketch may lie. With no cells, anywhere.
struct Region {
    Grid<const Byte> cells;
    float cell_px;
    Point origin;
};

struct Proposal {
    Affine pose; // From the unit frame to working pixels.
    float score;
    int scan;
};

// The best `count` peaks that are not near a better one, best first.
[[nodiscard]] std::vector<Proposal> propose(std::span<const Scan> scans, const Region& region, int count,
                                            int threads);

} // namespace sketchdet
