#include "appearance/picture.h"

#include <cstring>
#include <vector>

#include "appearance/pooling.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace sketchdet::appearance {
namespace {

constexpr int band_cells = 16; // The rows of cells in one task.

// For each cell along a side, one over the part of its tent that lies in the picture.
std::vector<float> inverse_coverage(int pixels) {
    std::vector<float> inverses(cells_across(pixels));
    for (int cell = 0; cell < std::ssize(inverses); ++cell) {
        float inside = 0;
        for (int tap = 0; tap < std::ssize(tent); ++tap)
            if (const int at = top_of_strip(cell) + tap; at >= 0 && at < pixels) inside += tent[tap];
        inverses[cell] = 1 / inside;
    }
    return inverses;
}

void colours_of_row(const Pixel* pixels, Index width, float* __restrict lightness, float* __restrict magenta,
                    float* __restrict red_over_blue) {
    const Byte* bytes = bytes_of(pixels);
    for (Index x = 0; x < width; ++x) {
        std::int32_t word = 0;
        std::memcpy(&word, bytes + 4 * x, sizeof word);
        const std::int32_t red = word & 255, green = word >> 8 & 255, blue = word >> 16 & 255;
        lightness[x] = static_cast<float>(red + 2 * green + blue) * 0.25F;
        magenta[x] = static_cast<float>(red + blue - 2 * green) * 0.5F;
        red_over_blue[x] = static_cast<float>(red - blue);
    }
}

// The sums of the rows of cells from `first` to before `end`.
void pool_band(Grid<const Pixel> picture, int first, int end, float* cells) {
    const int width = picture.width, height = picture.height;
    const Index columns = cells_across(width), plane = cells_across(height) * columns;
    const int top = top_of_strip(first) - 1,
              bottom = top_of_strip(end + 1) + 1; // A gradient needs a row more.
    const Index length = row_length(width), strip_size = cell_px * length;
    thread_local std::vector<float> memory;
    memory.resize((bottom - top) * length + 2 * strip_size + gradient_scratch(width));
    float *chroma = memory.data(), *scratch = chroma + 2 * strip_size,
          *tones = scratch + gradient_scratch(width);
    const auto row_of = [&](int y) { return tones + (y - top) * length; };
    const auto read_row = [&](int y, float* magenta) {
        const Index filled = y >= 0 && y < height ? width : 0;
        if (filled > 0) colours_of_row(picture[y], width, row_of(y), magenta, magenta + strip_size);
        for (float* row : {row_of(y), magenta, magenta + strip_size})
            std::fill(row + filled, row + length, 0.F);
    };
    read_row(top, chroma);
    read_row(bottom - 1, chroma);
    float* line = scratch + colour_channels * length;
    std::fill_n(scratch, colour_channels * length + line_length(width), 0.F);
    for (int strip = first; strip <= end; ++strip) {
        for (int row = 0; row < cell_px; ++row) read_row(top_of_strip(strip) + row, chroma + row * length);
        const std::array<const float*, colour_channels> strips{row_of(top_of_strip(strip)), chroma,
                                                               chroma + strip_size};
        for (int k = 0; k < colour_channels; ++k)
            pool_strip([values = strips[k]](Block& block, Index i) { load(block, values + i); }, width,
                       scratch + k * length, line,
                       strip > first ? cells + k * plane + (strip - 1) * columns : nullptr);
    }
    pool_gradients(row_of, height, width, first, end, scratch, cells + colour_channels * plane);
}

} // namespace

void describe_picture(Grid<const Pixel> picture, float* cells, int threads) {
    const std::vector<float> down = inverse_coverage(picture.height),
                             across = inverse_coverage(picture.width);
    const int rows = cells_across(picture.height);
    const Index columns = std::ssize(across);
    parallel_for((rows + band_cells - 1) / band_cells, threads, [&](int band) {
        vectorised([&](auto) {
            const int first = band * band_cells, end = std::min(first + band_cells, rows);
            pool_band(picture, first, end, cells);
            for (Index k = 0; k < picture_channels; ++k)
                for (int row = first; row < end; ++row) {
                    float* __restrict sums = cells + (k * rows + row) * columns;
                    const float row_share = down[row];
                    for (Index column = 0; column < columns; ++column)
                        sums[column] *= row_share * across[column];
                }
        });
    });
}

} // namespace sketchdet::appearance
