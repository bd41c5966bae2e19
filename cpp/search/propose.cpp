#include "search/propose.h"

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

void truncate(std::vector<Proposal>& proposals, Index count) {
    if (std::ssize(proposals) <= count) return;
    std::ranges::nth_element(proposals, proposals.begin() + count, better);
    proposals.resize(count);
}

bool near(const Affine& pose, const Affine& other, const ScanOptions& options) {
    const float area = std::abs(pose.determinant()), other_area = std::abs(other.determinant());
    return norm2(Point{pose.x - other.x, pose.y - other.y}) < square(options.apart) * other_area &&
           std::max(area, other_area) < square(options.size_apart) * std::min(area, other_area);
}

} // namespace

std::vector<Start> propose(std::span<const Templates* const> sketches, std::span<const Layer* const> layers,
                           std::span<const Scan> scans, std::span<const int> counts, Grid<const Byte> allowed,
                           float allowed_cell_px, const ScanOptions& options, int threads) {
    const auto pool = [&](std::size_t sketch) {
        return static_cast<Index>(counts[sketch]) * options.peaks_per_proposal;
    };
    std::vector<std::vector<Proposal>> by_scan(scans.size()), by_sketch(sketches.size());
    parallel_for(static_cast<int>(scans.size()), threads, [&](int s) {
        const Scan& own = scans[s];
        if (counts[own.sketch] == 0) return;
        const Templates& templates = *sketches[own.sketch];
        for (const Peak& peak : scan(*layers[own.layer]->edgelets, templates.sets[own.size][own.sector],
                                     {allowed, allowed_cell_px, templates.origin}, options))
            by_scan[s].push_back({{peak.pose, peak.score + own.bonus, peak.variant, peak.limbs}, s});
        truncate(by_scan[s], pool(own.sketch));
    });
    for (std::size_t s = 0; s < scans.size(); ++s)
        std::ranges::copy(by_scan[s], std::back_inserter(by_sketch[scans[s].sketch]));

    std::vector<Start> starts;
    for (std::size_t sketch = 0; sketch < sketches.size(); ++sketch) {
        std::vector<Proposal>& all = by_sketch[sketch];
        truncate(all, pool(sketch));
        std::ranges::sort(all, better);
        std::vector<Proposal> kept;
        for (const Proposal& next : all) {
            if (std::ssize(kept) == counts[sketch]) break;
            const Scan& own = scans[next.scan];
            const auto rivals = [&](const Proposal& other) {
                return scans[other.scan].sector == own.sector && near(next.pose, other.pose, options);
            };
            if (std::ranges::any_of(kept, rivals)) continue;
            kept.push_back(next);
            starts.push_back({own.sketch, own.layer, next.pose, next.score, {}});
            bend_parts(sketches[sketch]->sets[own.size][own.sector], next, starts.back().bends);
        }
    }
    return starts;
}

} // namespace sketchdet
