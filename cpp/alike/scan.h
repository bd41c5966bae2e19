// Slides a probe over a photo, one cell at a time, and keeps the peaks of its likeness to the best filter.
#pragma once

#include "alike/probe.h"

namespace sketchdet::alike {

// One size and angle to search at. The grid of `frame` is followed wherever it lies within `area`.
struct Sweep {
    Affine frame; // From cells to the photo's pixels.
    Box area;
};

// Its place and height are those of a parabola through its neighbours.
struct Peak {
    float sweep;
    Point place;
    float likeness;
};

// The peaks above `least`, sweep by sweep.
[[nodiscard]] std::vector<Peak> scan(const Maps& maps, const Probe& probe, std::span<const Sweep> sweeps,
                                     float least, int threads);

} // namespace sketchdet::alike
