// A fit that has been judged and scored, and an index that finds boxes by their place.
#pragma once

#include "exact/cues.h"

namespace sketchdet::exact {

inline constexpr float sure_score = 0.5F; // From this score on, a match is likelier right than wrong.

struct Match {
    int plan;
    const Model* model;
    ChannelOrder order;
    Pose pose;
    Box box;
    float priority;      // The priority that its peak had in the queue.
    float chance, score; // See score.h.
    Verdict verdict;
    bool has_won = false;
};

// A coarse grid over the frame. Each number is filed under the squares that its box touches.
class PlaceIndex {
  public:
    PlaceIndex(int height, int width)
        : side(std::max({height / most_squares, width / most_squares, 32})), rows(height / side + 1),
          columns(width / side + 1), squares(Index{rows} * columns) {}

    void add(const Box& box, int number) {
        visit(box, [&](int square) { squares[square].push_back(number); });
    }
    // The numbers whose boxes may touch this one, in rising order.
    void find(const Box& box, std::vector<int>& numbers) const {
        numbers.clear();
        visit(box, [&](int square) {
            numbers.insert(numbers.end(), squares[square].begin(), squares[square].end());
        });
        std::ranges::sort(numbers);
        // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile the subrange of GCC's library.
        numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    }

  private:
    static constexpr int most_squares = 64; // Along a side.

    template <class Visit> void visit(const Box& box, const Visit& call) const {
        const auto index = [&](float at, int count) {
            return static_cast<int>(
                std::clamp(at / static_cast<float>(side), 0.F, static_cast<float>(count - 1)));
        };
        for (int row = index(box.y0, rows); row <= index(box.y1, rows); ++row)
            for (int column = index(box.x0, columns); column <= index(box.x1, columns); ++column)
                call(row * columns + column);
    }

    int side, rows, columns;
    std::vector<std::vector<int>> squares;
};

} // namespace sketchdet::exact
