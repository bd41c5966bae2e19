// A sketch as the tracer sees it: evenly spaced points in the unit frame, where the bounding box is
// centred on the origin and has a diagonal of 1. A point's normal is perpendicular(tangent).
#pragma once

#include <array>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

inline constexpr int modes = 32; // The ways in which a sketch may deform.
inline constexpr int max_outline_points = 256;
inline constexpr int max_parts = 16;
using Modes = std::array<float, modes>;

// A place around the sketch that moves with its nearest point.
struct Probe {
    int anchor;
    Point offset;
};

// OutlineTable in backends/structs.py describes the fields.
struct Outline {
    std::vector<Point> points;
    std::vector<Point> tangents; // From the previous point to the next.
    std::vector<int> previous, next, far_previous, far_next, facing, part, direction;
    std::vector<float> weight, inward, smooth, turning, width, inner_room, outer_room;
    std::vector<Probe> inside_probes, near_probes, far_probes, border;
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
