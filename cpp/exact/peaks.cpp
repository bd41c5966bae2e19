#include "exact/peaks.h"

#include <map>

#include "base/parallel.h"

namespace sketchdet::exact {
namespace {

// Responses are made for a strip of rows at a time, to bound the memory. A strip's height must not depend on
// the labels, or one label's results would depend on the others.
constexpr Index strip_cells = 1 << 20;
constexpr Index least_strip_rows = 256;
constexpr int mask_block_px = 8; // Peaks are checked against a mask in square blocks of this side.

// Whether an earlier pose of the plan is of about the size that a grid serves.
bool has_earlier(const Request& request, int plan, const PoseGrid& grid, float reach) {
    return std::ranges::any_of(request.near, [&](const Earlier& earlier) {
        const float diagonal_px = earlier.pose.affine.scale() * request.plans[plan]->model->diagonal;
        return earlier.plan == plan && diagonal_px * (1 + reach) >= grid.least_px &&
               diagonal_px <= grid.most_px * (1 + reach);
    });
}

// Scans with grids that share their responses.
void scan_together(const Planes& level, bool polar, std::span<GridPeaks* const> members, float least_response,
                   const ResponseOptions& given, const ScanOptions& options, int threads) {
    const int cell_px = members[0]->grid->cell_px;
    const int rows = (level.height + cell_px - 1) / cell_px, columns = (level.width + cell_px - 1) / cell_px;
    int margin = 0;
    for (const GridPeaks* member : members) margin = std::max(margin, member->grid->margin);
    const auto strip = static_cast<int>(std::max<Index>(strip_cells / columns, least_strip_rows));
    // Share out the grids among the threads if there are enough of them, and otherwise the rows of each grid.
    const bool by_grid = std::ssize(members) >= 2 * Index{threads};
    for (int top = 0; top < rows; top += strip) {
        const Responses responses(level, cell_px, polar, margin, top, std::min(strip, rows - top), given,
                                  threads);
        parallel_for(static_cast<int>(members.size()), by_grid ? threads : 1, [&](int k) {
            const PoseGrid& grid = *members[k]->grid;
            // Keep a limited number of peaks for each object that the strip has room for. That is enough for
            // any crowd, and bounds the memory that a fine pattern takes.
            const float rooms = static_cast<float>(responses.height) * static_cast<float>(columns) *
                                square(static_cast<float>(cell_px << grid.level) / grid.least_px);
            const std::vector<Peak> found =
                scan(responses, grid.features, grid.variants, grid.family_ends,
                     least_response * grid.example_response,
                     4096 + static_cast<int>(std::min(32 * rooms, 1e8F)), options, by_grid ? 1 : threads);
            std::vector<Peak>& peaks = members[k]->peaks;
            const Index before = std::ssize(peaks);
            peaks.insert(peaks.end(), found.begin(), found.end());
            std::ranges::inplace_merge(peaks, peaks.begin() + before, std::greater(), &Peak::score);
        });
    }
}

// A summed-area table of the mask's blocks that hold an allowed pixel.
class MaskSums {
  public:
    explicit MaskSums(Grid<const Byte> mask)
        : rows((mask.height + mask_block_px - 1) / mask_block_px),
          columns((mask.width + mask_block_px - 1) / mask_block_px), sums(Index{rows + 1} * (columns + 1)) {
        std::vector<Byte> any(Index{columns} * mask_block_px);
        for (int row = 0; row < rows; ++row) {
            std::ranges::fill(any, 0);
            for (int y = row * mask_block_px; y < std::min((row + 1) * mask_block_px, mask.height); ++y)
                std::transform(mask[y], mask[y] + mask.width, any.begin(), any.begin(), std::bit_or());
            for (int column = 0, run = 0; column < columns; ++column) {
                run += std::ranges::max(
                           std::span(any).subspan(Index{column} * mask_block_px, mask_block_px)) != 0
                           ? 1
                           : 0;
                sums[at(row + 1, column + 1)] = sums[at(row, column + 1)] + run;
            }
        }
    }
    // Whether the box meets such a block. A box outside the frame is clamped to the nearest blocks.
    [[nodiscard]] bool touches(const Box& box) const {
        const auto block = [](float px, int count) {
            return static_cast<int>(std::clamp(px / mask_block_px, 0.F, static_cast<float>(count - 1)));
        };
        const int x0 = block(box.x0, columns), x1 = block(box.x1, columns) + 1;
        const int y0 = block(box.y0, rows), y1 = block(box.y1, rows) + 1;
        return sums[at(y1, x1)] - sums[at(y0, x1)] - sums[at(y1, x0)] + sums[at(y0, x0)] > 0;
    }

  private:
    [[nodiscard]] Index at(int row, int column) const { return Index{row} * (columns + 1) + column; }

    int rows, columns;
    std::vector<int> sums;
};

void drop_disallowed(GridPeaks& found, const Request& request, const MaskSums& mask, float reach) {
    const Model& model = *request.plans[found.plan]->model;
    std::erase_if(found.peaks, [&](const Peak& peak) {
        const Pose pose = found.pose(peak);
        const float reach_px = reach * model.diagonal * pose.affine.scale();
        const auto is_near = [&](const Earlier& earlier) {
            const Point moved = earlier.pose({}) - pose({});
            return earlier.plan == found.plan && std::max(std::abs(moved.x), std::abs(moved.y)) <= reach_px;
        };
        if (!request.near.empty() && std::ranges::none_of(request.near, is_near)) return true;
        // The scan tries only one twin of a symmetric model. Another twin may have its origin on the mask.
        const auto is_on_mask = [&](const Affine& twin) {
            return mask.touches(
                around(pose(twin(model.origin)), reach_px * (0.4F + norm(model.origin) / model.diagonal)));
        };
        return request.mask.data != nullptr && std::ranges::none_of(model.symmetry.maps, is_on_mask);
    });
}

} // namespace

std::vector<GridPeaks> find_peaks(const Photo& photo, const Request& request, float least_response,
                                  float reach, const ResponseOptions& responses, const ScanOptions& options,
                                  int threads) {
    std::vector<GridPeaks> found;
    for (int plan = 0; plan < std::ssize(request.plans); ++plan)
        for (const PoseGrid& grid : request.plans[plan]->grids)
            if (grid.level < std::ssize(photo.pyramid(*request.plans[plan]->model)) &&
                (request.near.empty() || has_earlier(request, plan, grid, reach)))
                found.push_back({plan, &grid, {}});
    std::map<std::tuple<const Planes*, int, bool>, std::vector<GridPeaks*>> groups;
    for (GridPeaks& member : found) {
        const Model& model = *request.plans[member.plan]->model;
        groups[{&photo.pyramid(model)[member.grid->level], member.grid->cell_px, model.polar}].push_back(
            &member);
    }
    for (const auto& [key, members] : groups)
        scan_together(*std::get<0>(key), std::get<2>(key), members, least_response, responses, options,
                      threads);
    if (request.mask.data != nullptr || !request.near.empty()) {
        const MaskSums mask(request.mask);
        parallel_for(static_cast<int>(found.size()), threads,
                     [&](int k) { drop_disallowed(found[k], request, mask, reach); });
    }
    return found;
}

} // namespace sketchdet::exact
