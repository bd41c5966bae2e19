#include "base/parallel.h"
#include "contours/contours.h"

namespace sketchdet {
namespace {

constexpr int chunk_edgels = 256;
using Links = std::array<int, 2>; // The neighbour behind and ahead along the tangent, or -1.

// On each side, the neighbouring edgel that continues this one most smoothly.
Links choose_links(const Crests& crests, const Buffer<int>& at_pixel, int width, int self,
                   const ContourOptions& options) {
    const Edgel& edgel = crests.edgels[self];
    Links links{-1, -1};
    std::array<float, 2> costs{options.worst_link, options.worst_link};
    std::array<int, 8> neighbours{};
    int count = 0;
    for (const int step : {-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1}) {
        neighbours[count] = at_pixel[crests.pixel[self] + step];
        count += static_cast<int>(neighbours[count] >= 0);
    }
    for (const int other : std::span(neighbours).first(count)) {
        const Edgel& next = crests.edgels[other];
        const Point step = next.at - edgel.at;
        const float cost = 0.5F * (std::abs(dot(step, edgel.normal)) + std::abs(dot(step, next.normal))) +
                           std::abs(cross(edgel.normal, next.normal)) +
                           options.link_length_cost * norm2(step);
        const int side = static_cast<int>(cross(edgel.normal, step) > 0);
        if (cost < costs[side]) {
            costs[side] = cost;
            links[side] = other;
        }
    }
    return links;
}

// Appends the chain as a contour if hysteresis keeps it. Long contours are the salient ones.
void keep_if_strong(const Crests& crests, std::span<const int> chain, const ContourOptions& options,
                    Contours& contours) {
    float peak = 0, total = 0;
    for (const int i : chain) {
        peak = std::max(peak, crests.edgels[i].strength);
        total += crests.edgels[i].strength;
    }
    if (peak < options.high_threshold || chain.size() < 3) return;
    const auto length = static_cast<float>(chain.size());
    const float salience = length / (length + options.half_salient_edgels), mean = total / length;
    for (const int i : chain) {
        Edgel edgel = crests.edgels[i];
        edgel.strength =
            std::sqrt(edgel.strength + options.shared_strength * (mean - edgel.strength)) * salience;
        contours.edgels.push_back(edgel);
    }
    contours.owner.resize(contours.edgels.size(), static_cast<int>(contours.starts.size()) - 1);
    contours.starts.push_back(static_cast<int>(contours.edgels.size()));
}

} // namespace

Contours group(const Crests& crests, int height, int width, const ContourOptions& options, int threads) {
    const int count = static_cast<int>(crests.edgels.size());
    Buffer<int> at_pixel(static_cast<std::size_t>(height) * width, -1);
    for (int i = 0; i < count; ++i) at_pixel[crests.pixel[i]] = i;
    Buffer<Links> wishes(count), links(count);
    parallel_for((count + chunk_edgels - 1) / chunk_edgels, threads, [&](int chunk) {
        for (int i = chunk * chunk_edgels; i < std::min(count, (chunk + 1) * chunk_edgels); ++i)
            wishes[i] = choose_links(crests, at_pixel, width, i, options);
    });
    for (int i = 0; i < count; ++i)
        for (const int side : {0, 1}) {
            const int other = wishes[i][side];
            links[i][side] = other >= 0 && (wishes[other][0] == i || wishes[other][1] == i) ? other : -1;
        }

    Contours contours{{}, {0}, {}, {}};
    contours.edgels.reserve(count);
    std::vector<Byte> visited(count);
    std::vector<int> chain;
    // Each chain is walked both ways from its first edgel in raster order.
    for (int start = 0; start < count; ++start) {
        if (visited[start] != 0) continue;
        visited[start] = 1;
        chain = {start};
        for (const int side : {0, 1}) {
            std::ranges::reverse(chain);
            for (int from = start, at = links[start][side]; at >= 0 && visited[at] == 0;) {
                visited[at] = 1;
                chain.push_back(at);
                const int next = links[at][0] == from ? links[at][1] : links[at][0];
                from = at;
                at = next;
            }
        }
        keep_if_strong(crests, chain, options, contours);
    }
    return contours;
}

} // namespace sketchdet
