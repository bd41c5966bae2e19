#include "alike/probe.h"

#include "base/parallel.h"
#include "base/sum.h"

namespace sketchdet::alike {
namespace {

constexpr Index places_per_task = 256;

// Of a window laid out as the maps' cells are, in whole vectors.
int padded_length(int cells) { return static_cast<int>((cells * cell_floats + 7) / 8 * 8); }

} // namespace

void compare(const Maps& maps, const Probe& probe, std::span<const Affine> places, float* likenesses,
             int threads) {
    const Index length = padded_length(probe.cells()), count = probe.count();
    std::vector<float> filters(count * length);
    for (Index k = 0; k < count; ++k)
        for (Index cell = 0; cell < probe.cells(); ++cell)
            for (int channel = 0; channel < channels; ++channel)
                filters[k * length + cell * cell_floats + slot_of(channel)] =
                    probe.filters[(k * probe.cells() + cell) * channels + channel];
    const auto tasks = static_cast<int>((std::ssize(places) + places_per_task - 1) / places_per_task);
    parallel_for(tasks, threads, [&](int task) {
        std::vector<float> memory(length);
        vectorised([&, window = memory.data()](auto) {
            for (Index i = task * places_per_task;
                 i < std::min((task + 1) * places_per_task, std::ssize(places)); ++i) {
                Colours colour_sums{}, colour_squares{};
                Directions gradient_sums{}, gradient_squares{};
                maps.read(window_grid(places[i], probe.rows, probe.columns), probe.rows, probe.columns,
                          probe.whitening,
                          [&](Index row, Index column, const Colours& colours, const Directions& gradients) {
                              const Index cell = row * probe.columns + column;
                              const float weight = probe.weights[cell];
                              colour_sums += colours * weight;
                              colour_squares += colours * colours * weight;
                              gradient_sums += gradients * weight;
                              gradient_squares += gradients * gradients * weight;
                              std::memcpy(window + cell * cell_floats, &colours, sizeof colours);
                              std::memcpy(window + cell * cell_floats + 4, &gradients, sizeof gradients);
                          });
                float energy = 0;
                for (int k = 0; k < colour_channels; ++k)
                    energy += colour_squares[k] - probe.centring[k] * square(colour_sums[k]);
                for (int k = 0; k < directions; ++k)
                    energy +=
                        gradient_squares[k] - probe.centring[colour_channels + k] * square(gradient_sums[k]);
                const float factor = 1 / std::sqrt(std::max(energy, 0.F) + probe.least_energy);
                for (Index k = 0; k < count; ++k)
                    likenesses[i * count + k] =
                        factor * inner_product(window, &filters[k * length], static_cast<int>(length));
            }
        });
    });
}

void read_windows(const Maps& maps, std::span<const Affine> places, int rows, int columns, float* windows) {
    Whitening unchanged{};
    unchanged.gain.fill(1);
    vectorised([&](auto) {
        for (const Affine& place : places)
            maps.read(window_grid(place, rows, columns), rows, columns, unchanged,
                      [&](int, int, const Colours& colours, const Directions& gradients) {
                          std::memcpy(windows, &colours, colour_channels * sizeof(float));
                          std::memcpy(windows + colour_channels, &gradients, sizeof gradients);
                          windows += channels;
                      });
    });
}

} // namespace sketchdet::alike
