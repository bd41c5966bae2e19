#include "verify/regions.h"

#include <cstring>

#include "base/simd.h"
#include "base/sum.h"

namespace sketchdet {
namespace {

// A colour's bin is one of 8 brightnesses, times 5 steps along each of two axes of chroma. A brightness has
// 32 bins, so that a histogram is smoothed by adding shifted copies; there is an empty row at each end.
constexpr int row_bins = 32, bins = 10 * row_bins;
using Histogram = std::array<float, bins>;

struct Colours {
    PerPoint<float> brightness, red_blue, green; // In levels of a byte.
    PerPoint<int> bin;
};

int pixel_index(const Picture& picture, Point working_px) {
    const Point at = working_px * (1 / picture.pixel_px);
    // Clamp to the picture. A NaN gives 0, because 0 is the first argument of std::max.
    const float x = std::min(std::max(0.F, at.x), static_cast<float>(picture.pixels.width - 1));
    const float y = std::min(std::max(0.F, at.y), static_cast<float>(picture.pixels.height - 1));
    return static_cast<int>(y) * picture.pixels.width + static_cast<int>(x);
}

template <class Place>
Colours colours_at(const Picture& picture, int count, const CueOptions& options, const Place& place) {
    PerPoint<int> words;
    for (int i = 0; i < count; ++i) words[i] = pixel_index(picture, place(i));
    for (int i = 0; i < count; ++i) std::memcpy(&words[i], &picture.pixels.data[words[i]], sizeof(Pixel));
    const ChromaSteps chroma = options.chroma;
    Colours colours;
    for (int i = 0; i < count; ++i) {
        const int first = words[i] & 255, second = words[i] >> 8 & 255, third = words[i] >> 16 & 255;
        const int brightness = (first + 2 * second + third) >> 2, red_blue = (first - third) >> 1,
                  green = second - ((first + third) >> 1);
        colours.brightness[i] = static_cast<float>(brightness);
        colours.red_blue[i] = static_cast<float>(red_blue);
        colours.green[i] = static_cast<float>(green);
        colours.bin[i] = ((brightness >> 5) + 1) * row_bins + chroma.bin(red_blue, green);
    }
    return colours;
}

// What one set of probes found. A probe outside the frame reads the nearest pixel but counts for little.
struct Zone {
    Histogram colours{};
    float edges = 0, texture = 0;
};

Zone survey(std::span<const Probe> probes, const Trace& trace, const Refit& fit, const EdgeGrid& grid,
            const Picture& picture, const CueOptions& options) {
    const int count = static_cast<int>(probes.size());
    const Box frame = grid.level->frame();
    PerPoint<Point> places;
    PerPoint<float> weights, edges;
    for (int i = 0; i < count; ++i)
        places[i] = trace.fitted[probes[i].anchor] + fit.affine.linear(probes[i].offset);
    for (int i = 0; i < count; ++i) {
        weights[i] = frame.contains(places[i]) ? 1 : options.off_frame_weight;
        edges[i] = EdgeGrid::strength(grid.at(places[i]));
    }
    const float per_weight = 1 / sum_of(count, [&](int i) { return weights[i]; });
    Zone zone;
    zone.edges = sum_of(count, [&](int i) { return edges[i]; }) * per_weight;
    if (picture.pixels.size() == 0) return zone;

    const Point diagonal{picture.pixel_px, picture.pixel_px};
    const Colours here = colours_at(picture, count, options, [&](int i) { return places[i]; });
    const Colours next = colours_at(picture, count, options, [&](int i) { return places[i] + diagonal; });
    zone.texture = per_weight * sum_of(count, [&](int i) {
                       return weights[i] * std::sqrt(std::abs(here.brightness[i] - next.brightness[i]));
                   });
    Histogram counts{};
    for (int i = 0; i < count; ++i) {
        counts[here.bin[i]] += weights[i];
        counts[next.bin[i]] += weights[i];
    }
    // Repeat the darkest and the brightest row into the spare ones, so that smoothing loses no weight.
    std::copy_n(&counts[row_bins], row_bins, counts.begin());
    std::copy_n(&counts[bins - 2 * row_bins], row_bins, &counts[bins - row_bins]);
    for (int b = row_bins; b < bins - row_bins; ++b)
        zone.colours[b] = (counts[b - row_bins] + 4 * counts[b] + counts[b + row_bins]) * (per_weight / 12);
    return zone;
}

// The Bhattacharyya coefficient.
float likeness(const Zone& a, const Zone& b) {
    return sum_of(bins, [&](int k) { return std::sqrt(a.colours[k] * b.colours[k]); });
}

// The chance that two samples fall into one bin.
float uniformity(const Zone& zone) {
    return sum_of(bins, [&](int k) { return square(zone.colours[k]); });
}

// How much more of a bin the first histogram has than the second, from 0 to 1.
float preference(float first, float second, float unseen_share) {
    return (first + unseen_share) / (first + second + 2 * unseen_share);
}

float distance(const Colours& a, const Colours& b, int i) {
    return std::sqrt(square(a.brightness[i] - b.brightness[i]) + square(a.red_blue[i] - b.red_blue[i]) +
                     square(a.green[i] - b.green[i]));
}

// Colour differences enter by their square roots, so that faint ones count too.
void describe_steps(const Colours& in, const Colours& on, const Colours& out, const Colours& beyond,
                    const Outline& outline, float faint_step_levels, Cues& cues) {
    const int count = outline.size();
    const auto mean_step = [&](const PerPoint<float>& inside, const PerPoint<float>& outside) {
        return sum_of(count, [&](int i) { return (inside[i] - outside[i]) * std::abs(outline.inward[i]); });
    };
    const float brightness = mean_step(in.brightness, out.brightness),
                red_blue = mean_step(in.red_blue, out.red_blue), green = mean_step(in.green, out.green);
    const float per_length = 1 / std::sqrt(square(brightness) + square(red_blue) + square(green) + 1);
    for (int i = 0; i < count; ++i) {
        const float step = distance(in, out, i);
        const float along = (in.brightness[i] - out.brightness[i]) * brightness +
                            (in.red_blue[i] - out.red_blue[i]) * red_blue +
                            (in.green[i] - out.green[i]) * green;
        const float below = std::min(in.brightness[i], out.brightness[i]) - on.brightness[i],
                    above = on.brightness[i] - std::max(in.brightness[i], out.brightness[i]);
        cues.points[colour_step][i] = std::sqrt(step);
        cues.points[step_agreement][i] = along * per_length / (step + faint_step_levels);
        cues.points[ridge][i] = std::sqrt(std::max(std::max(below, above), 0.F));
        cues.points[outside_change][i] = std::sqrt(distance(out, beyond, i));
    }
}

void describe_colours(const Outline& outline, const Trace& trace, const Refit& fit, const EdgeGrid& grid,
                      const Picture& picture, const PerPoint<Point>& inward, const CueOptions& options,
                      Cues& cues) {
    const int count = outline.size();
    const Zone inside = survey(outline.inside_probes, trace, fit, grid, picture, options),
               near = survey(outline.near_probes, trace, fit, grid, picture, options),
               far = survey(outline.far_probes, trace, fit, grid, picture, options);
    auto& whole = cues.whole;
    whole[inside_edges] = inside.edges;
    whole[near_edges] = near.edges;
    whole[far_edges] = far.edges;
    if (picture.pixels.size() == 0) {
        std::fill(whole.begin() + has_picture, whole.end(), 0.F);
        for (int cue = colour_step; cue < point_cue_count; ++cue) cues.points[cue] = {};
        return;
    }
    whole[has_picture] = 1;
    whole[inside_near_likeness] = likeness(inside, near);
    whole[inside_far_likeness] = likeness(inside, far);
    whole[near_far_likeness] = likeness(near, far);
    whole[inside_uniformity] = uniformity(inside);
    whole[near_uniformity] = uniformity(near);
    whole[inside_texture] = inside.texture;
    whole[near_texture] = near.texture;
    whole[far_texture] = far.texture;

    const auto side = [&](float depth, const std::vector<float>& room) {
        const float sign = depth < 0 ? -1 : 1, most = std::abs(depth);
        return colours_at(picture, count, options, [&](int i) {
            return trace.traced[i] + inward[i] * (sign * std::min(most, room[i]));
        });
    };
    const Colours in = side(options.side_depth, outline.inner_room), on = side(0, outline.inner_room),
                  out = side(-options.side_depth, outline.outer_room),
                  beyond = side(-options.beyond_depth, outline.outer_room);
    describe_steps(in, on, out, beyond, outline, options.faint_step_levels, cues);
    Histogram figure, ground;
    for (int b = 0; b < bins; ++b) {
        figure[b] =
            preference(inside.colours[b], (near.colours[b] + far.colours[b]) / 2, options.unseen_share);
        ground[b] = preference(far.colours[b], near.colours[b], options.unseen_share);
    }
    for (int i = 0; i < count; ++i) {
        cues.points[inside_figure][i] = figure[in.bin[i]];
        cues.points[outside_figure][i] = figure[out.bin[i]];
        cues.points[beyond_figure][i] = figure[beyond.bin[i]];
        cues.points[outside_ground][i] = ground[out.bin[i]];
    }
}

} // namespace

void describe_regions(const Outline& outline, const Trace& trace, const Refit& fit, const EdgeGrid& grid,
                      const Picture& picture, const PerPoint<Point>& inward, const CueOptions& options,
                      Cues& cues) {
    vectorised([&](auto) { describe_colours(outline, trace, fit, grid, picture, inward, options, cues); });
}

} // namespace sketchdet
