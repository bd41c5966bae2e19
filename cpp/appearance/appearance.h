// How a picture looks at a glance: the strength of its gradients in eight directions, pooled over cells.
// Pooling forgives a shift of a pixel or two, and the square root keeps a glint from outweighing the rest.
#pragma once

#include <span>
#include <vector>

#include "base/image.h"

namespace sketchdet::appearance {

inline constexpr int cell_px = 4;
inline constexpr int channels = 8; // Channel k holds gradients that point k * 45 degrees from x towards y.

// By channel, row and column. The picture's sides are multiples of `cell_px`.
void describe(Grid<const float> tones, std::vector<float>& cells);

// The weighted cosine of two descriptions, from -1 to 1. What all cells share is taken off first, and so is
// what all directions of a cell share, since any two textures agree in that. Unless `polar`, opposite
// directions count as one.
[[nodiscard]] float similarity(std::span<const float> first, std::span<const float> second,
                               std::span<const float> cell_weights, bool polar);

} // namespace sketchdet::appearance
