#include "appearance/picture.h"
#include "appearance/pooling.h"
#include "bindings/arrays.h"
#include "pixels/resample.h"

namespace sketchdet::bindings {
namespace {

py::array_t<float> describe_picture(const py::array_t<Byte>& photo, double scale, int height, int width,
                                    int threads) {
    const PhotoView view = photo_view(photo);
    require_resizable(scale, height, width);
    auto cells = workspace_array<float>(
        {appearance::picture_channels, appearance::cells_across(height), appearance::cells_across(width)});
    float* out = cells.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        Buffer<Pixel> pixels(Index{height} * width);
        resample(view, scale, {pixels.data(), height, width}, threads);
        appearance::describe_picture({pixels.data(), height, width}, out, threads);
    }
    return cells;
}

} // namespace

void bind_appearance(py::module_& module) { module.def("describe_picture", &describe_picture); }

} // namespace sketchdet::bindings
