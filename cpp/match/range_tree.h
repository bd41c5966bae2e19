// A static two-dimensional range tree: reports the points in a box in O(log^2 n + answers).
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace sketchdet {

class RangeTree {
  public:
    explicit RangeTree(std::span<const Point> points) : size_(std::ssize(points)) {
        Index levels = 1;
        while ((leaf << levels) <= size_) ++levels;
        entries_.resize((levels + 1) * size_);
        for (Index i = 0; i < size_; ++i) entries_[i] = {points[i], static_cast<int>(i)};
        std::ranges::sort(row(0, 0, size_), {}, [](const Entry& e) { return e.at.x; });
        for (Index level = 0; level < levels; ++level)
            for (Index first = 0, width = leaf << level; first + width <= size_; first += width) {
                const auto node = row(level + 1, first, width);
                if (level == 0) {
                    std::ranges::copy(row(0, first, width), node.begin());
                    std::ranges::sort(node, {}, y_of);
                } else {
                    std::ranges::merge(row(level, first, width / 2), row(level, first + width / 2, width / 2),
                                       node.begin(), {}, y_of, y_of);
                }
            }
    }

    // Calls report(index) for each point inside the box or on its border, in no particular order.
    template <class Report> void query(const Box& box, const Report& report) const {
        const auto by_x = std::span(entries_).first(size_);
        const auto x_of = [](const Entry& e) { return e.at.x; };
        Index first = std::ranges::lower_bound(by_x, box.x0, {}, x_of) - by_x.begin();
        const Index end = std::ranges::upper_bound(by_x, box.x1, {}, x_of) - by_x.begin();
        while (first < end) {
            if (first % leaf != 0 || first + leaf > end) {
                if (const Entry& e = by_x[first++]; e.at.y >= box.y0 && e.at.y <= box.y1) report(e.index);
                continue;
            }
            Index level = 0;
            while (first % (leaf << (level + 1)) == 0 && first + (leaf << (level + 1)) <= end) ++level;
            const auto node = std::span(entries_).subspan((level + 1) * size_ + first, leaf << level);
            for (auto e = std::ranges::lower_bound(node, box.y0, {}, y_of);
                 e != node.end() && e->at.y <= box.y1; ++e)
                report(e->index);
            first += leaf << level;
        }
    }

  private:
    struct Entry {
        Point at;
        int index = 0;
    };
    static constexpr Index leaf = 8;
    static float y_of(const Entry& e) { return e.at.y; }
    std::span<Entry> row(Index number, Index first, Index count) {
        return std::span(entries_).subspan(number * size_ + first, count);
    }

    Index size_;
    // Row 0 is ordered by x. In row k + 1, each whole block of leaf << k of those is ordered by y.
    std::vector<Entry> entries_;
};

} // namespace sketchdet
