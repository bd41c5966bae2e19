// Pictures: a view of the caller's bytes, and the four-channel form that the stages share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sketchdet {

using Byte = std::uint8_t;
using Index = std::ptrdiff_t;

// Three channels with any strides, in bytes. Grey is a channel stride of 0.
struct PhotoView {
    const Byte* data;
    int height, width;
    Index row_stride, pixel_stride, channel_stride;
};

using Pixel = std::array<Byte, 4>;

inline Byte* bytes_of(Pixel* pixels) { return reinterpret_cast<Byte*>(pixels); }
inline const Byte* bytes_of(const Pixel* pixels) { return reinterpret_cast<const Byte*>(pixels); }

// Rows without padding; not owning.
template <class T> struct Grid {
    T* data = nullptr;
    int height = 0, width = 0;

    T* operator[](int y) const { return data + static_cast<Index>(y) * width; }
    [[nodiscard]] Index size() const { return static_cast<Index>(height) * width; }
};

} // namespace sketchdet
