#include "search/review.h"

#include "base/parallel.h"

namespace sketchdet {
namespace {

float agreement(const Reviewed& candidate, std::span<const Witness> witnesses, const ReviewOptions& options) {
    const Box box = candidate.fit.box;
    float total = 0;
    for (const Witness& witness : witnesses) {
        if (witness.sketch != candidate.sketch) continue;
        const float common = intersection(box, witness.box).area();
        if (common > options.agreeing_overlap * (box.area() + witness.box.area() - common))
            total += std::exp(std::min(witness.log_odds - candidate.log_odds, 0.F) / options.agreement_width);
    }
    return total;
}

} // namespace

void review(std::span<const Outline* const> sketches, std::span<const Layer* const> layers,
            std::span<const Reviewed> candidates, std::span<const Witness> witnesses,
            const FigureNetwork& network, const ReviewOptions& options, const Reviews& reviews, int threads) {
    parallel_for(static_cast<int>(candidates.size()), threads, [&](int k) {
        const Reviewed& own = candidates[k];
        const Layer& layer = *layers[own.layer];
        const Crop cut = crop(*sketches[own.sketch], own.fit, *layer.grid, layer.picture, options.crop);
        reviews.agreement[k] = agreement(own, witnesses, options);
        reviews.outputs[k] = network.run(cut);
        if (!reviews.crops.empty()) reviews.crops[k] = cut;
    });
}

} // namespace sketchdet
