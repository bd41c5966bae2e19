#include <bit>

#include "contours/contours.h"

namespace sketchdet {
namespace {

using Links = std::array<int, 2>; // The neighbour behind and ahead along the tangent, or -1.

// Each pair of edgels in touching pixels, once.
Buffer<std::array<int, 2>> neighbours(const Crests& crests, int height, int width) {
    const int count = static_cast<int>(crests.edgels.size());
    Buffer<int> at_pixel(static_cast<std::size_t>(height) * width, -1);
    for (int i = 0; i < count; ++i) at_pixel[crests.pixel[i]] = i;
    Buffer<std::array<int, 2>> pairs(count + 4);
    std::size_t found = 0;
    for (int i = 0; i < count; ++i) {
        if (found + 4 > pairs.size()) pairs.resize(2 * pairs.size());
        for (const int step : {1, width - 1, width, width + 1}) {
            const int other = at_pixel[crests.pixel[i] + step];
            pairs[found] = {i, other};
            found += static_cast<int>(other >= 0);
        }
    }
    pairs.resize(found);
    return pairs;
}

// On each side of each edgel, the neighbour that continues it most smoothly, if the choice is mutual.
Buffer<Links> choose_links(const Crests& crests, int height, int width, const ContourOptions& options) {
    // A wish has the link's cost in its high 32 bits, and the neighbour's index plus one in its low 32. The
    // least wish is then the best link, and choosing it needs no branch.
    const auto wish = [](float cost, int other) {
        return std::uint64_t{std::bit_cast<std::uint32_t>(cost)} << 32 |
               static_cast<std::uint32_t>(other + 1);
    };
    const auto wished = [](std::uint64_t key) { return static_cast<int>(key & 0xFFFFFFFF) - 1; };
    const std::uint64_t none = wish(options.max_link_cost, -1);
    Buffer<std::array<std::uint64_t, 2>> wishes(crests.edgels.size() + 1, {none, none});
    // So index -1, which means no neighbour, can be read.
    auto* const wishes_of = &wishes[1];
    for (const auto [a, b] : neighbours(crests, height, width)) {
        const Edgel &one = crests.edgels[a], &other = crests.edgels[b];
        const Point step = other.at - one.at;
        const float cost = 0.5F * (std::abs(dot(step, one.normal)) + std::abs(dot(step, other.normal))) +
                           std::abs(cross(one.normal, other.normal)) + options.link_length_cost * norm2(step);
        std::uint64_t& of_one = wishes_of[a][static_cast<int>(cross(one.normal, step) > 0)];
        std::uint64_t& of_other = wishes_of[b][static_cast<int>(cross(other.normal, step) < 0)];
        of_one = std::min(of_one, wish(cost, b));
        of_other = std::min(of_other, wish(cost, a));
    }
    Buffer<Links> links(crests.edgels.size());
    for (int i = 0; i < std::ssize(links); ++i)
        for (const int side : {0, 1}) {
            const int other = wished(wishes_of[i][side]);
            const int mutual = static_cast<int>(wished(wishes_of[other][0]) == i) |
                               static_cast<int>(wished(wishes_of[other][1]) == i);
            links[i][side] = other | (mutual - 1);
        }
    return links;
}

// Appends the chain as a contour if any of its edgels is strong. Short contours are weakened.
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

Contours group(const Crests& crests, int height, int width, const ContourOptions& options) {
    const int count = static_cast<int>(crests.edgels.size());
    const Buffer<Links> links = choose_links(crests, height, width, options);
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
                const int next = links[at][static_cast<int>(links[at][0] == from)];
                from = at;
                at = next;
            }
        }
        keep_if_strong(crests, chain, options, contours);
    }
    return contours;
}

} // namespace sketchdet
