// A sketch as the tracer sees it: evenly spaced points in the unit frame, where the bounding box is
// centred on the origin and has a diagonal of 1. A point's normal is perpendicular(tangent).
#pragma once

#include <array>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

inline constexpr int modes = 32;
inline constexpr int max_outline_points = 256;
inline constexpr int max_parts = 16;
using Modes = std::array<float, modes>;

struct Outline {
    std::vector<Point> points;
    std::vector<Point> tangents;             // From the previous point to the next.
    std::vector<int> previous, next;         // Along the contour; a point's own index at an open end.
    std::vector<int> far_previous, far_next; // Three points away.
    std::vector<int> facing;                 // The nearest point across the shape or a gap, along the normal.
    std::vector<int> part;
    std::vector<int> direction; // Which eighth of a turn the tangent points into.
    std::vector<float> weight;  // How distinctive each point is; they sum to 1.
    std::vector<float>
        inward; // 1 if the normal points into the body, -1 if out of it, 0 for a stroke that bounds none.
    std::vector<float> smooth;  // 1 where the contour runs straight into the point, less at a corner, -1 at a
                                // contour's start.
    std::vector<float> turning; // Radians, between the chords to the far neighbours.
    std::vector<float> width;   // To the facing point, along the normal.
    // The ways in which the sketch may deform: each point's x, then y, displacement per unit of each
    // mode. A mode's unit is its standard deviation.
    std::vector<std::array<Modes, 2>> basis;
    std::vector<float> basis_by_mode; // The same, as (mode, point, x or y).
    float spacing = 0;
    int parts = 0;

    // Fills the fields that follow from the others: tangents, basis_by_mode and parts.
    void derive() {
        for (int i = 0; i < size(); ++i) tangents.push_back(tangent(points, i));
        for (int k = 0; k < modes; ++k)
            for (const auto& point : basis)
                for (const Modes& axis : point) basis_by_mode.push_back(axis[k]);
        parts = std::ranges::max(part) + 1;
    }
    [[nodiscard]] int size() const { return static_cast<int>(points.size()); }
    [[nodiscard]] Point tangent(std::span<const Point> shape, int i) const {
        return shape[next[i]] - shape[previous[i]];
    }
};

template <class T> using PerPoint = std::array<T, max_outline_points>;

} // namespace sketchdet
