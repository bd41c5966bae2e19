// Refits a sketch's deformation to traced points.
#pragma once

#include "trace/outline.h"

namespace sketchdet {

// A traced point pulls its outline point along the normal only: where along an edge it lies is unknown.
struct Pull {
    Point normal;
    float distance; // From the point of the rest shape.
    float weight;   // One over the variance of `distance`.
};

// Solves the positive definite system by elimination of whole rows, which vectorises.
inline Modes solve(std::array<Modes, modes>& matrix, Modes right) {
    for (int j = 0; j < modes; ++j) {
        const Modes pivot = matrix[j];
        const float inverse = 1 / pivot[j];
        for (int i = j + 1; i < modes; ++i) {
            const float factor = pivot[i] * inverse;
            for (int k = 0; k < modes; ++k) matrix[i][k] -= factor * pivot[k];
            right[i] -= factor * right[j];
        }
    }
    for (int j = modes - 1; j >= 0; --j) {
        right[j] /= matrix[j][j];
        for (int i = 0; i < j; ++i) right[i] -= matrix[i][j] * right[j];
    }
    return right;
}

// The most likely shape, given the pulls and a unit normal prior on each mode.
inline void deform(const Outline& outline, std::span<const Point> rest, std::span<const Pull> pulls,
                   std::span<Point> shape) {
    alignas(64) PerPoint<Modes> rows;
    alignas(64) Modes right{};
    int count = 0;
    for (int i = 0; i < outline.size(); ++i) {
        if (pulls[i].weight <= 0) continue;
        const float root = std::sqrt(pulls[i].weight), distance = pulls[i].distance * root;
        const Point normal = pulls[i].normal * root;
        const auto& [along_x, along_y] = outline.basis[i];
        Modes& row = rows[count++];
        for (int k = 0; k < modes; ++k) {
            row[k] = normal.x * along_x[k] + normal.y * along_y[k];
            right[k] += row[k] * distance;
        }
    }
    // Only the upper triangle matters, so the matrix is built in blocks that fit the registers.
    constexpr int tall = 4, wide = 16;
    alignas(64) std::array<Modes, modes> matrix{};
    for (int j = 0; j < modes; j += tall)
        for (int first = j / wide * wide; first < modes; first += wide) {
            std::array<std::array<float, wide>, tall> sums{};
            for (int i = 0; i < count; ++i)
#pragma GCC unroll 1
                for (int k = 0; k < wide; ++k)
                    for (int t = 0; t < tall; ++t) sums[t][k] += rows[i][j + t] * rows[i][first + k];
            for (int t = 0; t < tall; ++t) std::ranges::copy(sums[t], &matrix[j + t][first]);
        }
    for (int j = 0; j < modes; ++j) matrix[j][j] += 1;
    const Modes amounts = solve(matrix, right);

    const Index values = 2 * static_cast<Index>(outline.size());
    std::array<float, std::size_t{2} * max_outline_points> moved{};
    for (int k = 0; k < modes; ++k)
        for (Index i = 0; i < values; ++i) moved[i] += amounts[k] * outline.basis_by_mode[k * values + i];
    for (Index i = 0; i < outline.size(); ++i) shape[i] = rest[i] + Point{moved[2 * i], moved[2 * i + 1]};
}

} // namespace sketchdet
