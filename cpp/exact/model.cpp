#include "exact/model.h"

#include "appearance/appearance.h"
#include "exact/photo.h"

namespace sketchdet::exact {
namespace {

constexpr float beside_px = 5; // Far enough that the edge itself is out of a profile's reach.

EdgePoints moved_off_edges(const EdgeModel& edges) {
    const EdgePoints& points = edges.points;
    EdgePoints beside;
    for (int i = 0; i < std::min(beside_count, points.size()); ++i) {
        const float aside = (i % 2 == 0 ? beside_px : -beside_px) * points.step[i] * edges.pixel;
        beside.x.push_back(points.x[i] + aside * points.normal_x[i]);
        beside.y.push_back(points.y[i] + aside * points.normal_y[i]);
    }
    for (const auto member :
         {&EdgePoints::normal_x, &EdgePoints::normal_y, &EdgePoints::step, &EdgePoints::polar})
        (beside.*member).assign((points.*member).begin(), (points.*member).begin() + beside.size());
    return beside;
}

} // namespace

void complete(Model& model) {
    for (EdgeModel& edges : model.resolutions) edges.beside = moved_off_edges(edges);
    Patch& patch = model.patch;
    const Pose pose{model.to_picture, {}, 0};
    const bool is_grey = model.polar || !model.colour_gradients; // As a photo will be read.
    patch.tones.resize(patch.places.size());
    read_tones_like(model.picture, patch.places, patch.pixel, pose, is_grey, nullptr, patch.tones.data());
    appearance::describe({patch.tones.data(), patch.height, patch.width}, patch.cells);
    model.probes.tones.resize(sample_count);
    read_tones_like(model.picture, model.probes.places, model.probes.pixel, pose, is_grey, nullptr,
                    model.probes.tones.data());
}

} // namespace sketchdet::exact
