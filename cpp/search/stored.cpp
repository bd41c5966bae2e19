#include "search/stored.h"

namespace sketchdet {

void scan_stored(const StoredPhotos& photos, const Templates& templates, const ScanOptions& options,
                 const AreaPeaks& peaks) {
    const Index count = std::ssize(photos.packed), areas = std::ssize(photos.areas) / count;
    StoredMaps maps(photos.rows, photos.columns);
    Index first = 0;
    for (Index photo = 0; photo < count; ++photo) {
        maps.unpack(photos.packed[photo]);
        for (const auto& sectors : templates.sets) {
            scan_areas(maps, sectors[0], photos.areas.subspan(photo * areas, areas), options,
                       peaks.from(first));
            first += areas;
        }
    }
}

} // namespace sketchdet
