// Run-time choice of vector instructions. A kernel is a generic lambda over a target tag; `vectorised`
// inlines all of it into one function per target, so its loops compile to that target's vectors.
// Nothing reassociates or fuses floating-point arithmetic, so all targets give the same bits.
//
// What is not inlined runs on the baseline. So a kernel's helpers are defined in its own file or in a header,
// are not recursive, and take vectors by reference. GCC inlines them for `flatten`. Clang's `flatten` stops
// at the first level of calls, so CMakeLists.txt lifts its limit on inlining instead.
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
// These two add only an instruction for the dot product of bytes. Only `vectorised_with_dots` uses them.
struct Avx2Vnni : Avx2 {};
struct NeonDot : Baseline {};

enum class Target : std::uint8_t { baseline, neon_dot, avx2, avx2_vnni, avx512 };

// The best that the CPU has, or less if SKETCHDET_SIMD is "baseline", "avx2" or "avx2-vnni".
[[nodiscard]] Target target();
[[nodiscard]] std::string_view target_name();

#ifdef __x86_64__
#define SKETCHDET_AVX2 gnu::target("avx2")
#define SKETCHDET_AVX2_VNNI gnu::target("avx2,avxvnni")
#define SKETCHDET_AVX512 gnu::target("avx2,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
template <class Kernel> [[SKETCHDET_AVX2, gnu::flatten]] auto on_avx2(const Kernel& kernel) {
    return kernel(Avx2{});
}
template <class Kernel> [[SKETCHDET_AVX512, gnu::flatten]] auto on_avx512(const Kernel& kernel) {
    return kernel(Avx512{});
}
template <class Kernel> [[SKETCHDET_AVX2_VNNI, gnu::flatten]] auto on_avx2_vnni(const Kernel& kernel) {
    return kernel(Avx2Vnni{});
}
#elif defined(__aarch64__)
#ifdef __clang__
#define SKETCHDET_NEON_DOT gnu::target("dotprod")
#else
#define SKETCHDET_NEON_DOT gnu::target("arch=armv8.2-a+dotprod")
#endif
template <class Kernel> [[SKETCHDET_NEON_DOT, gnu::flatten]] auto on_neon_dot(const Kernel& kernel) {
    return kernel(NeonDot{});
}
#endif

template <class Kernel> auto vectorised(const Kernel& kernel) {
#ifdef __x86_64__
    if (target() == Target::avx512) return on_avx512(kernel);
    if (target() >= Target::avx2) return on_avx2(kernel);
#endif
    return kernel(Baseline{});
}

template <class Kernel> auto vectorised_with_dots(const Kernel& kernel) {
#ifdef __x86_64__
    if (target() == Target::avx2_vnni) return on_avx2_vnni(kernel);
#elif defined(__aarch64__)
    if (target() == Target::neon_dot) return on_neon_dot(kernel);
#endif
    return vectorised(kernel);
}

} // namespace sketchdet
