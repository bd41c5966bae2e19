// Run-time choice of vector instructions. A kernel is a generic lambda over a target tag; `vectorised`
// inlines all of it into one function per target, so its loops compile to that target's vectors.
// Nothing reassociates or fuses floating-point arithmetic, so all targets give the same bits.
#pragma once

#include <cstdint>
#include <string_view>

namespace sketchdet {

template <class T, int Lanes> struct VectorOf {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
    typedef T type __attribute__((vector_size(sizeof(T) * Lanes)));
};
template <class T, int Lanes> using Vector = typename VectorOf<T, Lanes>::type;

struct Baseline {
    static constexpr int lanes = 4;
};
struct Avx2 {
    static constexpr int lanes = 8;
};
struct Avx512 {
    static constexpr int lanes = 16;
};

enum class Target : std::uint8_t { baseline, avx2, avx512 };

// The best that the CPU has, or less if SKETCHDET_SIMD is "baseline" or "avx2".
[[nodiscard]] Target target();
[[nodiscard]] std::string_view target_name();

#ifdef __x86_64__
#define SKETCHDET_AVX2 gnu::target("avx2")
#define SKETCHDET_AVX512 gnu::target("avx2,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
template <class Kernel> [[SKETCHDET_AVX2, gnu::flatten]] auto on_avx2(const Kernel& kernel) {
    return kernel(Avx2{});
}
template <class Kernel> [[SKETCHDET_AVX512, gnu::flatten]] auto on_avx512(const Kernel& kernel) {
    return kernel(Avx512{});
}
#endif

template <class Kernel> auto vectorised(const Kernel& kernel) {
#ifdef __x86_64__
    if (target() == Target::avx512) return on_avx512(kernel);
    if (target() == Target::avx2) return on_avx2(kernel);
#endif
    return kernel(Baseline{});
}

} // namespace sketchdet
