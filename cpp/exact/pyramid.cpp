#include "exact/pyramid.h"

#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "base/simd.h"

namespace sketchdet::exact {
namespace {

using Sum = std::uint16_t;
constexpr int band_px = 1 << 16; // The pixels of one task.

// Calls fill(plane, first row, end row) for all of `out`, and then repeats the borders.
template <class Fill> void fill_bands(Planes& out, int threads, const Fill& fill) {
    const int rows = std::max(band_px / out.width, 16), bands = (out.height + rows - 1) / rows;
    parallel_for(bands * out.count, threads, [&](int task) {
        const int plane = task % out.count, first = task / out.count * rows;
        const int end = std::min(first + rows, out.height);
        vectorised([&](auto) { fill(plane, first, end); });
        for (int y = first; y < end; ++y) {
            Byte* row = out.row(plane, y);
            row[-1] = row[0];
            row[out.width] = row[out.width - 1];
        }
        if (end == out.height)
            std::memcpy(out.row(plane, end) - 1, out.row(plane, end - 1) - 1, out.stride());
    });
}

// One channel of a row, or with a negative `channel` their mean. Gives the photo's own bytes where it can.
const Byte* read_row(const PhotoView& photo, int y, int channel, Byte* __restrict spare) {
    const Byte* __restrict in = photo.data + std::clamp(y, 0, photo.height - 1) * photo.row_stride;
    const int width = photo.width;
    if (photo.channel_stride == 0 && photo.pixel_stride == 1) return in;
    const auto read = [&](Index pixel, Index next) {
        constexpr int third = 21846; // 65536 / 3, rounded up.
        if (channel >= 0)
            for (int x = 0; x < width; ++x) spare[x] = in[x * pixel + channel * next];
        else
            for (int x = 0; x < width; ++x)
                spare[x] =
                    static_cast<Sum>(in[x * pixel] + in[x * pixel + next] + in[x * pixel + 2 * next] + 1) *
                        third >>
                    16;
    };
    if (photo.pixel_stride == 3 && photo.channel_stride == 1)
        read(3, 1); // As constants, these strides vectorise.
    else
        read(photo.pixel_stride, photo.channel_stride);
    return spare;
}

// Filters with [1 2 1] / 4 both ways.
void smooth(const PhotoView& photo, int channel, Planes& out, int plane, int first, int end) {
    const int width = photo.width;
    std::vector<Byte> spare(3 * static_cast<Index>(width));
    std::vector<Sum> column_sums(width + 2);
    const auto read = [&](int y) { return read_row(photo, y, channel, &spare[(y + 3) % 3 * Index{width}]); };
    const Byte *above = read(first - 1), *middle = read(first);
    for (int y = first; y < end; ++y) {
        const Byte* below = read(y + 1);
        Sum* __restrict sums = column_sums.data();
        Byte* __restrict row = out.row(plane, y);
        for (int x = 0; x < width; ++x) sums[x + 1] = above[x] + 2 * middle[x] + below[x];
        sums[0] = sums[1];
        sums[width + 1] = sums[width];
        for (int x = 0; x < width; ++x)
            row[x] = static_cast<Sum>(sums[x] + 2 * sums[x + 1] + sums[x + 2] + 8) >> 4;
        above = middle;
        middle = below;
    }
}

// Filters with [1 3 3 1] / 8 both ways, and keeps every other pixel.
void halve(const Planes& in, Planes& out, int plane, int first, int end) {
    const int wide = in.width + 2, width = out.width;
    std::vector<Sum> column_sums(wide + 1);
    for (int y = first; y < end; ++y) {
        const auto read = [&](int k) { return in.row(plane, std::clamp(2 * y + k, 0, in.height - 1)) - 1; };
        const Byte *a = read(-1), *b = read(0), *c = read(1), *d = read(2);
        Sum* __restrict sums = column_sums.data();
        Byte* __restrict row = out.row(plane, y);
        for (int x = 0; x < wide; ++x) sums[x] = a[x] + 3 * (b[x] + c[x]) + d[x];
        sums[wide] = sums[wide - 1];
        for (int x = 0; x < width; ++x)
            row[x] = static_cast<Sum>(sums[2 * x] + 3 * (sums[2 * x + 1] + sums[2 * x + 2]) +
                                      sums[2 * x + 3] + 32) >>
                     6;
    }
}

} // namespace

Planes::Planes(int count, int height, int width) : count(count), height(height), width(width) {
    const std::size_t size = count * plane_stride();
    bytes = {static_cast<Byte*>(take_block(size)), Release{size}};
}

Pyramid make_pyramid(const PhotoView& photo, bool colour, int threads) {
    const int count = colour && photo.channel_stride != 0 ? 3 : 1;
    Pyramid levels;
    Planes& finest = levels.emplace_back(count, photo.height, photo.width);
    fill_bands(finest, threads, [&](int plane, int first, int end) {
        smooth(photo, count == 3 ? plane : -1, finest, plane, first, end);
    });
    while (std::max(levels.back().height, levels.back().width) > 2) {
        Planes half(count, (levels.back().height + 1) / 2, (levels.back().width + 1) / 2);
        fill_bands(half, threads,
                   [&](int plane, int first, int end) { halve(levels.back(), half, plane, first, end); });
        levels.push_back(std::move(half));
    }
    return levels;
}

} // namespace sketchdet::exact
