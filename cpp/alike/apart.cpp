#include "alike/apart.h"

#include <numeric>

#include "base/deadline.h"
#include "base/image.h"

namespace sketchdet::alike {
namespace {

constexpr int candidates_per_bin = 2;

Point centre_of(const Affine& ellipse) { return {ellipse.x, ellipse.y}; }

// The candidates, sorted into square bins by their centres.
class Bins {
  public:
    explicit Bins(std::span<const Affine> ellipses) : members_(ellipses.size()) {
        for (const Affine& ellipse : ellipses) box_.include(centre_of(ellipse));
        const float width = box_.x1 - box_.x0 + 1, height = box_.y1 - box_.y0 + 1;
        const float share = candidates_per_bin / static_cast<float>(ellipses.size());
        per_pixel_ = 1 / std::max(std::sqrt(width * height * share), std::max(width, height) * share);
        columns_ = column_of(box_.x1) + 1;
        starts_.resize(columns_ * (row_of(box_.y1) + 1) + 2);
        const auto bin_of = [&](const Affine& ellipse) {
            return row_of(ellipse.y) * columns_ + column_of(ellipse.x);
        };
        for (const Affine& ellipse : ellipses) ++starts_[bin_of(ellipse) + 2];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (int k = 0; k < std::ssize(ellipses); ++k) members_[starts_[bin_of(ellipses[k]) + 1]++] = k;
    }

    // Visits at least those whose centres lie inside the ellipse.
    template <class Visit> void within(const Affine& ellipse, const Visit& visit) const {
        const float across = norm({ellipse.xx, ellipse.xy}), down = norm({ellipse.yx, ellipse.yy});
        const Index first = column_of(ellipse.x - across), last = column_of(ellipse.x + across);
        for (Index row = row_of(ellipse.y - down); row <= row_of(ellipse.y + down); ++row)
            for (int k = starts_[row * columns_ + first]; k < starts_[row * columns_ + last + 1]; ++k)
                visit(members_[k]);
    }

  private:
    [[nodiscard]] Index column_of(float x) const {
        return static_cast<Index>((std::clamp(x, box_.x0, box_.x1) - box_.x0) * per_pixel_);
    }
    [[nodiscard]] Index row_of(float y) const {
        return static_cast<Index>((std::clamp(y, box_.y0, box_.y1) - box_.y0) * per_pixel_);
    }

    Box box_;
    float per_pixel_ = 0;
    Index columns_ = 0;
    std::vector<int> starts_, members_;
};

} // namespace

std::vector<int> keep_apart(std::span<const Affine> ellipses, float most_size_ratio) {
    if (ellipses.empty()) return {};
    const Bins bins(ellipses);
    std::vector<Affine> inverses(ellipses.size());
    std::ranges::transform(ellipses, inverses.begin(), &Affine::inverse);
    const auto are_one = [&](int i, int j) {
        const Point step = centre_of(ellipses[i]) - centre_of(ellipses[j]);
        // In radii of each. The distance is less than the mean radius if the reciprocals add up to over 2.
        const float first = norm(inverses[i].linear(step)), second = norm(inverses[j].linear(step));
        if (first + second < 2 * first * second) return false;
        const float areas = std::abs(ellipses[i].determinant() * inverses[j].determinant());
        return std::max(areas, 1 / areas) <= square(most_size_ratio);
    };
    // Of two that are one, at least one holds the other's centre. So each looks only inside itself: for a
    // better one that was kept, and then for worse ones to drop.
    std::vector<Byte> is_dropped(ellipses.size());
    std::vector<int> kept;
    for (int i = 0; i < std::ssize(ellipses); ++i) {
        if (i % 4096 == 0) Deadline::of_this_thread().check();
        if (is_dropped[i] != 0) continue;
        bins.within(ellipses[i], [&](int j) {
            if (j < i && is_dropped[j] == 0 && are_one(i, j)) is_dropped[i] = 1;
        });
        if (is_dropped[i] != 0) continue;
        kept.push_back(i);
        bins.within(ellipses[i], [&](int j) {
            if (j > i && is_dropped[j] == 0 && are_one(i, j)) is_dropped[j] = 1;
        });
    }
    return kept;
}

} // namespace sketchdet::alike
