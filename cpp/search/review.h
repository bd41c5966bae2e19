// A second look at the fits that stand, which gives their final scores and boxes.
//
// The verifier judged the boundary that a fit followed. The figure network sees the fit in its surroundings,
// and so tells a whole object from a piece of one. And a real object draws several fits, where chance gives
// one.
#pragma once

#include "search/layer.h"
#include "verify/figure_network.h"

namespace sketchdet {

struct ReviewOptions {
    CropOptions crop;
    float agreeing_overlap, agreement_width;
    float verifier_weight, agreement_weight, figure_weight, most_figure_odds;
    float close_fit;
};

// `ReviewTerms` in backends/structs.py describes the fields.
struct ReviewTerms {
    std::vector<float> least_log_odds;
    std::span<const bool> loose;
    float prior;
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
    std::span<float> log_odds;
    std::span<Box> boxes;
    std::span<FigureNetwork::Outputs> outputs;
    std::span<Crop> crops; // For training, and otherwise empty.
};

void review(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
            std::span<const Reviewed> candidates, std::span<const Witness> witnesses,
            const FigureNetwork& network, const ReviewTerms& terms, const ReviewOptions& options,
            const Reviews& reviews, int threads);

} // namespace sketchdet
