#include "boundaries/network.h"

#include <stdexcept>
#include <utility>

#include "base/parallel.h"
#include "boundaries/input_rows.h"

namespace sketchdet {
namespace {

// The picture's sides are padded to a multiple of this.
constexpr int coarsest_px = 16;
constexpr int band_rows = 8;
// The most pixels that any target computes together.
constexpr int longest_run = 64;

constexpr Index round_up(Index value, Index step) { return (value + step - 1) / step * step; }

// A layer's result, band by band and plane by plane. A band's rows are computed as one line, so that narrow
// maps fill the vectors too. The two pixels after each row, and the end of the last run, hold nothing of use.
template <class Lane> struct Map {
    Lane* data;
    int height, width, planes;

    [[nodiscard]] int pitch() const { return width + 2; }
    [[nodiscard]] int bands() const { return (height + band_rows - 1) / band_rows; }
    [[nodiscard]] Index plane_size() const { return round_up(Index{band_rows} * pitch(), 16) + longest_run; }
    [[nodiscard]] Index size() const { return plane_size() * planes * bands(); }
    [[nodiscard]] Lane* row(int plane, int y) const {
        return data + (y / band_rows * planes + plane) * plane_size() + y % band_rows * pitch();
    }
};

// Memory that a thread keeps from call to call, since fresh pages cost more than a layer does.
template <class T> T* at_least(std::vector<T>& memory, Index size) {
    if (std::ssize(memory) < size) memory = std::vector<T>(size);
    return memory.data();
}

// All that one band of a layer reads, with a border, at the pitch of the layer's result. For a stride of 2,
// each channel plane comes in four phases: even or odd rows, and even or odd columns.
template <class Lane> struct BandInput {
    Lane* data;
    int pitch, stride;

    [[nodiscard]] Index phase_size() const { return Index{band_rows + 2} * pitch; }
    [[nodiscard]] Index plane_size() const { return phase_size() * stride * stride; }
    // Of the pixel that is y rows and x columns from the corner of the border.
    [[nodiscard]] Index offset(int plane, int y, int x) const {
        return plane * plane_size() + (y % stride * stride + x % stride) * phase_size() + y / stride * pitch +
               x / stride;
    }
    [[nodiscard]] Lane* at(int plane, int y, int x) const { return data + offset(plane, y, x); }
};

// The picture's outermost pixels are repeated through the border and the padding.
void copy_padded(Grid<const Pixel> pixels, int y, std::span<std::uint32_t> out) {
    std::memcpy(&out[1], pixels[std::clamp(y, 0, pixels.height - 1)], sizeof(Pixel) * pixels.width);
    out[0] = out[1];
    std::ranges::fill(out.subspan(pixels.width + 1), std::uint32_t{out[pixels.width]});
}

// The forward pass over one picture. Each task gathers a band's input and convolves it, while it is in cache.
template <class Isa> class Pass {
    using Lane = typename Lanes<Isa>::Lane;
    static constexpr int depth = Lanes<Isa>::depth;
    static_assert(run_pixels<Isa> <= longest_run);

  public:
    Pass(std::span<const Network::Layer> layers, Grid<const Pixel> pixels, Grid<Pixel> out)
        : layers_(layers), pixels_(pixels), out_(out) {
        Index size = 0;
        for (const Network::Layer& layer : layers) {
            const auto shrunk = [&](int side) {
                return static_cast<int>(round_up(side, coarsest_px) / layer.shrink);
            };
            const int planes = static_cast<int>(layer.filters.size()) * Filters::count / depth;
            maps_.push_back({nullptr, shrunk(pixels.height), shrunk(pixels.width), planes});
            size += maps_.back().size();
        }
        thread_local std::vector<Lane> memory;
        Lane* next = at_least(memory, size);
        for (Map<Lane>& map : maps_) map.data = std::exchange(next, next + map.size());
    }

    void run(int threads) const {
        for (std::size_t k = 0; k < layers_.size(); ++k) {
            const BandInput<Lane> shape{nullptr, maps_[k].pitch(), layers_[k].stride};
            const int inset = layers_[k].side == 1 ? 1 : 0;
            std::vector<int> offsets;
            for (const Filters& filters : layers_[k].filters)
                for (const Filters::Tap& tap : filters.taps)
                    offsets.push_back(shape.offset(tap.plane, tap.row + inset, tap.column + inset));
            parallel_for(maps_[k].bands(), threads, [&](int band) {
                vectorised_with_dots([&]<class Target>(Target) {
                    if constexpr (std::is_same_v<Target, Isa>) run_band(k, band * band_rows, shape, offsets);
                });
            });
        }
    }

  private:
    void run_band(std::size_t k, int top, BandInput<Lane> in, std::span<const int> offsets) const {
        const Map<Lane>& map = maps_[k];
        const int rows = std::min(band_rows, map.height - top);
        const int planes = (layers_[k].inputs + depth - 1) / depth;
        thread_local std::vector<Lane> memory;
        // One extra plane serves as scratch space, and absorbs the reads of the last run beyond the end.
        in.data = at_least(memory, (planes + 1) * in.plane_size() + longest_run);
        if (k == 0)
            gather_blocks(top, rows, in);
        else
            gather(k, top, rows, planes, in);
        Lane* out = map.row(0, top);
        for (const Filters& filters : layers_[k].filters) {
            convolve<Isa>(filters, in.data, offsets.first(filters.taps.size()), Index{rows} * in.pitch - 2,
                          out, map.plane_size());
            offsets = offsets.subspan(filters.taps.size());
            out += Filters::count / depth * map.plane_size();
        }
        if (k + 1 == layers_.size())
            for (int y = top; y < std::min(top + rows, out_.height); ++y) write_pixels(map, y);
    }

    void gather_blocks(int top, int rows, const BandInput<Lane>& in) const {
        const Index width = 2 * in.pitch;
        thread_local std::vector<std::uint32_t> memory;
        const std::span upper(at_least(memory, 2 * width), width), lower(upper.data() + width, width);
        for (int y = 0; y <= rows; ++y) {
            copy_padded(pixels_, 2 * (top + y) - 1, upper);
            copy_padded(pixels_, 2 * (top + y), lower);
            block_row<depth>(upper.data(), lower.data(), in.pitch, in.at(0, y, 0), in.plane_size());
        }
    }

    // Copies the previous layer's result into the band's input, with a border of zeros.
    void gather(std::size_t k, int top, int rows, int planes, const BandInput<Lane>& in) const {
        const Map<Lane>& source = maps_[k - 1];
        const int skip = layers_[k - 1].skip, reach = layers_[k].side / 2, width = maps_[k].width;
        for (int plane = 0; plane < planes; ++plane)
            for (int i = 1 - reach; i <= (rows - 1) * in.stride + 1 + reach; ++i) {
                const int y = top * in.stride + i - 1;
                Lane *left = in.at(plane, i, 0), *first = in.at(plane, i, 1);
                left[0] = left[width + 1] = 0;
                if (y < 0 || y >= maps_[k].height * in.stride) {
                    for (Lane* phase : {left, first}) std::fill_n(phase, width + 1, 0);
                } else if (in.stride == 2) {
                    split_row(source.row(plane, y), width, first, left + 1);
                } else if (skip >= 0) {
                    merge_row(maps_[skip].row(plane, y), source.row(plane, y / 2),
                              source.row(plane, std::min((y + 1) / 2, source.height - 1)), source.width,
                              in.at(planes, 0, 0), first);
                } else {
                    std::copy_n(source.row(plane, y), width, first);
                }
            }
    }

    void write_pixels(const Map<Lane>& map, int y) const {
        const Lane* __restrict row = map.row(0, y);
        Byte* __restrict out = bytes_of(out_[y]);
        const Index width = out_.width, plane = map.plane_size();
        for (Index x = 0; x < width; ++x) {
            std::uint32_t pixel = 0;
            for (int c = 0; c < 4; c += depth) pixel |= std::uint32_t{row[c / depth * plane + x]} << 8 * c;
            std::memcpy(out + 4 * x, &pixel, sizeof pixel);
        }
    }

    std::span<const Network::Layer> layers_;
    Grid<const Pixel> pixels_;
    Grid<Pixel> out_;
    std::vector<Map<Lane>> maps_;
};

template <class Isa>
void forward(std::span<const Network::Layer> layers, Grid<const Pixel> pixels, Grid<Pixel> out, int threads) {
    Pass<Isa>(layers, pixels, out).run(threads);
}

} // namespace

Network::Network(std::span<const Convolution> convolutions) {
    int channels = block_channels, shrink = 2;
    for (const Convolution& c : convolutions) {
        const bool after_skip = !layers_.empty() && layers_.back().skip >= 0;
        const bool halves = c.stride == 2 && c.side == 3 && !after_skip;
        shrink *= halves ? 2 : 1;
        bool fits = c.inputs == channels && shrink <= coarsest_px && (c.stride == 1 || halves) &&
                    (layers_.empty() ? c.side == 2 : c.side == 1 || c.side == 3);
        if (c.skip >= 0)
            fits = fits && c.skip < std::ssize(layers_) && layers_[c.skip].skip < 0 &&
                   2 * layers_[c.skip].shrink == shrink && convolutions[c.skip].outputs == c.outputs;
        if (!fits) throw std::invalid_argument("the network's layers do not fit together");
        layers_.push_back({c.inputs, c.side, c.stride, c.skip, shrink, pack(c)});
        channels = c.outputs;
        if (c.skip >= 0) shrink /= 2;
    }
    if (layers_.empty() || layers_.back().shrink != 2)
        throw std::invalid_argument("the network's output is not half of its input");
}

void Network::run(Grid<const Pixel> pixels, Grid<Pixel> out, int threads) const {
    const auto forward_on_target = vectorised_with_dots([]<class Isa>(Isa) { return &forward<Isa>; });
    forward_on_target(layers_, pixels, out, threads);
}

} // namespace sketchdet
