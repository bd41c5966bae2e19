// Points, boxes and affine maps of the plane. x runs right and y down, from a pixel's corner.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

namespace sketchdet {

inline constexpr float pi = std::numbers::pi_v<float>;
inline constexpr float infinity = std::numeric_limits<float>::infinity();

struct Point {
    float x = 0, y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, float k) { return {a.x * k, a.y * k}; }
inline float square(float v) { return v * v; }
inline float dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline float cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
inline float norm2(Point a) { return dot(a, a); }
inline float norm(Point a) { return std::sqrt(dot(a, a)); }
inline Point unit(Point a) { return a * (1 / (norm(a) + 1e-12F)); }
inline Point perpendicular(Point a) { return {-a.y, a.x}; }
inline Point midpoint(Point a, Point b) { return (a + b) * 0.5F; }
inline int floor_int(float v) { return static_cast<int>(std::floor(v)); }
inline int round_int(float v) { return floor_int(v + 0.5F); }

// atan2(v.y, v.x) to 0.002 rad, in arithmetic that vectorises and is the same on every platform.
inline float heading(Point v) {
    const float ax = std::abs(v.x), ay = std::abs(v.y);
    const float t = std::min(ax, ay) / (std::max(ax, ay) + 1e-30F);
    const float octant = t * (pi / 4 + (1 - t) * (0.2447F + 0.0663F * t));
    const float quadrant = ay > ax ? pi / 2 - octant : octant;
    return std::copysign(v.x < 0 ? pi - quadrant : quadrant, v.y);
}

// The signed angle from a to b, in (-pi, pi].
inline float turn(Point a, Point b) { return heading({dot(a, b), cross(a, b)}); }

struct Line {
    Point from, to;
};

struct Box {
    float x0 = infinity, y0 = infinity, x1 = -infinity, y1 = -infinity;

    void include(Point p) {
        *this = {std::min(x0, p.x), std::min(y0, p.y), std::max(x1, p.x), std::max(y1, p.y)};
    }
    [[nodiscard]] float area() const { return std::max(x1 - x0, 0.F) * std::max(y1 - y0, 0.F); }
    [[nodiscard]] bool contains(Point p) const { return p.x >= x0 && p.x <= x1 && p.y >= y0 && p.y <= y1; }
};

inline Box intersection(const Box& a, const Box& b) {
    return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}
inline Box around(Point p, float reach) { return {p.x - reach, p.y - reach, p.x + reach, p.y + reach}; }
inline Box bounds(std::span<const Point> points) {
    Box box;
    for (const Point p : points) box.include(p);
    return box;
}

// Laid out as the rows of a 2x3 matrix.
struct Affine {
    float xx = 1, xy = 0, x = 0, yx = 0, yy = 1, y = 0;

    [[nodiscard]] Point linear(Point p) const { return {xx * p.x + xy * p.y, yx * p.x + yy * p.y}; }
    Point operator()(Point p) const { return linear(p) + Point{x, y}; }
    [[nodiscard]] float determinant() const { return xx * yy - xy * yx; }
    [[nodiscard]] float scale() const { return std::sqrt(std::abs(determinant())); }
    // As complex numbers, the linear part is z -> rotor * z + skew * conj(z).
    [[nodiscard]] Point rotor() const { return {(xx + yy) / 2, (yx - xy) / 2}; }
    [[nodiscard]] Point skew() const { return {(xx - yy) / 2, (yx + xy) / 2}; }
    [[nodiscard]] Affine inverse() const {
        const float k = 1 / determinant();
        const Affine back{yy * k, -xy * k, 0, -yx * k, xx * k, 0};
        const Point shift = back.linear({-x, -y});
        return {back.xx, back.xy, shift.x, back.yx, back.yy, shift.y};
    }
};

inline Affine operator*(const Affine& a, const Affine& b) {
    const Point u = a.linear({b.xx, b.yx}), v = a.linear({b.xy, b.yy}), shift = a({b.x, b.y});
    return {u.x, v.x, shift.x, u.y, v.y, shift.y};
}

} // namespace sketchdet
