// Sobel gradients of a row, and the sixteen directions in which the exact matcher counts them.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "exact/pyramid.h"

namespace sketchdet::exact {

inline constexpr int directions = 16;
inline constexpr int sobel_gain = 8; // A slope of one grey level per pixel gives this gradient.

// The nearest multiple of 22.5 degrees to the direction of (x, y), from 0 to 15. Exact for integers.
template <class T> int direction_of(T x, T y) {
    const T ax = std::abs(x), ay = std::abs(y);
    // tan(11.25) is nearly 1/5, and tan(33.75) nearly 2/3.
    const int quadrant =
        int{T(5 * ay) > ax} + int{T(3 * ay) > T(2 * ax)} + int{T(2 * ay) > T(3 * ax)} + int{ay > T(5 * ax)};
    const int half = x < 0 ? directions / 2 - quadrant : quadrant;
    return (y < 0 ? directions - half : half) & (directions - 1);
}

// The gradients along a row. Each pixel's is taken from the plane that changes most there. `length` is within
// 4% of the Euclidean one.
struct GradientRow {
    std::vector<std::int16_t> x, y, length;

    explicit GradientRow(int width) : x(width), y(width), length(width) {}

    void read(const Planes& level, int row, int first_column) {
        read_plane<true>(level, 0, row, first_column);
        for (int plane = 1; plane < level.count; ++plane) read_plane<false>(level, plane, row, first_column);
    }

  private:
    template <bool First> void read_plane(const Planes& level, int plane, int row, int first_column) {
        using Short = std::int16_t;
        const auto at = [&](int k) {
            return level.row(plane, std::clamp(row + k, 0, level.height - 1)) + first_column;
        };
        const auto fill = [width = std::ssize(x)](const Byte* __restrict a, const Byte* __restrict b,
                                                  const Byte* __restrict c, Short* __restrict xs,
                                                  Short* __restrict ys, Short* __restrict lengths) {
            for (Index i = 0; i < width; ++i) {
                const auto gx =
                    static_cast<Short>(a[i + 1] - a[i - 1] + 2 * (b[i + 1] - b[i - 1]) + c[i + 1] - c[i - 1]);
                const auto gy =
                    static_cast<Short>(c[i - 1] - a[i - 1] + 2 * (c[i] - a[i]) + c[i + 1] - a[i + 1]);
                const Short ax = std::max(gx, static_cast<Short>(-gx)),
                            ay = std::max(gy, static_cast<Short>(-gy));
                const Short most = std::max(ax, ay), least = std::min(ax, ay);
                const Short norm = std::max(most, static_cast<Short>(most - (most >> 3) + (least >> 1)));
                const bool keep = !First && lengths[i] >= norm;
                const Short old_x = xs[i], old_y = ys[i], old_norm = lengths[i];
                xs[i] = keep ? old_x : gx;
                ys[i] = keep ? old_y : gy;
                lengths[i] = keep ? old_norm : norm;
            }
        };
        fill(at(-1), at(0), at(1), x.data(), y.data(), length.data());
    }
};

} // namespace sketchdet::exact
