#include "base/simd.h"

#include <cstdlib>

namespace sketchdet {
namespace {

Target choose_target() {
#ifdef __x86_64__
    const char* variable = std::getenv("SKETCHDET_SIMD");
    const std::string_view cap = variable != nullptr ? variable : "";
    if (cap == "baseline" || !__builtin_cpu_supports("avx2")) return Target::baseline;
    const bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
    return wide && cap != "avx2" ? Target::avx512 : Target::avx2;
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
    return target() == Target::avx2 ? "avx2" : "sse2";
#elif defined(__aarch64__)
    return "neon";
#else
    return "generic";
#endif
}

} // namespace sketchdet
