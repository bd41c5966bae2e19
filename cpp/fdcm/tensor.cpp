#include "fdcm/tensor.h"

#include <bit>
#include <cstring>

#include "base/parallel.h"
#include "base/simd.h"

namespace sketchdet {
namespace {

using Cost = std::int16_t;

struct Seed {
    int x, y, orientation, cost;
};

// One seed per pixel of each line's longer axis, within the tensor.
std::vector<Seed> rasterise(std::span<const CostedLine> lines, const DistanceTensor& tensor) {
    std::vector<Seed> seeds;
    seeds.reserve(4 * lines.size());
    for (const auto& [line, cost] : lines) {
        const Point step = line.to - line.from;
        const bool shallow = std::abs(step.x) > std::abs(step.y);
        const auto swap = [&](Point p) { return shallow ? Point{p.y, p.x} : p; };
        const Point from = swap(line.from), to = swap(line.to);
        const Point limit =
            swap({static_cast<float>(tensor.options.width), static_cast<float>(tensor.options.height)});
        const float slope = from.y == to.y ? 0 : (to.x - from.x) / (to.y - from.y),
                    low = std::min(from.y, to.y), high = std::max(from.y, to.y);
        const int orientation = tensor.orientation_of(step);
        for (int row = floor_int(std::clamp(low, 0.F, limit.y));
             row <= floor_int(std::clamp(high, -1.F, limit.y - 1)); ++row) {
            const float column =
                from.x + slope * (std::clamp(static_cast<float>(row) + 0.5F, low, high) - from.y);
            if (column >= 0 && column < limit.x)
                seeds.push_back({shallow ? row : floor_int(column), shallow ? floor_int(column) : row,
                                 orientation, cost});
        }
    }
    return seeds;
}

void relax_from(const Cost* __restrict other, Cost cost, Index count, Cost* __restrict row) {
    for (Index i = 0; i < count; ++i) row[i] = std::min(row[i], static_cast<Cost>(other[i] + cost));
}

void accumulate(const Cost* __restrict distances, const std::int32_t* __restrict before, Index count,
                std::int32_t* __restrict out) {
    for (Index i = 0; i < count; ++i) out[i] = before[i] + distances[i];
    out[-1] = out[count] = 0;
}

// The distance transform along a row. A seed's cost grows linearly to either side of it, which is its cone.
// Each seed first lowers its own block of cells to its cone. Then each block passes the cost of its end cell
// on to the next block. So a row takes two passes, however far costs reach.
template <class Isa> class RowSpread {
  public:
    static constexpr Index block = 2 * Isa::lanes;

    RowSpread(int step, int far) : far_(far), block_cost_(static_cast<int>(block) * step) {
        for (int k = 0; k <= 2 * block; ++k)
            cone_[k] = static_cast<Cost>(std::min<Index>(std::abs(k - block) * step, far));
    }

    void seed(Cost* row, Index column, int cost) const {
        lay(row + (column & -block), column & (block - 1), std::min(cost, far_));
    }

    void rightwards(Cost* row, Index count) const {
        int carry = far_;
        for (Index x = 0; x < count; x += block) {
            const int end_cost = row[x + block - 1];
            lay(row + x, -1, carry);
            carry = std::min(carry + block_cost_, end_cost);
        }
    }

    void leftwards(Cost* row, Index count) const {
        int carry = far_;
        for (Index x = count - block; x >= 0; x -= block) {
            const int end_cost = row[x];
            lay(row + x, block, carry);
            carry = std::min(carry + block_cost_, end_cost);
        }
    }

  private:
    void lay(Cost* cells, Index tip, int cost) const {
        Vector<Cost, block> old, cone;
        std::memcpy(&old, cells, sizeof old);
        std::memcpy(&cone, &cone_[block - tip], sizeof cone);
        cone += static_cast<Cost>(cost);
        old = cone < old ? cone : old;
        std::memcpy(cells, &old, sizeof old);
    }

    int far_, block_cost_;
    std::array<Cost, 2 * block + 1> cone_;
};

// The distance is a sum over x, y and orientation, so its three transforms commute. The one over
// orientation comes first, while there are only seeds. Then the planes are independent.
template <class Isa>
void fill_plane(std::span<const Seed> seeds, const TensorOptions& options, int orientation,
                const DistanceTensor::Plane& plane, std::int32_t* sums) {
    constexpr Index block = RowSpread<Isa>::block;
    const Index rows = plane.rows, columns = plane.columns, stride = (columns + block - 1) / block * block;
    const auto step = static_cast<Cost>(options.step_cost);
    const RowSpread<Isa> spread(step, options.max_cost);
    thread_local std::vector<Cost> memory;
    memory.assign(rows * stride + block, static_cast<Cost>(options.max_cost));
    // Blocks are aligned, so that none straddles two cache lines.
    Cost* distances = memory.data() + -std::bit_cast<std::uintptr_t>(memory.data()) / sizeof(Cost) % block;
    for (const Seed& seed : seeds) {
        const int turns = std::abs(seed.orientation - orientation);
        spread.seed(distances + (plane.transposed ? seed.x : seed.y) * stride,
                    plane.transposed ? seed.y : seed.x,
                    seed.cost + options.turn_cost * std::min(turns, options.orientations - turns));
    }
    for (Index y = rows - 1; y >= 0; --y) {
        spread.rightwards(distances + y * stride, stride);
        spread.leftwards(distances + y * stride, stride);
        if (y + 1 < rows) relax_from(distances + (y + 1) * stride, step, stride, distances + y * stride);
    }
    std::fill_n(sums, columns + 2, 0);
    for (int y = 0; y < rows; ++y) {
        if (y > 0) relax_from(distances + (y - 1) * stride, step, stride, distances + y * stride);
        accumulate(distances + y * stride, plane.row_after(y - 1) + plane.moved(y, y - 1), columns,
                   sums + (y + 1) * (columns + 2) + 1);
    }
}

Index plane_cells(const TensorOptions& options) {
    return static_cast<Index>(options.height + 2) * (options.width + 2);
}

} // namespace

Index DistanceTensor::cells(const TensorOptions& options) {
    return plane_cells(options) * options.orientations;
}

DistanceTensor::DistanceTensor(std::span<const CostedLine> lines, const TensorOptions& settings,
                               std::span<std::int32_t> memory, int threads)
    : options(settings) {
    const Index longest = std::max(options.height, options.width) + 1;
    drifts_.resize(longest * options.orientations);
    for (int b = 0; b < options.orientations; ++b) {
        const double angle = std::numbers::pi * b / options.orientations;
        const bool shallow = 4 * b < options.orientations || 4 * b > 3 * options.orientations;
        const double slope = shallow ? std::tan(angle) : 1 / std::tan(angle);
        int* drift = &drifts_[b * longest];
        for (int row = -1; row < longest - 1; ++row)
            drift[row + 1] = static_cast<int>(std::floor(row * slope + 0.5));
        planes_.push_back({shallow, shallow ? options.width : options.height,
                           shallow ? options.height : options.width, drift,
                           &memory[b * plane_cells(options)]});
    }
    const std::vector<Seed> seeds = vectorised([&](auto) { return rasterise(lines, *this); });
    parallel_for(options.orientations, threads, [&](int b) {
        vectorised([&]<class Isa>(Isa) {
            fill_plane<Isa>(seeds, options, b, planes_[b], &memory[b * plane_cells(options)]);
        });
    });
}

int DistanceTensor::orientation_of(Point direction) const {
    const auto bins = static_cast<float>(options.orientations);
    return static_cast<int>(heading(direction) * (bins / pi) + (bins + 0.5F)) % options.orientations;
}

int DistanceTensor::distance(int orientation, int x, int y) const {
    const Plane& p = planes_[orientation];
    const int row = p.transposed ? x : y, column = p.transposed ? y : x;
    return p.row_after(row)[column] - p.row_after(row - 1)[column + p.moved(row, row - 1)];
}

float DistanceTensor::line_cost(Line line) const {
    const Plane& p = planes_[orientation_of(line.to - line.from)];
    if (p.transposed) line = {{line.from.y, line.from.x}, {line.to.y, line.to.x}};
    const Box inside{0, 0, static_cast<float>(p.columns) - 0.01F, static_cast<float>(p.rows) - 0.01F};
    if (!inside.contains(line.from) || !inside.contains(line.to)) return static_cast<float>(options.max_cost);
    const Point middle = midpoint(line.from, line.to);
    const int first = static_cast<int>(std::min(line.from.y, line.to.y)),
              last = static_cast<int>(std::max(line.from.y, line.to.y));
    const int start = static_cast<int>(middle.x) + p.moved(static_cast<int>(middle.y), first),
              end = start + p.moved(first, last);
    if (std::min(start, end) < 0 || std::max(start, end) >= p.columns)
        return static_cast<float>(options.max_cost);
    const int total = p.row_after(last)[end] - p.row_after(first - 1)[start + p.moved(first, first - 1)];
    return static_cast<float>(total) / static_cast<float>(last - first + 1);
}

} // namespace sketchdet
