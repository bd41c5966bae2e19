// A second look at the fits that stand: how many other fits agree with each, and what the figure network
// makes of its crop.
#pragma once

#include "search/layer.h"
#include "verify/figure_network.h"

namespace sketchdet {

struct ReviewOptions {
    CropOptions crop;
    float agreeing_overlap, agreement_width;
};

// Any fit that the search made.
struct Witness {
    int sketch;
    float log_odds;
    Box box;
};

struct Reviewed {
    int sketch, layer;
    float log_odds;
    FittedOutline fit;
};

// A row for each candidate.
struct Reviews {
    std::span<float> agreement; // The number of witnesses with its box, of which a worse one counts for less.
    std::span<FigureNetwork::Outputs> outputs;
    std::span<Crop> crops; // For training, and otherwise empty.
};

void review(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
            std::span<const Reviewed> candidates, std::span<const Witness> witnesses,
            const FigureNetwork& network, const ReviewOptions& options, const Reviews& reviews, int threads);

} // namespace sketchdet
