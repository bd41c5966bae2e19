#include "search/review.h"

#include "base/parallel.h"

namespace sketchdet {
namespace {

constexpr int right_output = 0, first_side_output = 2; // As in backends/structs.py.

// The number of witnesses with much the same box. One that is worse than the candidate counts for less.
float agreement(const Reviewed& candidate, std::span<const Witness> witnesses, const ReviewOptions& options) {
    const Box box = candidate.fit.box;
    float total = 0;
    for (const Witness& witness : witnesses) {
        if (witness.sketch != candidate.sketch) continue;
        const float common = intersection(box, witness.box).area();
        if (common > options.agreeing_iou * (box.area() + witness.box.area() - common))
            total += std::exp(std::min(witness.log_odds - candidate.log_odds, 0.F) / options.agreement_width);
    }
    return std::max(total, 1.F);
}

// A loose fit often stops short of a limb, so the figure network says how far each side of its box should
// move outwards. The box grows by the share `trust` of that.
Box grown(const Box& box, const FigureNetwork::Outputs& outputs, float trust, const ReviewOptions& options) {
    const Point extent{box.x1 - box.x0, box.y1 - box.y0};
    const Point crop = extent + Point{2, 2} * (options.crop.margin * norm(extent));
    const auto share = [&](int side) { return trust * std::max(outputs[first_side_output + side], 0.F); };
    return {box.x0 - share(0) * crop.x, box.y0 - share(1) * crop.y, box.x1 + share(2) * crop.x,
            box.y1 + share(3) * crop.y};
}

} // namespace

void review(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
            std::span<const Reviewed> candidates, std::span<const Witness> witnesses,
            const FigureNetwork& network, const ReviewTerms& terms, const ReviewOptions& options,
            const Reviews& reviews, int threads) {
    parallel_for(static_cast<int>(candidates.size()), threads, [&](int k) {
        const Reviewed& candidate = candidates[k];
        const float without_figure =
            options.verifier_weight * candidate.log_odds + terms.prior +
            options.agreement_weight * std::log(agreement(candidate, witnesses, options));
        reviews.log_odds[k] = -infinity;
        reviews.boxes[k] = candidate.fit.box;
        reviews.outputs[k] = {};
        const float best_case = without_figure + options.figure_weight * options.most_figure_odds;
        if (reviews.crops.empty() && best_case < terms.least_log_odds[candidate.sketch]) return;
        const Layer& layer = *layers[candidate.layer];
        const Crop picture =
            crop(*sketches[candidate.sketch], candidate.fit, *layer.grid, layer.picture, options.crop);
        const FigureNetwork::Outputs& outputs = reviews.outputs[k] = network.run(picture);
        // How far the network is trusted against the fit, from 0 to 1. A close fit shows that the sketch's
        // shape is there, whatever the network says.
        const float trust = 0.5F - 0.5F * std::tanh((candidate.log_odds - options.close_fit_log_odds) / 2),
                    figure_odds = std::clamp(outputs[right_output], -options.most_figure_odds,
                                             options.most_figure_odds);
        reviews.log_odds[k] =
            without_figure + options.figure_weight * std::max(figure_odds, trust * figure_odds);
        if (terms.loose[candidate.sketch])
            reviews.boxes[k] = grown(candidate.fit.box, outputs, trust, options);
        if (!reviews.crops.empty()) reviews.crops[k] = picture;
    });
}

} // namespace sketchdet
