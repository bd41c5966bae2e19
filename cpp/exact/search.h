// The exact matcher: scan -> queue -> fit -> judge -> score -> compete, for all labels at once.
#pragma once

#include "exact/compete.h"
#include "exact/queue.h"
#include "exact/score.h"

namespace sketchdet::exact {

// All tuned numbers and weights. detect/exact/settings.py gives the value and meaning of each field of the
// options in this folder.
struct Method {
    ResponseOptions responses;
    ScanOptions scan;
    QueueOptions queue;
    FitOptions fit;
    CueOptions cues;
    ColourOptions colours;
    ScoreOptions score;
    CompeteOptions compete;
    ScoreWeights weights;
};

// Best first.
[[nodiscard]] std::vector<Match> search(const PhotoView& pixels, const Request& request, const Method& method,
                                        int threads);

} // namespace sketchdet::exact
