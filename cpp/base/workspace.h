// Memory that one call hands on to the next. The system's allocator gives large freed blocks back to the
// kernel, and fetching their pages again would cost about a fifth of a detection.
#pragma once

#include <cstddef>
#include <vector>

namespace sketchdet {

// Both are safe from any thread, and across a fork. A returned block may be kept for a later call, up to a
// fixed total.
[[nodiscard]] void* take_block(std::size_t bytes);
void return_block(void* block, std::size_t bytes) noexcept;

template <class T> struct WorkspaceAllocator {
    using value_type = T;

    WorkspaceAllocator() = default;
    template <class Other> WorkspaceAllocator(const WorkspaceAllocator<Other>& /*unused*/) {}
    T* allocate(std::size_t count) { return static_cast<T*>(take_block(count * sizeof(T))); }
    void deallocate(T* block, std::size_t count) noexcept { return_block(block, count * sizeof(T)); }
    bool operator==(const WorkspaceAllocator&) const = default;
};

template <class T> using Buffer = std::vector<T, WorkspaceAllocator<T>>;

} // namespace sketchdet
