// Compares windows of cells with filters. A window's likeness to a filter is their inner product over the
// root of the window's energy, which for a filter of unit energy is a cosine.
#pragma once

#include <span>
#include <vector>

#include "alike/maps.h"

namespace sketchdet::alike {

// `Probe` in backends/structs.py describes the fields.
struct Probe {
    int rows, columns;
    std::span<const float> filters; // By filter, row, column and channel.
    std::span<const float> weights;
    Whitening whitening;
    Channels centring;
    float least_energy;

    [[nodiscard]] int cells() const { return rows * columns; }
    [[nodiscard]] int count() const { return static_cast<int>(std::ssize(filters) / cells() / channels); }
};

// A place leads from a window's cells, counted from its middle, to the photo's pixels.
// Gives the likeness at each place to each filter.
void compare(const Maps& maps, const Probe& probe, std::span<const Affine> places, float* likenesses,
             int threads);

// The cells at each place as they are, by row, column and channel.
void read_windows(const Maps& maps, std::span<const Affine> places, int rows, int columns, float* windows);

} // namespace sketchdet::alike
