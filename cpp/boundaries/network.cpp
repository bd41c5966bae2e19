#include "boundaries/network.h"

#include <stdexcept>

#include "base/parallel.h"
#include "boundaries/byte_dot.h"

namespace sketchdet {
namespace {

constexpr int block = 16;      // Outputs are padded to a multiple of this.
constexpr int run_pixels = 10; // Pixels that are computed together.
constexpr int coarsest = 16;   // Sizes are padded to a multiple of this.
constexpr int band_rows = 4, load_parts = 4;
constexpr int ceiling = 127;

int round_up(int value, int step) { return (value + step - 1) / step * step; }

// Channels-last bytes with a border of one pixel, and slack for a run that runs over a row's end.
struct Activation {
    Byte* data;
    int height, width, channels;

    [[nodiscard]] Index stride() const { return static_cast<Index>(width + 2) * channels; }
    [[nodiscard]] Index bytes() const { return (height + 2) * stride() + Index{2} * run_pixels * channels; }
    [[nodiscard]] Byte* at(int y, int x) const {
        return data + (y + 1) * stride() + static_cast<Index>(x + 1) * channels;
    }

    void clear_border() const {
        std::memset(data, 0, stride());
        std::memset(at(height, -1), 0, stride());
        for (int y = -1; y < height; ++y) std::memset(at(y, width), 0, std::size_t{2} * channels);
    }
};

// Copies the picture in, repeating its outermost pixels through the padding and the border.
void load_row(Grid<const Pixel> pixels, const Activation& input, int y) {
    const Pixel* row = pixels[std::clamp(y, 0, pixels.height - 1)];
    std::memcpy(input.at(y, -1), row, sizeof(Pixel));
    std::memcpy(input.at(y, 0), row, sizeof(Pixel) * pixels.width);
    for (int x = pixels.width; x <= input.width; ++x)
        std::memcpy(input.at(y, x), row + pixels.width - 1, sizeof(Pixel));
}

// One vector of outputs along a row. `PixelBytes` is the input's distance between two output pixels.
template <class Isa, int PixelBytes>
void convolve(const Filters& filters, const Byte* in, Index in_stride, int width, Index outputs, Byte* out) {
    using Floats = Vector<float, Isa::lanes>;
    for (Index x = 0; x < width; x += run_pixels) {
        Sums<Isa> sums[run_pixels];
#pragma GCC unroll 10
        for (Sums<Isa>& sum : sums) load(sum, filters.start.data());
        for (const Filters::Step& step : filters.steps) {
            Chunk<Isa> chunk;
            load(chunk, step);
            const Byte* source = in + step.row * in_stride + step.first_input + x * PixelBytes;
            add_dots(sums, source, PixelBytes, chunk);
        }
        Floats gain, offset;
        load(gain, filters.gain.data());
        load(offset, filters.offset.data());
#pragma GCC unroll 10
        for (Index p = 0; p < run_pixels; ++p) {
            const auto value =
                __builtin_convertvector(__builtin_convertvector(sums[p], Floats) * gain + offset, Sums<Isa>);
            const Sums<Isa> clipped = value < ceiling ? value : ceiling;
            narrow(Isa{}, clipped, out + (x + p) * outputs);
        }
    }
}

// Writes `width` pixels and up to a run more.
template <class Isa>
void convolve_row(const Network::Layer& layer, const Activation& in, int y, int width, Byte* out) {
    const int reach = layer.side > 1 ? 1 : 0;
    const Byte* source = in.at(y * layer.stride - reach, -reach);
    for (const Filters& filters : layer.filters) {
        switch (layer.stride * layer.inputs) {
        case 8: convolve<Isa, 8>(filters, source, in.stride(), width, layer.outputs, out); break;
        case 16: convolve<Isa, 16>(filters, source, in.stride(), width, layer.outputs, out); break;
        case 32: convolve<Isa, 32>(filters, source, in.stride(), width, layer.outputs, out); break;
        default: convolve<Isa, 64>(filters, source, in.stride(), width, layer.outputs, out);
        }
        out += Isa::lanes;
    }
}

void add_doubled(const Byte* coarse, const Activation& fine, int y) {
    using Block = Vector<Byte, block>;
    const Index channels = fine.channels, width = fine.width;
    Byte* row = fine.at(y, 0);
    for (Index c = 0; c < channels; c += block)
        for (Index x = 0; x < width; ++x) {
            Block sum, term;
            std::memcpy(&sum, row + x * channels + c, block);
            std::memcpy(&term, coarse + x / 2 * channels + c, block);
            sum += term;
            sum = sum < ceiling ? sum : ceiling;
            std::memcpy(row + x * channels + c, &sum, block);
        }
}

} // namespace

Network::Network(std::span<const Convolution> convolutions) {
    int channels = 4, shrink = 1;
    for (const Convolution& c : convolutions) {
        shrink *= std::clamp(c.stride, 1, 2);
        const int step = c.stride * channels;
        bool fits = round_up(c.inputs, 4) == channels && shrink <= coarsest &&
                    (c.stride == 1 || c.stride == 2) &&
                    (c.side == 1 || c.side == 3 || c.side == 2 + c.stride) &&
                    (step == 8 || step == 16 || step == 32 || step == 64);
        channels = round_up(c.outputs, block);
        if (c.skip >= 0)
            fits = fits && c.skip < std::ssize(layers_) - 1 && layers_[c.skip].skip < 0 &&
                   2 * layers_[c.skip].shrink == shrink && layers_[c.skip].outputs == channels;
        if (!fits) throw std::invalid_argument("the network's layers do not fit together");
        layers_.push_back({round_up(c.inputs, 4), channels, c.side, c.stride, c.skip, shrink,
                           pack(c, layers_.empty() ? 255 : ceiling)});
        if (c.skip >= 0) shrink /= 2;
    }
    if (shrink != 2 || layers_.back().skip >= 0)
        throw std::invalid_argument("the network's output is not half of its input");
}

void Network::run(Grid<const Pixel> pixels, Grid<Pixel> out, int threads) const {
    const int height = round_up(pixels.height, coarsest), width = round_up(pixels.width, coarsest);
    // maps[k] is layer k's input. Fresh pages cost more than a layer does, so the memory is kept.
    thread_local std::vector<std::vector<Byte>> memory;
    memory.resize(layers_.size());
    std::vector<Activation> maps;
    for (std::size_t k = 0; k < layers_.size(); ++k) {
        const Layer* source = k > 0 ? &layers_[k - 1] : nullptr;
        if (source != nullptr && source->skip >= 0) {
            maps.push_back(maps[source->skip + 1]);
            continue;
        }
        const int shrink = source != nullptr ? source->shrink : 1;
        Activation map{nullptr, height / shrink, width / shrink, layers_[k].inputs};
        if (std::ssize(memory[k]) < map.bytes()) memory[k] = std::vector<Byte>(map.bytes());
        map.data = memory[k].data();
        map.clear_border();
        maps.push_back(map);
    }
    parallel_for(load_parts, threads, [&](int part) {
        for (int y = part * (height + 2) / load_parts; y < (part + 1) * (height + 2) / load_parts; ++y)
            load_row(pixels, maps[0], y - 1);
    });

    for (std::size_t k = 0; k < layers_.size(); ++k) {
        const Layer& layer = layers_[k];
        const bool last = k + 1 == layers_.size();
        const int rows = last ? out.height : height / layer.shrink, columns = width / layer.shrink;
        parallel_for((rows + band_rows - 1) / band_rows, threads, [&](int band) {
            vectorised_with_dots([&]<class Isa>(Isa) {
                std::vector<Byte> row(static_cast<std::size_t>(columns + run_pixels) * layer.outputs);
                for (int y = band * band_rows; y < std::min(rows, (band + 1) * band_rows); ++y) {
                    convolve_row<Isa>(layer, maps[k], y, columns, row.data());
                    if (last) {
                        const Byte* source = row.data();
                        const Index step = layer.outputs;
                        for (Pixel& pixel : std::span(out[y], out.width)) {
                            std::memcpy(&pixel, source, sizeof pixel);
                            source += step;
                        }
                    } else if (layer.skip >= 0) {
                        for (const int half : {0, 1}) add_doubled(row.data(), maps[k + 1], 2 * y + half);
                    } else {
                        std::memcpy(maps[k + 1].at(y, 0), row.data(),
                                    static_cast<std::size_t>(columns) * layer.outputs);
                    }
                }
            });
        });
    }
}

} // namespace sketchdet
