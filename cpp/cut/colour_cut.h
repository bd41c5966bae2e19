// Tells an object from its surroundings in a small patch, as in GrabCut (Rother et al., SIGGRAPH 2004): by
// colour histograms that are learned from a fit and then from the result. The distance to the fit is the
// prior, and a few rounds of mean field stand in for the graph cut.
#pragma once

#include "base/image.h"

namespace sketchdet {

struct CutOptions {
    float most_prior, rise_per_cell, fall_per_cell, ground_bias;
    float chroma_step_levels, most_colour_odds, unseen_share, most_likeness;
    float figure_cells, ground_cells, anchor_cells;
    float coupling, coupling_levels;
    int passes, rounds;
};

// The three have the same cells.
struct CutInput {
    Grid<const std::array<Byte, 3>> colours;
    // The distance to the fit's border, in cells: positive inside it, and negative outside.
    const float* depth;
    const Byte* taken; // Not 0 where another object lies.
};

// Sets the object's cells to 1 and the others to 0. All are 0 if colour does not tell the two apart.
void cut_by_colour(const CutInput& input, const CutOptions& options, Byte* figure);

} // namespace sketchdet
