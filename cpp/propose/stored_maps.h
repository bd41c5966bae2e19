// A photo's edgelet maps as a search index keeps them: every other orientation and cell, in two bits each.
#pragma once

#include <cstring>

#include "base/simd.h"
#include "propose/edgelet_maps.h"

namespace sketchdet {

// Unpacks one photo after another for the dense scan. Rows have no border, so a template that hangs over the
// right side reads the left of the next row. `row_count` is a multiple of 4, and `column_count` is even.
class StoredMaps {
  public:
    static constexpr int orientations = EdgeletMaps::orientations / 2;
    static constexpr int per_byte = 4;
    static constexpr int best_grade = 3;
    static constexpr int grade_evidence = 13; // What each grade adds to the evidence of an edgelet.

    StoredMaps(int row_count, int column_count)
        : rows(row_count), columns(column_count), stride(columns),
          guard_((EdgeletMaps::max_offset / 2 + 4) * stride + slack),
          planes_(orientations * (guard_ + rows * stride) + guard_) {}

    // `packed` has `rows` / 4 rows of bytes for each orientation. Bits 2k and 2k + 1 of its bytes hold the
    // kth quarter of the rows.
    void unpack(const Byte* packed) {
        const Index count = rows / per_byte * stride;
        vectorised([&](auto) {
            for (int plane = 0; plane < orientations; ++plane)
                for (int quarter = 0; quarter < per_byte; ++quarter)
                    expand(packed + plane * count, 2 * quarter, count,
                           &planes_[start(plane) + quarter * count]);
        });
    }

    // As `EdgeletMaps::origin`, but odd arguments are rounded down.
    [[nodiscard]] const Byte* origin(int orientation, int dx, int dy) const {
        return &planes_[start(orientation / 2) + (dy >> 1) * stride + (dx >> 1)];
    }

    int rows, columns;
    Index stride;

  private:
    // Spare bytes. The scan reads whole blocks, and ignores what lies past the end.
    static constexpr int slack = 256;

    static void expand(const Byte* __restrict packed, int shift, Index count, Byte* __restrict out) {
        using Pair = std::uint16_t; // Vector units shift and multiply words, not bytes.
        for (Index i = 0; i < count / 2; ++i) {
            Pair pair = 0;
            std::memcpy(&pair, packed + 2 * i, 2);
            pair = static_cast<Pair>((static_cast<Pair>(pair >> (shift & 7)) & 0x0303) * grade_evidence);
            std::memcpy(out + 2 * i, &pair, 2);
        }
    }
    [[nodiscard]] Index start(int plane) const { return guard_ + plane * (guard_ + rows * stride); }

    Index guard_;
    Buffer<Byte> planes_;
};

} // namespace sketchdet
