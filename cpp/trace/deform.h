// Refits a sketch's deformation to traced points.
#pragma once

#include <cstring>

#include "base/simd.h"
#include "trace/outline.h"

namespace sketchdet {

// A traced point pulls its outline point along the normal only: where along an edge it lies is unknown.
struct Pull {
    Point normal;
    float distance; // From the point of the rest shape.
    float weight;   // One over the variance of `distance`.
};

// Solves a positive definite system by Gaussian elimination. Only the upper triangle matters, so each row is
// updated from the vector that holds its diagonal onwards.
template <class Isa> Modes solve(std::array<Modes, modes>& matrix, Modes right) {
    using Floats = Vector<float, Isa::lanes>;
    for (int j = 0; j < modes; ++j) {
        const Modes& pivot = matrix[j];
        const float inverse = 1 / pivot[j];
        Modes factors;
        for (int i = 0; i < modes; ++i) factors[i] = pivot[i] * inverse;
        for (int i = j + 1; i < modes; ++i) right[i] -= factors[i] * right[j];
        for (int first = (j + 1) / Isa::lanes * Isa::lanes; first < modes; first += Isa::lanes) {
            Floats above, below;
            std::memcpy(&above, &pivot[first], sizeof above);
            for (int i = j + 1; i < first + Isa::lanes; ++i) {
                std::memcpy(&below, &matrix[i][first], sizeof below);
                below -= above * factors[i];
                std::memcpy(&matrix[i][first], &below, sizeof below);
            }
        }
    }
    for (int j = modes - 1; j >= 0; --j) {
        right[j] /= matrix[j][j];
        for (int i = 0; i < j; ++i) right[i] -= matrix[i][j] * right[j];
    }
    return right;
}

// The sum of the rows' outer products. It is computed in blocks that fit the registers, and blocks below the
// diagonal are left 0.
template <class Isa> void upper_gram(std::span<const Modes> rows, std::array<Modes, modes>& matrix) {
    using Floats = Vector<float, Isa::lanes>;
    constexpr int tall = 8;
    for (int j = 0; j < modes; j += tall)
        for (int first = 0; first < modes; first += Isa::lanes) {
            Floats sums[tall] = {};
            for (const Modes& row : rows.first(first + Isa::lanes > j ? rows.size() : 0)) {
                Floats values;
                std::memcpy(&values, &row[first], sizeof values);
#pragma GCC unroll 8
                for (int t = 0; t < tall; ++t) sums[t] += values * row[j + t];
            }
#pragma GCC unroll 8
            for (int t = 0; t < tall; ++t) {
                const Floats sum = sums[t];
                std::memcpy(&matrix[j + t][first], &sum, sizeof sum);
            }
        }
}

// The most likely shape, given the pulls and a unit normal prior on each mode.
template <class Isa>
void deform(const Outline& outline, std::span<const Point> rest, std::span<const Pull> pulls,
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
    alignas(64) std::array<Modes, modes> matrix;
    upper_gram<Isa>(std::span(rows).first(count), matrix);
    for (int j = 0; j < modes; ++j) matrix[j][j] += 1;
    const Modes amounts = solve<Isa>(matrix, right);

    const Index values = 2 * static_cast<Index>(outline.size());
    std::array<float, std::size_t{2} * max_outline_points> moved{};
    constexpr int together = 8; // Modes to a pass over `moved`.
    for (int first = 0; first < modes; first += together)
        for (Index i = 0; i < values; ++i)
#pragma GCC unroll 8
            for (int k = first; k < first + together; ++k)
                moved[i] += amounts[k] * outline.basis_by_mode[k * values + i];
    for (Index i = 0; i < outline.size(); ++i) shape[i] = rest[i] + Point{moved[2 * i], moved[2 * i + 1]};
}

} // namespace sketchdet
