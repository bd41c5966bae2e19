// Compares a photo's tones and colours with a model's. This is the evidence beside the edges.
#pragma once

#include "exact/cover.h"
#include "exact/photo.h"

namespace sketchdet::exact {

// detect/exact/settings.py gives the value and meaning of each field.
struct ColourOptions {
    float dark_level, grey_chroma, hue_weight, alike_mismatch;
};

struct ColourMatch {
    float mismatch = 0;      // Between the chromas: 0 for the same, and near 1 for opposite hues.
    float alike = 0;         // The share of swatches that agree in chroma and in brightness.
    float colourfulness = 0; // Of the model's swatches, from 0 to 1.
    float unchanged = 0;     // The share of all swatches that are under the cover and yet alike.
};

// Compares the swatches that the cover does not hide. A drawn solid has no taught colours, so its swatches
// are compared with their own mean in the photo.
[[nodiscard]] ColourMatch compare_colours(const Photo& photo, const Model& model, const Pose& pose,
                                          ChannelOrder order, const Cover& cover,
                                          const ColourOptions& options);

// The correlation of the model's probes with the photo, from 0 to 1.
[[nodiscard]] float correlate_probes(const Photo& photo, const Model& model, const Pose& pose,
                                     const Cover& cover);

struct PatchMatch {
    float correlation; // Between the taught tones and the photo's.
    float similarity;  // Between their pooled gradient directions.
    // The root mean square difference in grey levels on the object, after the best gain and offset are
    // applied.
    float error;
    float worst_error; // The same in the worst square of three by three pixels.
    float unchanged;   // The share of the object that is under the cover and yet looks as taught.
    float changed;     // The share that is under the cover and does not.
};

// A model's patch, as a photo shows it at one pose.
class SeenPatch {
  public:
    void read(const Photo& photo, const Model& model, const Pose& pose);
    // Compares what is in the frame and not hidden. A pixel counts as unchanged within `tolerance` grey
    // levels.
    [[nodiscard]] PatchMatch compare(const Model& model, const Cover& cover, float tolerance);

  private:
    std::vector<float> tones, cells, in_frame, cells_in_frame, shown, weights;
};

} // namespace sketchdet::exact
