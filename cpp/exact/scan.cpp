#include "exact/scan.h"

#include <array>
#include <cstring>
#include <numeric>

#include "base/deadline.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "exact/edge_model.h"
#include "exact/gradient.h"

namespace sketchdet::exact {
namespace {

constexpr int band_rows = 32;
constexpr int feature_count = feature_group * feature_groups;
constexpr int full_score = feature_group * Responses::full;
constexpr int peak_top = full_score / 8; // A cell that scores within this of a peak belongs to its top.

using Template = std::array<int, feature_count>; // Offsets into the responses.

Template make_template(const Responses& responses, std::span<const Feature> features, const Affine& map) {
    const auto limit = static_cast<float>(responses.margin - 1);
    const auto cell = [&](float v) { return round_int(std::clamp(v, -limit, limit)); };
    Template offsets{};
    for (int k = 0; k < feature_count; ++k) {
        const Point at = map.linear(features[k].at);
        const Point normal = mapped_normal(map, features[k].normal);
        const int plane = direction_of(normal.x, normal.y) & (responses.planes - 1);
        offsets[k] = static_cast<int>(responses.offset(cell(at.x), cell(at.y), plane));
    }
    return offsets;
}

template <class Bytes> bool any(const Bytes& flags) {
    std::array<std::uint64_t, sizeof(Bytes) / 8> words;
    std::memcpy(words.data(), &flags, sizeof flags);
    return std::reduce(words.begin(), words.end(), std::uint64_t{0}, std::bit_or()) != 0;
}

template <class Bytes> void load(Bytes& out, const Byte* from) { std::memcpy(&out, from, sizeof out); }

// For a vector of places: the best score among the templates, or `least` if none is better, and the index of
// that template. A template is given up after one or two groups of features if it lags by more than the slack
// at every place.
template <class Bytes>
void score_places(const Byte* origin, std::span<const Template> templates, Byte least, Byte slack,
                  Byte* scores, Byte* winners) {
    const Byte half_slack = slack / 2;
    Bytes best = Bytes{} + least, winner{};
    for (std::size_t t = 0; t < templates.size(); ++t) {
        const auto add_group = [&](int group, Bytes& sum) {
            Bytes even{}, odd{}, response;
#pragma GCC unroll 8
            for (int k = group * feature_group; k < (group + 1) * feature_group; k += 2) {
                load(response, origin + templates[t][k]);
                even += response;
                load(response, origin + templates[t][k + 1]);
                odd += response;
            }
            sum = even + odd;
        };
        Bytes sum;
        add_group(0, sum);
        auto promising = sum > best - slack;
        if (!any(promising)) continue;
        Bytes total = sum >> 2;
        add_group(1, sum);
        total += sum >> 2;
        promising &= total + total > best - half_slack;
        if (!any(promising)) continue;
        for (int group = 2; group < feature_groups; ++group) {
            add_group(group, sum);
            total += sum >> 2;
        }
        const auto better = promising & (total > best);
        best = better ? total : best;
        winner = better ? Bytes{} + static_cast<Byte>(t) : winner;
    }
    std::memcpy(scores, &best, sizeof best);
    std::memcpy(winners, &winner, sizeof winner);
}

// The shift from a peak to the centroid of its top, in cells. The top is often a plateau.
Point to_middle(const Byte* peak, Index stride) {
    int mass = 0, x = 0, y = 0;
    for (const int dy : {-1, 0, 1})
        for (const int dx : {-1, 0, 1}) {
            const int height = std::max(peak[dy * stride + dx] - (*peak - peak_top), 0);
            mass += height;
            x += height * dx;
            y += height * dy;
        }
    return {static_cast<float>(x) / static_cast<float>(mass),
            static_cast<float>(y) / static_cast<float>(mass)};
}

// Adds the places that beat `least` and their eight neighbours. Of equal ones, the first wins.
template <class Bytes>
void add_peaks(const Byte* scores, const Byte* winners, Index stride, Byte least, Peak first, int width,
               std::vector<Peak>& peaks) {
    Bytes here, other;
    load(here, scores);
    auto is_peak = here > least;
    if (!any(is_peak)) return;
    for (const Index step : {Index{1}, stride - 1, stride, stride + 1}) {
        load(other, scores - step);
        is_peak &= here > other;
        load(other, scores + step);
        is_peak &= here >= other;
    }
    if (!any(is_peak)) return;
    for (int k = 0; k < std::min(int{sizeof here}, width - first.x); ++k)
        if (is_peak[k] != 0)
            peaks.push_back({first.x + k, first.y, first.variant + winners[k],
                             static_cast<float>(scores[k]) / full_score, to_middle(scores + k, stride)});
}

// By row and block, whether an edge lies within `reach` cells.
std::vector<Byte> near_edges(const Responses& responses, int first, int end, int reach) {
    const int blocks = responses.blocks();
    std::vector<Byte> near(Index{end - first} * blocks);
    for (int y = std::max(first, 0); y < std::min(end, responses.height); ++y)
        for (int row = std::max(y - reach, 0); row <= std::min(y + reach, responses.height - 1); ++row)
            for (int b = 0; b < blocks; ++b)
                near[Index{y - first} * blocks + b] |= responses.occupied[Index{row} * blocks + b];
    return near;
}

void keep_best(std::vector<Peak>& peaks, int most) {
    const auto better = [](const Peak& a, const Peak& b) {
        return std::tie(b.score, a.y, a.x, a.variant) < std::tie(a.score, b.y, b.x, b.variant);
    };
    if (std::ssize(peaks) > most) {
        std::ranges::nth_element(peaks, peaks.begin() + most, better);
        peaks.resize(most);
    }
    std::ranges::sort(peaks, better);
}

// Drops each peak that has a better one in the same or a touching cell, if that one scores much higher or has
// nearly the same pose.
std::vector<Peak> distinct(const std::vector<Peak>& peaks, std::span<const Affine> variants, float radius,
                           const ScanOptions& options) {
    const auto place = [](int x, int y) { return (std::int64_t{y} << 32) + x; };
    std::vector<std::pair<std::int64_t, int>> by_place;
    by_place.reserve(peaks.size());
    for (const Peak& peak : peaks) by_place.emplace_back(place(peak.x, peak.y), by_place.size());
    std::ranges::sort(by_place);
    std::vector<Peak> kept;
    for (int k = 0; k < std::ssize(peaks); ++k) {
        const Peak& peak = peaks[k];
        const Affine& a = variants[peak.variant];
        bool beaten = false;
        for (int y = peak.y - 1; y <= peak.y + 1 && !beaten; ++y)
            for (auto it = std::ranges::lower_bound(by_place, std::pair{place(peak.x - 1, y), 0});
                 it != by_place.end() && it->first <= place(peak.x + 1, y) && !beaten; ++it) {
                const Peak& other = peaks[it->second];
                const Affine& b = variants[other.variant];
                const float apart = (norm(a.rotor() - b.rotor()) + norm(a.skew() - b.skew())) * radius;
                beaten = it->second < k &&
                         (peak.score < options.rival_share * other.score || apart < options.same_pose_cells);
            }
        if (!beaten) kept.push_back(peak);
    }
    return kept;
}

} // namespace

std::vector<Peak> scan(const Responses& responses, std::span<const Feature> features,
                       std::span<const Affine> variants, std::span<const int> family_ends, float least_score,
                       int most, const ScanOptions& options, int threads) {
    std::vector<Template> templates(variants.size());
    vectorised([&](auto) {
        for (std::size_t k = 0; k < variants.size(); ++k)
            templates[k] = make_template(responses, features, variants[k]);
    });
    float radius = 0, reach = 0;
    for (const Feature& feature : features) radius = std::max(radius, norm(feature.at));
    for (const Affine& map : variants) reach = std::max(reach, map.scale() * radius);
    reach = std::min(reach, static_cast<float>(responses.height));
    const auto least = static_cast<Byte>(least_score * full_score);
    const Byte slack = std::min(static_cast<Byte>(options.early_slack * full_score), least);

    const Deadline deadline = Deadline::of_this_thread();
    std::vector<std::vector<Peak>> found((responses.height + band_rows - 1) / band_rows);
    parallel_for(static_cast<int>(found.size()), threads, [&](int band) {
        // A row more on each side, and a column, give every place its neighbours.
        const int first = band * band_rows - 1, end = std::min(first + 1 + band_rows, responses.height) + 1;
        const int blocks = responses.blocks();
        const Index stride = Index{blocks} * Responses::block + 2;
        const std::vector<Byte> near = near_edges(responses, first, end, round_int(reach));
        std::vector<Byte> scores((end - first) * stride), winners(scores.size());
        vectorised([&]<class Target>(Target) {
            constexpr int lanes = 4 * Target::lanes;
            using Bytes = Vector<Byte, lanes>;
            const auto for_vectors = [&](int from, int to, const auto& visit) {
                for (int x = 0; x < responses.width; x += lanes)
                    for (int y = from; y < to; ++y)
                        if (near[Index{y - first} * blocks + x / Responses::block] != 0)
                            visit(x, y, (y - first) * stride + x + 1);
            };
            int start = 0;
            for (const int stop : family_ends) {
                deadline.check();
                const auto family = std::span<const Template>(templates).subspan(start, stop - start);
                for_vectors(first, end, [&](int x, int y, Index at) {
                    score_places<Bytes>(&responses.bytes[responses.index(x, y, 0)], family, least, slack,
                                        &scores[at], &winners[at]);
                });
                for (int y = 0; y < end - first; ++y) scores[y * stride + responses.width + 1] = 0;
                for_vectors(first + 1, end - 1, [&](int x, int y, Index at) {
                    add_peaks<Bytes>(&scores[at], &winners[at], stride, least,
                                     {x, responses.top + y, start, 0, {}}, responses.width, found[band]);
                });
                start = stop;
            }
        });
        if (std::ssize(found[band]) > most) keep_best(found[band], most);
    });
    std::vector<Peak> peaks;
    for (const auto& band : found) peaks.insert(peaks.end(), band.begin(), band.end());
    keep_best(peaks, most);
    return distinct(peaks, variants, radius, options);
}

} // namespace sketchdet::exact
