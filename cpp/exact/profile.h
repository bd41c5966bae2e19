// Looks along the normal of each model point for the photo's edge, to a fraction of a pixel.
#pragma once

#include <vector>

#include "exact/edge_model.h"
#include "exact/pyramid.h"

namespace sketchdet::exact {

// One value per point. Lengths are in steps: the distance between samples along that point's normal.
struct Profiles {
    std::vector<float> normal_x, normal_y; // In the photo.
    std::vector<float> offset;             // From the point to the edge, along the normal; within 3.5.
    std::vector<float> slope;              // Grey levels per step; 0 where there is no edge.
    std::vector<float> skew;               // The tangent of the angle between that edge and the model's.
    std::vector<float> softness;      // The slope two steps from the edge, as a share of the edge's slope.
    std::vector<float> behind, ahead; // The tones 1.5 steps from the point.

    void resize(int count) {
        for (auto* values : {&normal_x, &normal_y, &offset, &slope, &skew, &softness, &behind, &ahead})
            values->resize(count);
    }
};

// Measures the first `count` points. `pose` is in the level's pixels. Among several edges along a normal the
// steepest wins, but an edge counts for less the farther away it lies: half, at `nearness` steps. A point
// outside the photo finds no edge.
void measure(const Planes& level, const EdgePoints& points, int count, const Pose& pose, float nearness,
             Profiles& out);

inline constexpr int all_planes = -1;

// Writes one plane's tone, or the mean of all, at each place or at the nearest one in the picture.
void read_tones(const Planes& level, int plane, const Places& places, const Pose& pose, float* out);

} // namespace sketchdet::exact
