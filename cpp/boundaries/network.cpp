#include "boundaries/network.h"

#include <stdexcept>

#include "base/parallel.h"
#include "boundaries/byte_dot.h"

namespace sketchdet {
namespace {

constexpr int block = 16;       // Outputs that are computed together.
constexpr int widest_step = 10; // The most pixels that are computed together.
constexpr int coarsest = 16;    // Sizes are padded to a multiple of this.
constexpr int band_rows = 4, load_parts = 4;
constexpr int ceiling = 127;

int round_up(int value, int step) { return (value + step - 1) / step * step; }

// Channels-last bytes with a border of one pixel, and slack for a step that runs over a row's end.
struct Activation {
    Byte* data;
    int height, width, channels;

    [[nodiscard]] Index stride() const { return static_cast<Index>(width + 2) * channels; }
    [[nodiscard]] Index bytes() const { return (height + 2) * stride() + Index{2} * widest_step * channels; }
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

// One block of outputs along a row. `PixelBytes` is the input's distance between two output pixels.
template <class Isa, int PixelBytes>
void convolve_block(const Network::Layer& layer, int first, const Byte* in, Index in_stride, int width,
                    Byte* out) {
    constexpr int vectors = block / Isa::lanes, step = widest_step / vectors;
    using Floats = Vector<float, Isa::lanes>;
    const int side = layer.side, words = side * layer.inputs / 4, outputs = layer.outputs;
    const std::int8_t* all_weights = layer.weights.data() + static_cast<Index>(first) * side * words * 4;
    const float *gains = &layer.gain[first], *offsets = &layer.offset[first];
    for (Index x = 0; x < width; x += step) {
        Sums<Isa> sums[step][vectors] = {};
        const std::int8_t* weights = all_weights;
        for (int row = 0; row < side; ++row) {
            const Byte* source = in + row * in_stride + x * PixelBytes;
            for (int word = 0; word < words; ++word, source += 4, weights += Index{4} * block) {
#pragma GCC unroll 10
                for (Index p = 0; p < step; ++p) {
                    std::int32_t inputs = 0;
                    std::memcpy(&inputs, source + p * PixelBytes, 4);
#pragma GCC unroll 4
                    for (Index v = 0; v < vectors; ++v) {
                        Sums<Isa> weight;
                        std::memcpy(&weight, weights + v * 4 * Isa::lanes, sizeof weight);
                        add_dots(Isa{}, sums[p][v], inputs, weight);
                    }
                }
            }
        }
#pragma GCC unroll 4
        for (Index v = 0; v < vectors; ++v) {
            Floats gain, offset;
            std::memcpy(&gain, gains + v * Isa::lanes, sizeof gain);
            std::memcpy(&offset, offsets + v * Isa::lanes, sizeof offset);
#pragma GCC unroll 10
            for (Index p = 0; p < step; ++p) {
                const auto value = __builtin_convertvector(
                    __builtin_convertvector(sums[p][v], Floats) * gain + offset, Sums<Isa>);
                const Sums<Isa> clipped = value < ceiling ? value : ceiling;
                narrow(Isa{}, clipped, out + (x + p) * outputs + first + v * Isa::lanes);
            }
        }
    }
}

// Writes `width` pixels and up to a step more.
template <class Isa>
void convolve_row(const Network::Layer& layer, const Activation& in, int y, int width, Byte* out) {
    const int reach = layer.side > 1 ? 1 : 0;
    const Byte* source = in.at(y * layer.stride - reach, -reach);
    for (int first = 0; first < layer.outputs; first += block) {
        switch (layer.stride * layer.inputs) {
        case 8: convolve_block<Isa, 8>(layer, first, source, in.stride(), width, out); break;
        case 16: convolve_block<Isa, 16>(layer, first, source, in.stride(), width, out); break;
        case 32: convolve_block<Isa, 32>(layer, first, source, in.stride(), width, out); break;
        default: convolve_block<Isa, 64>(layer, first, source, in.stride(), width, out);
        }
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

Network::Layer pack(const Convolution& c, int shrink) {
    Network::Layer layer{round_up(c.inputs, 4),
                         round_up(c.outputs, block),
                         c.side,
                         c.stride,
                         c.skip,
                         shrink,
                         {},
                         {c.gain.begin(), c.gain.end()},
                         {c.offset.begin(), c.offset.end()}};
    layer.gain.resize(layer.outputs);
    layer.offset.resize(layer.outputs);
    const Index taps = static_cast<Index>(c.side) * c.side, words = layer.inputs / 4;
    layer.weights.resize(layer.outputs * taps * layer.inputs);
    for (Index out = 0; out < c.outputs; ++out)
        for (Index tap = 0; tap < taps; ++tap)
            for (Index in = 0; in < c.inputs; ++in)
                layer.weights[(((out / block * taps + tap) * words + in / 4) * block + out % block) * 4 +
                              in % 4] = c.weights[(out * taps + tap) * c.inputs + in];
    return layer;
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
        layers_.push_back(pack(c, shrink));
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
            vectorised([&]<class Isa>(Isa) {
                std::vector<Byte> row(static_cast<std::size_t>(columns + widest_step) * layer.outputs);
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
