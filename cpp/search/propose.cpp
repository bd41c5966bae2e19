#include "search/propose.h"

#include <atomic>
#include <mutex>

#include "base/parallel.h"

namespace sketchdet {
namespace {

struct Proposal : Peak {
    int scan;
};

// Ties are broken by position, so that the order is total.
bool better(const Proposal& a, const Proposal& b) {
    return std::tie(b.score, a.scan, a.pose.y, a.pose.x) < std::tie(a.score, b.scan, b.pose.y, b.pose.x);
}

// The best `capacity` peaks of one sketch, from scans on any thread.
class Pool {
  public:
    // A peak that scores less than this cannot enter the pool, so a scan need not report it.
    [[nodiscard]] float least_score() const { return least_score_; }

    void add(std::span<const Peak> peaks, int scan, float bonus, Index capacity) {
        const std::scoped_lock lock(mutex_);
        for (const Peak& peak : peaks)
            best_.push_back({{peak.pose, peak.score + bonus, peak.variant, peak.limbs}, scan});
        if (peaks.empty() || std::ssize(best_) <= capacity) return;
        std::ranges::nth_element(best_, best_.begin() + capacity, better);
        least_score_ = best_[capacity].score - rounding;
        best_.resize(capacity);
    }

    [[nodiscard]] std::span<const Proposal> sorted() {
        std::ranges::sort(best_, better);
        return best_;
    }

  private:
    static constexpr float rounding = 1e-3F;
    std::mutex mutex_;
    std::vector<Proposal> best_;
    std::atomic<float> least_score_ = -infinity;
};

bool near(const Affine& pose, const Affine& other, const ScanOptions& options) {
    const float area = std::abs(pose.determinant()), other_area = std::abs(other.determinant());
    return norm2(Point{pose.x - other.x, pose.y - other.y}) <
               square(options.same_place_distance) * other_area &&
           std::max(area, other_area) < square(options.same_size_ratio) * std::min(area, other_area);
}

} // namespace

std::vector<Start> propose(std::span<const Templates* const> sketches, std::span<const Layer* const> layers,
                           std::span<const Scan> scans, std::span<const int> counts, Grid<const Byte> allowed,
                           float allowed_cell_px, const ScanOptions& options, int threads) {
    std::vector<Pool> pools(sketches.size());
    // Run the scans in reverse, so that large sizes come first. They are quick and score high, which raises
    // the least score that the other scans must report.
    parallel_for(static_cast<int>(scans.size()), threads, [&](int task) {
        const int s = static_cast<int>(scans.size()) - 1 - task;
        const Scan& source = scans[s];
        if (counts[source.sketch] == 0) return;
        const Templates& templates = *sketches[source.sketch];
        Pool& pool = pools[source.sketch];
        ScanOptions raised = options;
        raised.least_score = std::clamp(pool.least_score() - source.bonus, options.least_score, 1.F);
        pool.add(scan(*layers[source.layer]->edgelets, templates.sets[source.size][source.sector],
                      {allowed, allowed_cell_px, templates.origin}, raised),
                 s, source.bonus, static_cast<Index>(counts[source.sketch]) * options.peaks_per_proposal);
    });

    std::vector<Start> starts;
    for (std::size_t sketch = 0; sketch < sketches.size(); ++sketch) {
        std::vector<Proposal> kept;
        for (const Proposal& next : pools[sketch].sorted()) {
            if (std::ssize(kept) == counts[sketch]) break;
            const Scan& source = scans[next.scan];
            const auto rivals = [&](const Proposal& other) {
                return scans[other.scan].sector == source.sector && near(next.pose, other.pose, options);
            };
            if (std::ranges::any_of(kept, rivals)) continue;
            kept.push_back(next);
            starts.push_back({source.sketch, source.layer, next.pose, next.score, {}});
            bend_parts(sketches[sketch]->sets[source.size][source.sector], next, starts.back().bends);
        }
    }
    return starts;
}

std::vector<float> scores_as_drawn(std::span<const Templates* const> sketches,
                                   std::span<const Layer* const> layers, std::span<const Scan> scans,
                                   const ScanOptions& options, int threads) {
    std::vector<float> scores(scans.size());
    parallel_for(static_cast<int>(scans.size()), threads, [&](int s) {
        const Scan& source = scans[s];
        const TemplateSet& templates = sketches[source.sketch]->sets[source.size][source.sector];
        scores[s] = best_score_as_drawn(*layers[source.layer]->edgelets, templates, options) + source.bonus;
    });
    return scores;
}

} // namespace sketchdet
