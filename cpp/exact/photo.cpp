#include "exact/photo.h"

#include "base/deadline.h"
#include "base/simd.h"
#include "base/sum.h"
#include "exact/profile.h"

namespace sketchdet::exact {
namespace {

bool is_grey(const PhotoView& photo) {
    if (photo.channel_stride == 0) return true;
    const Deadline deadline = Deadline::of_this_thread();
    return vectorised([&](auto) {
        Byte differs = 0;
        for (int y = 0; y < photo.height && differs == 0; ++y) {
            if (y % 256 == 0) deadline.check();
            const Byte* row = photo.data + y * photo.row_stride;
            const auto compare = [&](Index pixel, Index next) {
                for (Index x = 0; x < photo.width; ++x)
                    differs |= (row[x * pixel] ^ row[x * pixel + next]) |
                               (row[x * pixel] ^ row[x * pixel + 2 * next]);
            };
            if (photo.pixel_stride == 3 && photo.channel_stride == 1)
                compare(3, 1); // As constants, these strides vectorise.
            else
                compare(photo.pixel_stride, photo.channel_stride);
        }
        return differs == 0;
    });
}

} // namespace

Photo::Photo(const PhotoView& given, std::span<const Plan* const> plans, int threads) : pixels(given) {
    if (is_grey(given)) pixels.channel_stride = 0;
    for (const Plan* plan : plans) {
        const bool in_colour = plan->model->colour_gradients && has_colour();
        Pyramid& levels = in_colour ? colour : grey;
        if (levels.empty()) levels = make_pyramid(pixels, in_colour, threads);
    }
}

void read_tones_like(const Pyramid& pyramid, const Places& places, float pixel, const Pose& pose, bool polar,
                     const float* taught, float* out) {
    const int level = level_for(pyramid, pixel * pose.affine.scale()), count = places.size();
    if (polar || pyramid[level].count == 1) {
        read_tones(pyramid[level], all_planes, places, pose.at_level(level), out);
        return;
    }
    std::vector<float> tones(3 * Index{count});
    const std::array planes{tones.data(), &tones[count], &tones[2 * Index{count}]};
    for (int k = 0; k < 3; ++k) read_tones(pyramid[level], k, places, pose.at_level(level), planes[k]);
    vectorised([&](auto) {
        const auto covariance = [&](const float* a, const float* b) {
            const float mean_a = total_of(a, count) / static_cast<float>(count),
                        mean_b = total_of(b, count) / static_cast<float>(count);
            return sum_of(count, [&](int i) { return (a[i] - mean_a) * (b[i] - mean_b); });
        };
        const float* guide =
            taught != nullptr
                ? taught
                : std::ranges::max(planes, {}, [&](const float* plane) { return covariance(plane, plane); });
        std::array<float, 3> mix{};
        for (int k = 0; k < 3; ++k) mix[k] = covariance(guide, planes[k]);
        const float length = std::sqrt(3 * (square(mix[0]) + square(mix[1]) + square(mix[2]))) + 1e-6F;
        for (int i = 0; i < count; ++i)
            out[i] = (mix[0] * planes[0][i] + mix[1] * planes[1][i] + mix[2] * planes[2][i]) / length;
    });
}

} // namespace sketchdet::exact
