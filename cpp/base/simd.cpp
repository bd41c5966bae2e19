#include "base/simd.h"

#include <cstdlib>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace sketchdet {
namespace {

Target choose_target() {
    const char* variable = std::getenv("SKETCHDET_SIMD");
    const std::string_view cap = variable != nullptr ? variable : "";
    if (cap == "baseline") return Target::baseline;
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2")) return Target::baseline;
    if (cap == "avx2") return Target::avx2;
    if (cap != "avx2-vnni" && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni"))
        return Target::avx512;
    unsigned features = 0, unused = 0; // Clang's builtin does not know this one before version 18.
    __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
    return (features & bit_AVXVNNI) != 0 ? Target::avx2_vnni : Target::avx2;
#elif defined(__ARM_FEATURE_DOTPROD) && defined(__aarch64__)
    return Target::neon_dot;
#elif defined(__aarch64__) && defined(__linux__)
    return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? Target::neon_dot : Target::baseline;
#else
    return Target::baseline;
#endif
}

} // namespace

Target target() {
    static const Target chosen = choose_target();
    return chosen;
}

std::string_view target_name() {
#ifdef __x86_64__
    if (target() == Target::avx512) return "avx512-vnni";
    if (target() == Target::avx2_vnni) return "avx2-vnni";
    return target() == Target::avx2 ? "avx2" : "sse2";
#elif defined(__aarch64__)
    return target() == Target::neon_dot ? "neon-dotprod" : "neon";
#else
    return "generic";
#endif
}

} // namespace sketchdet
