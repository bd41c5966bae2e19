// Compares a photo's tones and colours with a model's. This is the evidence beside the edges.
#pragma once

#include "exact/cover.h"
#include "exact/photo.h"

namespace sketchdet::exact {

struct ColourOptions {
    float dark_level;     // Grey levels that are added to a colour, so that noise in the dark makes no hue.
    float grey_chroma;    // A chroma, as a share of the brightness, that is hardly more than grey.
    float hue_weight;     // Of a change of hue against one of saturation, which lamps and glints make too.
    float alike_mismatch; // Swatches stop being alike at this mismatch of chroma or of brightness.
};

struct ColourMatch {
    float mismatch = 0;      // Of the chromas: 0 for the same, and near 1 for opposite hues.
    float alike = 0;         // The share of swatches that agree in chroma and in brightness.
    float colourfulness = 0; // Of the model's swatches, from 0 to 1.
    float unchanged = 0;     // The share of all swatches that are under the cover and yet alike.
};

// Over the swatches that the cover leaves. A solid has no colours, so it is compared with its own mean.
[[nodiscard]] ColourMatch compare_colours(const Photo& photo, const Model& model, const Pose& pose,
                                          ChannelOrder order, const Cover& cover,
                                          const ColourOptions& options);

// The correlation of the model's probes with the photo, from 0 to 1.
[[nodiscard]] float correlate_probes(const Photo& photo, const Model& model, const Pose& pose,
                                     const Cover& cover);

struct PatchMatch {
    float correlation; // Of the tones.
    float similarity;  // Of the pooled gradient directions.
    // The root mean square of what gain and offset leave of the difference in grey levels, on the object.
    float error;
    float worst_error; // The same in the worst square of three by three pixels.
    float unchanged;   // The share of the object that is under the cover and yet looks as taught.
    float changed;     // The share that is under the cover and does not.
};

// A model's patch, as a photo shows it at one pose.
class SeenPatch {
  public:
    void read(const Photo& photo, const Model& model, const Pose& pose);
    // Over what is in the frame and not hidden. A pixel is unchanged within `tolerance` grey levels.
    [[nodiscard]] PatchMatch compare(const Model& model, const Cover& cover, float tolerance);

  private:
    std::vector<float> tones, cells, in_frame, cells_in_frame, shown, weights;
};

} // namespace sketchdet::exact
