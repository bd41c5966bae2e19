// What was taught of a rigid object at one resolution, and where such a model lies in a photo.
// Model coordinates have their origin at the middle of the edges.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet::exact {

inline constexpr int point_block = 8; // Points come in multiples of this.

inline constexpr int beside_count = 32; // The points in `EdgeModel::beside`.
// The least divisor in a homography. It keeps every point in front of the camera.
inline constexpr float least_depth = 0.1F;

struct Places {
    std::vector<float> x, y;

    [[nodiscard]] int size() const { return static_cast<int>(x.size()); }
};

// Points of equal weight along the edges. They are so ordered that the first n, for any n, are spread over
// the whole model.
struct EdgePoints : Places {
    std::vector<float> normal_x, normal_y;
    std::vector<float> step;  // Pixels between the samples of a profile: 1, or more for a soft edge.
    std::vector<float> polar; // 1 if the normal must point to the lighter side, and 0 if to either.
};

// What a pixel of the model's map shows. Edges in an unknown zone are never clutter.
enum class Zone : Byte { unknown, object, surroundings };

// For each pixel of the model, what a photo may show there.
struct EdgeMap {
    std::vector<std::uint16_t> expected; // A bit for each direction of edge that the model explains.
    std::vector<Zone> zones;
    int height = 0, width = 0;
    Point corner; // In model coordinates.

    // The index of the pixel at `p`, or -1.
    [[nodiscard]] int index(Point p, float pixel) const {
        const Point at = (p - corner) * (1 / pixel);
        const bool inside =
            at.x >= 0 && at.y >= 0 && at.x < static_cast<float>(width) && at.y < static_cast<float>(height);
        return inside ? static_cast<int>(at.y) * width + static_cast<int>(at.x) : -1;
    }
};

struct EdgeModel {
    float pixel = 1; // Model units per pixel.
    EdgePoints points;
    EdgeMap map;
    std::vector<float> contrast;    // Each point's slope in the model's own picture.
    std::vector<float> ground_side; // 1 if its normal points out of the object, -1 if into it, and else 0.
    float length = 0;               // Of the edges, in model units.
    float softness = 0; // The mean over the points of `Profiles::softness`, in the model's own picture.
    EdgePoints beside;  // A few points, moved off their edges, to see how often an edge turns up by chance.
};

// A homography from model coordinates to the photo, in a form that keeps its precision far from the photo's
// origin: p goes to affine(p / (1 + slant . p)).
struct Pose {
    Affine affine;
    Point slant;
    float spread = 0; // Pixels by which dark regions have grown, as with a thicker pen or less exposure.

    // The same pose in the pixels of a pyramid level.
    [[nodiscard]] Pose at_level(int level) const {
        const float k = std::ldexp(1.F, -level);
        return {Affine{k, 0, 0, 0, k, 0} * affine, slant, spread * k};
    }
    Point operator()(Point p) const { return affine(p * (1 / std::max(1 + dot(slant, p), least_depth))); }
};

// Writes 1 for each of the first `count` places that a pose takes into the box, and 0 for the others.
inline void mark_inside(const Places& places, int count, const Pose pose, const Box box,
                        float* __restrict out) {
    const float *x = places.x.data(), *y = places.y.data();
    for (int i = 0; i < count; ++i) {
        const Point p = pose({x[i], y[i]});
        out[i] =
            std::min(std::min(p.x - box.x0, box.x1 - p.x), std::min(p.y - box.y0, box.y1 - p.y)) >= 0 ? 1 : 0;
    }
}

// From the photo back to the model.
struct InversePose {
    Affine forward, back;
    Point slant;

    explicit InversePose(const Pose& pose)
        : forward(pose.affine), back(pose.affine.inverse()), slant(pose.slant) {}
    Point operator()(Point p) const {
        const Point flat = back.linear(p - Point{forward.x, forward.y});
        return flat * (1 / std::max(1 - dot(slant, flat), least_depth));
    }
    // Normals go back by the transpose. Slant turns them too little to matter.
    [[nodiscard]] Point normal(Point n) const {
        return {forward.xx * n.x + forward.yx * n.y, forward.xy * n.x + forward.yy * n.y};
    }
};

// The direction to which a map takes a normal, not of unit length.
inline Point mapped_normal(const Affine& map, Point normal) {
    return perpendicular(map.linear(perpendicular(normal))) * (map.determinant() < 0 ? 1.F : -1.F);
}

} // namespace sketchdet::exact
