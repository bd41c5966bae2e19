// A photo at full size and at each half of that, lightly smoothed, with a plane per channel.
// The centre of pixel i of level k lies at (i + 0.5) * 2^k in the photo.
#pragma once

#include <memory>
#include <vector>

#include "base/image.h"
#include "base/workspace.h"

namespace sketchdet::exact {

struct Planes {
    struct Release {
        std::size_t size;
        void operator()(Byte* block) const { return_block(block, size); }
    };

    std::unique_ptr<Byte, Release> bytes;
    int count = 0, height = 0, width = 0;

    Planes(int count, int height, int width);
    // Each row repeats its first and last pixel once, so columns -1 and `width` may be read.
    [[nodiscard]] Index stride() const { return width + 2; }
    [[nodiscard]] Index plane_stride() const { return stride() * (height + 1); }
    // Row `height` repeats the last one.
    [[nodiscard]] Byte* row(int plane, int y) const {
        return bytes.get() + plane * plane_stride() + y * stride() + 1;
    }
};

// Three planes if `colour` and the photo has them; otherwise one, of the channels' mean.
// The last level is at most two pixels across.
using Pyramid = std::vector<Planes>;
[[nodiscard]] Pyramid make_pyramid(const PhotoView& photo, bool colour, int threads);

} // namespace sketchdet::exact
