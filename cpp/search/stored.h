// The dense scan over many photos of a search index.
#pragma once

#include "search/propose.h"

namespace sketchdet {

struct StoredPhotos {
    std::span<const Byte* const> packed; // For each photo, what `StoredMaps` unpacks.
    int rows, columns;
    std::span<const Area> areas; // As many for each photo.
};

// Writes the best score and its place to `peaks`, indexed [photo][template size][area]. The templates must
// all belong to one sector of angles.
void scan_stored(const StoredPhotos& photos, const Templates& templates, const ScanOptions& options,
                 const AreaPeaks& peaks);

} // namespace sketchdet
