// How the histograms of figure and ground divide a colour's two axes of chroma.
#pragma once

namespace sketchdet {

// Five bins along each axis. Their borders lie `faint` and `strong` grey levels to either side of neutral
// grey.
struct ChromaSteps {
    static constexpr int per_axis = 5, bins = per_axis * per_axis;
    int faint, strong;

    [[nodiscard]] int step(int chroma) const {
        return static_cast<int>(chroma >= -strong) + static_cast<int>(chroma >= -faint) +
               static_cast<int>(chroma > faint) + static_cast<int>(chroma > strong);
    }
    [[nodiscard]] int bin(int red_blue, int green) const { return per_axis * step(red_blue) + step(green); }
};

} // namespace sketchdet
