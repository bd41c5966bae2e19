#include "exact/duel.h"

#include "base/simd.h"
#include "exact/profile.h"
#include "exact/regression.h"

namespace sketchdet::exact {
namespace {

// The centres of every `stride`th pixel in a box. The last is repeated to fill a block.
Places pixel_centres(const Box& box, int stride) {
    Places places;
    for (int y = floor_int(box.y0); static_cast<float>(y) < box.y1; y += stride)
        for (int x = floor_int(box.x0); static_cast<float>(x) < box.x1; x += stride) {
            places.x.push_back(static_cast<float>(x) + 0.5F);
            places.y.push_back(static_cast<float>(y) + 0.5F);
        }
    if (places.size() == 0) return places;
    const int padded = (places.size() + point_block - 1) / point_block * point_block;
    places.x.resize(padded, places.x.back());
    places.y.resize(padded, places.y.back());
    return places;
}

// The tones that a match expects at these places of the photo, plane after plane. Where its model says
// nothing, it sets the weight to 0.
std::vector<float> expected_tones(const Match& match, const Places& places, int planes,
                                  std::vector<float>& weights) {
    const Model& model = *match.model;
    const int count = places.size();
    Places in_model = places;
    vectorised([&, back = InversePose(match.pose)](auto) {
        float* __restrict xs = in_model.x.data(), * __restrict ys = in_model.y.data();
        for (int i = 0; i < count; ++i) {
            const Point p = back({xs[i], ys[i]});
            xs[i] = p.x;
            ys[i] = p.y;
        }
    });
    const EdgeModel& edges = model.resolutions[match.verdict.resolution];
    for (int i = 0; i < count; ++i) {
        const int index = edges.map.index({in_model.x[i], in_model.y[i]}, edges.pixel);
        if (index < 0 || (model.kind != Kind::solid && edges.map.zones[index] == Zone::unknown))
            weights[i] = 0;
    }
    const int level = level_for(model.picture, model.to_picture.scale() / match.pose.affine.scale());
    const Pose to_level = Pose{model.to_picture, {}, 0}.at_level(level);
    std::vector<float> tones(Index{count} * planes);
    for (int k = 0; k < planes; ++k) {
        const int plane = match.order == ChannelOrder::swapped ? 2 - k : k;
        read_tones(model.picture[level], planes == 1 ? all_planes : plane, in_model, to_level,
                   &tones[Index{k} * count]);
    }
    return tones;
}

} // namespace

float duel(const Photo& photo, const Match& first, const Match& second, float most_diagonal_px) {
    const Box both{std::min(first.box.x0, second.box.x0) - 1, std::min(first.box.y0, second.box.y0) - 1,
                   std::max(first.box.x1, second.box.x1) + 1, std::max(first.box.y1, second.box.y1) + 1};
    const Box box = intersection(
        both, {0, 0, static_cast<float>(photo.pixels.width), static_cast<float>(photo.pixels.height)});
    const Places places =
        pixel_centres(box, 1 + static_cast<int>(norm({box.x1 - box.x0, box.y1 - box.y0}) / most_diagonal_px));
    if (places.size() == 0) return 0;
    const int planes = photo.has_colour() && first.model->has_colours && second.model->has_colours ? 3 : 1;
    const int count = places.size(), size = count * planes;
    std::vector<float> weights(count, 1), seen(size);
    const std::vector<float> a = expected_tones(first, places, planes, weights),
                             b = expected_tones(second, places, planes, weights);
    weights.resize(size);
    for (int i = count; i < size; ++i) weights[i] = weights[i - count];
    for (int i = 0; i < count; ++i) {
        const Byte* pixel = photo.at({places.x[i], places.y[i]});
        for (int c = 0; c < 3; ++c)
            seen[c % planes * count + i] +=
                static_cast<float>(pixel[c * photo.pixels.channel_stride] * planes) / 3;
    }
    return vectorised([&](auto) {
        if (planes == 3 && (first.order == ChannelOrder::unknown || second.order == ChannelOrder::unknown)) {
            // The order of red and blue is unknown, so take the order in which either match fits best.
            std::vector<float> swapped = seen;
            std::swap_ranges(swapped.begin(), swapped.begin() + count, swapped.end() - count);
            const auto least_error = [&](const std::vector<float>& tones) {
                return std::min(regress(a.data(), tones.data(), weights.data(), size).error,
                                regress(b.data(), tones.data(), weights.data(), size).error);
            };
            if (least_error(swapped) < least_error(seen)) seen = std::move(swapped);
        }
        const Regression to_a = regress(a.data(), seen.data(), weights.data(), size);
        const Regression to_b = regress(b.data(), seen.data(), weights.data(), size);
        const auto tone_a = [&](int i) { return to_a.gain * a[i] + to_a.offset; };
        const auto tone_b = [&](int i) { return to_b.gain * b[i] + to_b.offset; };
        // Each pixel votes for the match whose tone it is nearer to. Its weight is the fourth power of the
        // difference between the two expected tones, so one real difference outweighs slight ones all along
        // the edges.
        const auto weight = [&](int i) { return weights[i] * square(square(tone_a(i) - tone_b(i))); };
        const float votes = sum_of(size, [&](int i) {
            const float half = (tone_a(i) - tone_b(i)) / 2;
            return weight(i) *
                   std::clamp((seen[i] - tone_b(i) - half) * half / (half * half + 1e-6F), -1.F, 1.F);
        });
        return votes / (sum_of(size, weight) + 1);
    });
}

} // namespace sketchdet::exact
