// A second look at the best fits, which gives their final scores and boxes.
//
// The verifier judged only the boundary that a fit followed. The review adds two things. The figure network
// sees the fit in its surroundings, and so can tell a whole object from a piece of one. And the fits that
// agree with it are counted, since a real object attracts several and a chance likeness only one.
#pragma once

#include "search/layer.h"
#include "verify/figure_network.h"

namespace sketchdet {

// backends/tuning.py gives the value and meaning of each field.
struct ReviewOptions {
    CropOptions crop;
    float agreeing_iou, agreement_width;
    float verifier_weight, agreement_weight, figure_weight, most_figure_odds;
    float close_fit_log_odds;
};

// `ReviewTerms` in backends/structs.py describes the fields.
struct ReviewTerms {
    std::vector<float> least_log_odds;
    std::span<const bool> loose;
    float prior;
};

// Any fit that the search made, which may agree with a reviewed one.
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

// The results, with a row for each candidate.
struct Reviews {
    std::span<float> log_odds;
    std::span<Box> boxes;
    std::span<FigureNetwork::Outputs> outputs;
    std::span<Crop> crops; // Empty, unless they are wanted for training.
};

void review(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
            std::span<const Reviewed> candidates, std::span<const Witness> witnesses,
            const FigureNetwork& network, const ReviewTerms& terms, const ReviewOptions& options,
            const Reviews& reviews, int threads);

} // namespace sketchdet
