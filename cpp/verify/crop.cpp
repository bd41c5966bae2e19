#include "verify/crop.h"

#include "base/simd.h"
#include "base/sum.h"

namespace sketchdet {
namespace {

constexpr int cells = crop_side * crop_side;
constexpr int samples = 2 * crop_side; // Along a side. A cell is read at 2x2 samples.
// These define what the figure network reads. backends/constants.py explains each.
constexpr float full = 127;
constexpr float colour_gain = 32;
constexpr float least_contrast = 8;
constexpr float chroma_weight = 1.3F;
constexpr float ink_per_length = 24;
constexpr int brightnesses = 16;
constexpr float unseen_share = 0.002F;
constexpr float off_frame_weight = 0.125F;
constexpr int chromas = ChromaSteps::bins; // A histogram has so many bins for each brightness.

template <class T> using PerCell = std::array<T, cells>;
using Histogram = std::array<float, std::size_t{brightnesses + 2} * chromas>; // With a spare row at each end.

// The rectangle of the photo that a crop covers, in working pixels.
struct Rectangle {
    Rectangle(const Box& box, float margin) {
        const Point extent{box.x1 - box.x0, box.y1 - box.y0}, reach = Point{1, 1} * (margin * norm(extent));
        corner = Point{box.x0, box.y0} - reach;
        cell = (extent + reach * 2) * (1.F / crop_side);
    }

    Point corner, cell;

    [[nodiscard]] Point sample(int x, int y) const {
        return {corner.x + cell.x * (static_cast<float>(x) * 0.5F + 0.25F),
                corner.y + cell.y * (static_cast<float>(y) * 0.5F + 0.25F)};
    }
    // The position in cells, clamped to the crop. A NaN gives 0, because 0 is the first argument of std::max.
    [[nodiscard]] Point in_cells(Point working_px) const {
        const auto inside = [](float value) { return std::min(std::max(0.F, value), float{crop_side}); };
        return {inside((working_px.x - corner.x) / cell.x), inside((working_px.y - corner.y) / cell.y)};
    }
};

struct Colours {
    PerCell<int> brightness, red_blue, green;
};

Colours read_colours(const Rectangle& rectangle, const Picture& picture) {
    const auto pixel = [&](float working_px, int count) {
        return static_cast<int>(
            std::min(std::max(0.F, working_px / picture.pixel_px), static_cast<float>(count - 1)));
    };
    std::array<int, samples> columns{};
    for (int x = 0; x < samples; ++x) columns[x] = pixel(rectangle.sample(x, 0).x, picture.pixels.width);
    Colours colours;
    for (int y = 0; y < crop_side; ++y) {
        std::array<std::array<Pixel, samples>, 2> rows;
        for (int k = 0; k < 2; ++k) {
            const Pixel* row = picture.pixels[pixel(rectangle.sample(0, 2 * y + k).y, picture.pixels.height)];
            for (int x = 0; x < samples; ++x) rows[k][x] = row[columns[x]];
        }
        for (Index x = 0; x < crop_side; ++x) {
            const auto sum = [&](int c) {
                return rows[0][2 * x][c] + rows[0][2 * x + 1][c] + rows[1][2 * x][c] + rows[1][2 * x + 1][c];
            };
            const int first = sum(0), second = sum(1), third = sum(2);
            const Index i = Index{y} * crop_side + x;
            colours.brightness[i] = (first + 2 * second + third) >> 4;
            colours.red_blue[i] = (first - third) >> 3;
            colours.green[i] = (2 * second - first - third) >> 3;
        }
    }
    return colours;
}

struct Boundaries {
    PerCell<float> strength{}, upright{}, slanted{};
};

// Strengths are squared, since a cell of a large object spans many faint boundaries.
Boundaries read_boundaries(const Rectangle& rectangle, const EdgeGrid& grid) {
    Boundaries mean;
    for (int y = 0; y < samples; ++y) {
        std::array<int, samples> index{};
        std::array<EdgeGrid::Cell, samples> row{};
        for (int x = 0; x < samples; ++x) index[x] = grid.index(rectangle.sample(x, y));
        for (int x = 0; x < samples; ++x) row[x] = grid[index[x]];
        const auto add = [&](PerCell<float>& sums, const auto& factor) {
            std::array<float, samples> terms{};
            for (int x = 0; x < samples; ++x) terms[x] = square(EdgeGrid::strength(row[x])) * factor(row[x]);
            for (Index x = 0; x < crop_side; ++x)
                sums[Index{y / 2} * crop_side + x] += (terms[2 * x] + terms[2 * x + 1]) / 4;
        };
        // A triangle wave stands in for the cosine.
        const auto along = [](int angle) {
            return [=](EdgeGrid::Cell cell) {
                return 1 - std::abs(EdgeGrid::misalignment(cell, angle)) * (4 / pi);
            };
        };
        add(mean.strength, [](EdgeGrid::Cell) { return 1.F; });
        add(mean.upright, along(0));
        add(mean.slanted, along(EdgeGrid::angles / 4));
    }
    return mean;
}

// The share of each cell that the fit encloses. It is the winding number of the border, which changes
// wherever a row of samples crosses it.
PerCell<float> enclosed(const Rectangle& rectangle, const Outline& outline, const FittedOutline& fit) {
    const auto place = [&](const Probe& probe) {
        return rectangle.in_cells(fit.traced[probe.anchor] + fit.pose.linear(probe.offset));
    };
    std::array<std::array<float, crop_side + 2>, crop_side> changes{};
    Point from = place(outline.border.back());
    for (const Probe& probe : outline.border) {
        const Point to = place(probe);
        const auto row_after = [](float y) { return static_cast<int>(2 * y + 0.5F); };
        const float sign = to.y > from.y ? 0.5F : -0.5F;
        for (int row = row_after(std::min(from.y, to.y)); row < row_after(std::max(from.y, to.y)); ++row) {
            const float along = (static_cast<float>(row) * 0.5F + 0.25F - from.y) / (to.y - from.y);
            const float x = from.x + (to.x - from.x) * std::clamp(along, 0.F, 1.F);
            const int column = static_cast<int>(x);
            const float beyond = x - static_cast<float>(column);
            changes[row / 2][column] += sign * (1 - beyond);
            changes[row / 2][column + 1] += sign * beyond;
        }
        from = to;
    }
    PerCell<float> shares;
    for (int y = 0; y < crop_side; ++y) {
        float winding = 0;
        for (int x = 0; x < crop_side; ++x)
            shares[y * crop_side + x] = std::min(std::abs(winding += changes[y][x]), 1.F);
    }
    return shares;
}

// Draws points into the cells. Each is shared among the four cells whose centres surround it.
PerCell<float> inked(const Rectangle& rectangle, std::span<const Point> points) {
    PerCell<float> ink{};
    for (const Point point : points) {
        const auto between = [](float at) { return std::clamp(at - 0.5F, 0.F, crop_side - 1.001F); };
        const Point at = rectangle.in_cells(point);
        const int x = static_cast<int>(between(at.x)), y = static_cast<int>(between(at.y));
        const float right = between(at.x) - static_cast<float>(x),
                    down = between(at.y) - static_cast<float>(y);
        for (int k = 0; k < 4; ++k)
            ink[(y + k / 2) * crop_side + x + k % 2] +=
                (k % 2 == 1 ? right : 1 - right) * (k / 2 == 1 ? down : 1 - down);
    }
    return ink;
}

// The weighted histogram of the bins, smoothed over brightness, and with a sum of 1.
Histogram shares_of(const PerCell<int>& bins, const PerCell<float>& weights) {
    Histogram counts{}, shares{};
    for (int i = 0; i < cells; ++i) counts[bins[i]] += weights[i];
    // Repeat the darkest and the brightest row into the spare ones, so that smoothing loses no weight.
    std::copy_n(counts.begin() + chromas, chromas, counts.begin());
    std::copy_n(counts.end() - Index{2} * chromas, chromas, counts.end() - chromas);
    const float per_count = 1 / (4 * sum_of(cells, [&](int i) { return weights[i]; }) + 1e-3F);
    for (int b = chromas; b < (brightnesses + 1) * chromas; ++b)
        shares[b] = (counts[b - chromas] + 2 * counts[b] + counts[b + chromas]) * per_count;
    return shares;
}

PerCell<float> likeness(const Colours& colours, const PerCell<float>& figure, const PerCell<float>& off_frame,
                        const CropOptions& options) {
    const ChromaSteps chroma = options.chroma;
    PerCell<int> bins;
    PerCell<float> inside, outside, result;
    for (int i = 0; i < cells; ++i) {
        bins[i] =
            ((colours.brightness[i] >> 4) + 1) * chromas + chroma.bin(colours.red_blue[i], colours.green[i]);
        const float weight = off_frame[i] > 0 ? off_frame_weight : 1;
        inside[i] = weight * figure[i];
        outside[i] = weight - inside[i];
    }
    Histogram balance = shares_of(bins, inside);
    const Histogram ground = shares_of(bins, outside);
    for (std::size_t b = 0; b < balance.size(); ++b)
        balance[b] = (balance[b] - ground[b]) / (balance[b] + ground[b] + 2 * unseen_share);
    for (int i = 0; i < cells; ++i) result[i] = balance[bins[i]];
    return result;
}

void store(const PerCell<float>& values, float gain, int channel, Crop& out) {
    PerCell<int> bytes;
    for (int i = 0; i < cells; ++i)
        bytes[i] = static_cast<int>(std::min(std::max(-full, values[i] * gain), full) + (full + 0.5F)) - 127;
    for (int i = 0; i < cells; ++i) out[i][channel] = static_cast<std::int8_t>(bytes[i]);
}

void store_colours(const Colours& colours, const PerCell<float>& figure, int first, Crop& out) {
    const float area = sum_of(cells, [&](int i) { return figure[i]; }) + 1e-3F;
    const auto centred = [&](const PerCell<int>& levels, float weight) {
        const float mean =
            sum_of(cells, [&](int i) { return static_cast<float>(levels[i]) * figure[i]; }) / area;
        PerCell<float> values;
        for (int i = 0; i < cells; ++i) values[i] = (static_cast<float>(levels[i]) - mean) * weight;
        return values;
    };
    const PerCell<float> brightness = centred(colours.brightness, 1),
                         red_blue = centred(colours.red_blue, chroma_weight),
                         green = centred(colours.green, chroma_weight);
    const float squares =
        sum_of(cells, [&](int i) { return square(brightness[i]) + square(red_blue[i]) + square(green[i]); });
    const float gain = colour_gain / (std::sqrt(squares / cells) + least_contrast);
    store(brightness, gain, first + crop_brightness, out);
    store(red_blue, gain, first + crop_red_blue, out);
    store(green, gain, first + crop_green, out);
}

std::vector<Point> drawn_points(const Outline& outline, const FittedOutline& fit) {
    std::vector<Point> points(outline.points.size());
    std::ranges::transform(outline.points, points.begin(), fit.pose);
    const Box posed = bounds(points), box = fit.box;
    const Point stretch{(box.x1 - box.x0) / (posed.x1 - posed.x0 + 1e-3F),
                        (box.y1 - box.y0) / (posed.y1 - posed.y0 + 1e-3F)};
    for (Point& point : points)
        point = {box.x0 + (point.x - posed.x0) * stretch.x, box.y0 + (point.y - posed.y0) * stretch.y};
    return points;
}

} // namespace

Crop crop(const Outline& outline, const FittedOutline& fit, const EdgeGrid& grid, const Picture& picture,
          const CropOptions& options) {
    Crop out;
    for (const int first : {0, int{crop_wide}})
        vectorised([&](auto) {
            const Rectangle rectangle(fit.box, first == 0 ? options.margin : options.wide_margin);
            const Box frame = grid.level->frame();
            PerCell<float> off_frame;
            for (int y = 0; y < crop_side; ++y)
                for (int x = 0; x < crop_side; ++x)
                    off_frame[y * crop_side + x] = frame.contains(rectangle.sample(2 * x, 2 * y)) ? 0 : 1;
            const Colours colours = read_colours(rectangle, picture);
            const Boundaries boundaries = read_boundaries(rectangle, grid);
            const PerCell<float> figure = enclosed(rectangle, outline, fit);
            store_colours(colours, figure, first, out);
            store(boundaries.strength, full, first + crop_boundary, out);
            store(likeness(colours, figure, off_frame, options), full, first + crop_likeness, out);
            if (first != 0) return;
            store(boundaries.upright, full, crop_upright, out);
            store(boundaries.slanted, full, crop_slanted, out);
            store(figure, full, crop_figure, out);
            store(inked(rectangle, fit.traced), outline.spacing * ink_per_length * full, crop_outline, out);
            store(inked(rectangle, drawn_points(outline, fit)), outline.spacing * ink_per_length * full,
                  crop_drawn, out);
            store(off_frame, full, crop_off_frame, out);
        });
    return out;
}

} // namespace sketchdet
