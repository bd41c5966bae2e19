#include "base/workspace.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>

namespace sketchdet {
namespace {

// Blocks are kept in sizes that are powers of two. Of each size, 8 MB or one block is kept.
constexpr int least_bits = 14; // The smallest block that is kept has 16 KB.
constexpr int most_bits = 25;  // The largest has 32 MB.
constexpr std::size_t bytes_kept_per_size = std::size_t{8} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t most_slots = 0; // A recycled block would hide an overflow.
#else
constexpr std::size_t most_slots = 32;
#endif

using Slot = std::atomic<void*>;
std::array<std::array<Slot, most_slots>, most_bits - least_bits + 1> shelves{};

// Where blocks of this size are kept. It is empty for a size that is not worth keeping.
std::span<Slot> shelf_for(std::size_t bytes) {
    const auto bits = static_cast<int>(std::bit_width(bytes - 1));
    if (bits < least_bits || bits > most_bits) return {};
    const std::size_t slots = std::max<std::size_t>(bytes_kept_per_size >> bits, 1);
    return std::span(shelves[bits - least_bits]).first(std::min(slots, most_slots));
}

} // namespace

void* take_block(std::size_t bytes) {
    const std::span<Slot> shelf = shelf_for(bytes);
    for (Slot& slot : shelf)
        if (slot.load(std::memory_order_relaxed) != nullptr)
            if (void* block = slot.exchange(nullptr)) return block;
    return ::operator new(shelf.empty() ? bytes : std::bit_ceil(bytes));
}

void return_block(void* block, std::size_t bytes) noexcept {
    for (Slot& slot : shelf_for(bytes))
        if (void* empty = nullptr; slot.compare_exchange_strong(empty, block)) return;
    ::operator delete(block);
}

} // namespace sketchdet
