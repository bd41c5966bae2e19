// All that was taught of one look of a rigid object, and the poses in which a search tries it.
// Python teaches these tables: see detect/exact/model.py and pose_grid.py.
#pragma once

#include <memory>
#include <vector>

#include "exact/cover.h"
#include "exact/fit.h"
#include "exact/pyramid.h"
#include "exact/scan.h"

namespace sketchdet::exact {

// The number of probes, and of swatches.
inline constexpr int sample_count = 64;

// The object on a small grid of pixels, which is how its appearance is compared.
struct Patch {
    int height = 0, width = 0;
    float pixel = 1; // Model units per pixel.
    Places places;   // Of the pixels, row by row.
    std::vector<float> tones;
    // For the correlation: high on the object and the ground next to it.
    std::vector<float> tone_weights;
    // For the errors: high where a photo should look as it was taught.
    std::vector<float> body_weights;
    Places cell_places;
    std::vector<float> cells, cell_weights; // As `appearance::describe` gives them.
};

// A few blurred tones. They are a quick check of appearance, by which peaks are ranked before any is fitted.
struct Probes {
    float pixel = 1; // Model units per pixel of the level that they were read in.
    Places places;
    std::vector<float> tones;
};

// The colours of the object itself, without its ground.
struct Swatches {
    Places places;
    std::array<std::vector<float>, 3> channels;
};

// The turns and flips that leave the model nearly as it is. The first is the identity. Poses that differ by
// one of them are called twins.
struct Symmetry {
    std::vector<Affine> maps;
    EdgeModel keys; // The few edges that tell those poses apart, such as a keyway. There may be none.
};

enum class Kind : Byte {
    shown, // As a picture shows it.
    solid, // The outline of a body of any tone.
    lines  // Strokes of any pen.
};

struct Model {
    Kind kind = Kind::shown;
    std::vector<EdgeModel> resolutions; // Finest first.
    float diagonal = 1, radius = 1;
    std::vector<Point> hull;
    Point origin;                  // The sketch's origin, in model coordinates.
    bool colour_gradients = false; // Whether its edges are sought in colour, since grey would lose them.
    bool polar = true;             // Whether nearly all its edges have a known light side.
    bool has_tones = false;        // Whether a photo of it is light and dark where its picture is.
    bool has_colours = false;      // Whether such a photo has its colours too.
    bool has_ground = false;       // Whether its picture shows what lies around it.
    Pyramid picture;
    Affine to_picture;
    Patch patch;
    Probes probes;
    Swatches swatches;
    Symmetry symmetry;

    Model() = default;
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    [[nodiscard]] Box box(const Pose& pose) const {
        Box around;
        for (const Point corner : hull) around.include(pose(corner));
        return around;
    }
};

// Derives the rest of a model from what was taught. It reads the tones of the patch and the probes from the
// model's own picture, and makes the points beside its edges.
void complete(Model& model);

// The poses that are scanned in one size of cell.
struct PoseGrid {
    int level, cell_px;
    std::vector<Feature> features;
    // The side of the model that gives no features, so that an object may be hidden there.
    Cover left_out;
    std::vector<Affine> variants; // From the model to cells.
    std::vector<int> family_ends;
    int margin;             // The farthest that a feature lies from the centre, in cells.
    float example_response; // The scan's score on the model's own picture.
    // The range of object diagonals that it serves, in the photo's pixels.
    float least_px, most_px;
    float first_diagonal_px; // As in `FitOptions`.
};

using Homography = std::array<std::array<float, 3>, 3>;

// How one model is searched for.
struct Plan {
    std::shared_ptr<const Model> model;
    Freedom freedom;
    float middle_angle, most_turn; // Radians, counter-clockwise on screen.
    std::vector<PoseGrid> grids;
    // Shifts that the edges hardly resist. An imperfect fit is retried after each.
    std::vector<Homography> restarts;
};

// Whether red and blue have changed places between an example and a photo.
enum class ChannelOrder : Byte { same, swapped, unknown };

} // namespace sketchdet::exact
