// Subpixel pose of a rigid part, by robust least squares against the edges of the full-size photo.
#pragma once

#include <span>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

// A point of the sketch away from its corners, in the unit frame.
struct EdgeSample {
    Point at, normal;
};

// `pose` is a similarity, mirrored or not, from the unit frame to the photo, and is right to about
// 1% of the part's size. It comes back unchanged unless the refined one fits the edges better.
[[nodiscard]] Affine refine_pose(const PhotoView& photo, std::span<const EdgeSample> samples,
                                 const Affine& pose);

} // namespace sketchdet
