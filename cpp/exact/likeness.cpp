#include "exact/likeness.h"

#include "appearance/appearance.h"
#include "base/simd.h"
#include "exact/profile.h"
#include "exact/regression.h"

namespace sketchdet::exact {
namespace {

using Samples = std::array<float, sample_count>;

Box frame_of(const Photo& photo) {
    return {0, 0, static_cast<float>(photo.pixels.width), static_cast<float>(photo.pixels.height)};
}

// The greatest mean of three by three values in a picture. Squares wrap from one row into the next.
float worst_square(const float* values, int count, int width, float* __restrict scratch) {
    const int rows_end = count - 2 * width, end = rows_end - point_block;
    for (int i = 0; i < rows_end; ++i) scratch[i] = values[i] + values[i + width] + values[i + 2 * width];
    std::array<float, point_block> worst{};
    for (int i = 0; i < end; i += point_block)
        for (int k = i; k < i + point_block; ++k)
            worst[k - i] = std::max(worst[k - i], scratch[k] + scratch[k + 1] + scratch[k + 2]);
    return std::ranges::max(worst) / 9;
}

struct Colours {
    Samples brightness, red_green, yellow_blue;

    Colours(const float* first, const float* second, const float* third, float dark_level) {
        for (int i = 0; i < sample_count; ++i) {
            brightness[i] = (first[i] + second[i] + third[i]) * (1.F / 3) + dark_level;
            red_green[i] = (first[i] - second[i]) * 0.7071F / brightness[i];
            yellow_blue[i] = (first[i] + second[i] - 2 * third[i]) * 0.4082F / brightness[i];
        }
    }
    [[nodiscard]] Point chroma(int i) const { return {red_green[i], yellow_blue[i]}; }
};

ColourMatch compare(const Colours& taught, const Colours& seen, const Samples& weights,
                    const Samples& covered, bool with_chroma, const ColourOptions& options) {
    Samples mismatch, alike, colourful;
    const float hue_weight = square(options.hue_weight), counted = with_chroma ? 1 : 0,
                grey = options.grey_chroma, per_mismatch = 1 / options.alike_mismatch;
    for (int i = 0; i < sample_count; ++i) {
        const float strength = norm(taught.chroma(i));
        const float other = norm(seen.chroma(i)), paler = square(strength - other);
        const float turned = std::max(norm2(taught.chroma(i) - seen.chroma(i)) - paler, 0.F);
        mismatch[i] =
            counted * std::min(std::sqrt(paler + hue_weight * turned) / (strength + other + grey), 1.F);
        const float relit =
            std::abs(taught.brightness[i] - seen.brightness[i]) / (taught.brightness[i] + seen.brightness[i]);
        alike[i] = std::max(1 - std::sqrt(square(mismatch[i]) + square(relit)) * per_mismatch, 0.F);
        colourful[i] = counted * strength / (strength + grey);
    }
    const float total = total_of(weights.data(), sample_count) + 1e-6F;
    const auto mean = [&](const Samples& values) {
        return inner_product(values.data(), weights.data(), sample_count) / total;
    };
    const float unchanged = sum_of(sample_count, [&](int i) { return covered[i] * square(alike[i]); });
    return {mean(mismatch), mean(alike), mean(colourful), unchanged / sample_count};
}

} // namespace

ColourMatch compare_colours(const Photo& photo, const Model& model, const Pose& pose, ChannelOrder order,
                            const Cover& cover, const ColourOptions& options) {
    if (!model.has_tones && model.kind != Kind::solid) return {};
    return vectorised([&](auto) -> ColourMatch {
        const Places& places = model.swatches.places;
        Samples xs, ys, weights;
        for (int i = 0; i < sample_count; ++i) {
            const Point at = pose({places.x[i], places.y[i]});
            xs[i] = at.x;
            ys[i] = at.y;
        }
        std::array<Samples, 3> read;
        for (int i = 0; i < sample_count; ++i) {
            const Byte* pixel = photo.at({xs[i], ys[i]});
            for (int c = 0; c < 3; ++c) read[c][i] = pixel[c * photo.pixels.channel_stride];
        }
        mark_inside(places, sample_count, pose, frame_of(photo), weights.data());
        Samples covered = weights, uncovered = weights;
        cover.with_rim(-model.diagonal).hide(places, sample_count, uncovered.data());
        for (int i = 0; i < sample_count; ++i) covered[i] -= uncovered[i];
        cover.hide(places, sample_count, weights.data());
        const auto colours = [&](const auto& channels, int first) {
            return Colours(channels[first].data(), channels[1].data(), channels[2 - first].data(),
                           options.dark_level);
        };
        const Colours seen = colours(read, 0);
        if (model.kind == Kind::solid) {
            const float total = total_of(weights.data(), sample_count) + 1e-6F;
            for (Samples& channel : read)
                channel.fill(inner_product(channel.data(), weights.data(), sample_count) / total);
            const ColourMatch with_mean = compare(colours(read, 0), seen, weights, covered, true, options);
            return {0, with_mean.alike, 0, with_mean.unchanged};
        }
        const bool with_chroma = model.has_colours && photo.has_colour();
        const auto in_order = [&](int first) {
            return compare(colours(model.swatches.channels, first), seen, weights, covered, with_chroma,
                           options);
        };
        const ColourMatch likelier = in_order(order == ChannelOrder::swapped ? 2 : 0);
        if (order != ChannelOrder::unknown || !with_chroma) return likelier;
        const ColourMatch swapped = in_order(2);
        return swapped.mismatch < likelier.mismatch ? swapped : likelier;
    });
}

float correlate_probes(const Photo& photo, const Model& model, const Pose& pose, const Cover& cover) {
    Samples tones, weights;
    weights.fill(1);
    read_tones_like(photo.pyramid(model), model.probes.places, model.probes.pixel, pose, model.polar,
                    model.probes.tones.data(), tones.data());
    const float correlation = vectorised([&](auto) {
        cover.hide(model.probes.places, sample_count, weights.data());
        return regress(model.probes.tones.data(), tones.data(), weights.data(), sample_count).correlation;
    });
    return model.polar ? std::max(correlation, 0.F) : std::abs(correlation);
}

void SeenPatch::read(const Photo& photo, const Model& model, const Pose& pose) {
    const Patch& patch = model.patch;
    for (auto* values : {&tones, &in_frame, &shown, &weights}) values->resize(patch.places.size());
    cells_in_frame.resize(patch.cell_places.size());
    read_tones_like(photo.pyramid(model), patch.places, patch.pixel, pose, model.polar, patch.tones.data(),
                    tones.data());
    appearance::describe({tones.data(), patch.height, patch.width}, cells);
    vectorised([&](auto) {
        mark_inside(patch.places, patch.places.size(), pose, frame_of(photo), in_frame.data());
        mark_inside(patch.cell_places, patch.cell_places.size(), pose, frame_of(photo),
                    cells_in_frame.data());
    });
}

PatchMatch SeenPatch::compare(const Model& model, const Cover& cover, float tolerance) {
    const Patch& patch = model.patch;
    const int count = patch.places.size(), cell_count = patch.cell_places.size();
    const Cover with_rim = cover.with_rim(model.diagonal);
    PatchMatch match = vectorised([&](auto) -> PatchMatch {
        const float *taught = patch.tones.data(), *seen = tones.data(), *framed = in_frame.data();
        const float *body = patch.body_weights.data(), *wider = patch.tone_weights.data();
        float *visible = shown.data(), *weight = weights.data();
        std::copy_n(framed, count, visible);
        with_rim.hide(patch.places, count, visible);
        for (int i = 0; i < count; ++i) weight[i] = visible[i] * wider[i];
        const float correlation = regress(taught, seen, weight, count).correlation;
        for (int i = 0; i < count; ++i) weight[i] = visible[i] * body[i];
        const Regression line = regress(taught, seen, weight, count);
        std::copy_n(framed, count, weight);
        cover.hide(patch.places, count, weight);
        for (int i = 0; i < count; ++i) weight[i] = (framed[i] - weight[i]) * body[i];
        const auto error = [&](int i) { return square(line.gain * taught[i] + line.offset - seen[i]); };
        const float unchanged =
            sum_of(count, [&](int i) { return weight[i] * std::max(1 - error(i) / square(tolerance), 0.F); });
        const float on_object = inner_product(framed, body, count) + 1e-6F;
        const float changed = (total_of(weight, count) - unchanged) / on_object;
        for (int i = 0; i < count; ++i) weight[i] = visible[i] * body[i] * error(i);
        return {model.polar ? correlation : std::abs(correlation),
                0,
                line.error,
                std::sqrt(worst_square(weight, count, patch.width, visible)),
                unchanged / on_object,
                changed};
    });
    std::ranges::transform(cells_in_frame, patch.cell_weights, weights.begin(), std::multiplies());
    cover.hide(patch.cell_places, cell_count, weights.data());
    match.similarity =
        appearance::similarity(patch.cells, cells, std::span(weights).first(cell_count), model.polar);
    return match;
}

} // namespace sketchdet::exact
