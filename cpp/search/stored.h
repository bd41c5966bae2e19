// The dense scan over many photos of a search index.
#pragma once

#include "search/propose.h"

namespace sketchdet {

struct StoredPhotos {
    std::span<const Byte* const> packed; // For each photo, what `StoredMaps` unpacks.
    int rows, columns;
    std::span<const Area> areas; // As many for each photo.
};

// Writes a peak for each photo, size of template and area, in that order. The templates have one sector.
void scan_stored(const StoredPhotos& photos, const Templates& templates, const ScanOptions& options,
                 const AreaPeaks& peaks);

} // namespace sketchdet
