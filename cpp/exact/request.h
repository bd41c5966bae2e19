// What one search is asked for.
#pragma once

#include "exact/model.h"

namespace sketchdet::exact {

struct Earlier {
    int plan;
    Pose pose;
};

struct Request {
    std::vector<const Plan*> plans;
    std::vector<ChannelOrder> orders; // For each plan.
    float min_visible;
    float effort;              // A factor on the number of peaks that are tried.
    Grid<const Byte> mask;     // If it has data: not 0 where an origin may lie.
    std::vector<Earlier> near; // If there are any, only their surroundings are searched.
    bool keep_losers;          // Whether to give every fit that was judged. Training learns from those.
};

} // namespace sketchdet::exact
