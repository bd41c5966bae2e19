#include "base/simd.h"

#include <cstdlib>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace sketchdet {
namespace {

#ifdef __x86_64__
// The bits of register XCR0 that say which vector registers the system saves at a task switch.
constexpr unsigned saves_ymm = 0x06, saves_zmm = 0xE6;

struct CpuidLeaf {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;

    CpuidLeaf(unsigned leaf, unsigned subleaf) { __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx); }
};

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// Asks the processor itself. `__builtin_cpu_supports` needs a runtime library that Windows builds lack.
Target best_x86_target(std::string_view cap) {
    if (!has_all(CpuidLeaf(1, 0).ecx, bit_OSXSAVE | bit_AVX)) return Target::baseline;
    unsigned saved = 0; // NOLINT(misc-const-correctness): the instruction writes it.
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    const CpuidLeaf extended(7, 0);
    if (!has_all(saved, saves_ymm) || !has_all(extended.ebx, bit_AVX2)) return Target::baseline;
    if (cap == "avx2") return Target::avx2;
    if (cap != "avx2-vnni" && has_all(saved, saves_zmm) && has_all(extended.ecx, bit_AVX512VNNI) &&
        has_all(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL))
        return Target::avx512;
    return has_all(CpuidLeaf(7, 1).eax, bit_AVXVNNI) ? Target::avx2_vnni : Target::avx2;
}
#endif

Target choose_target() {
    const char* variable = std::getenv("SKETCHDET_SIMD");
    const std::string_view cap = variable != nullptr ? variable : "";
    if (cap == "baseline") return Target::baseline;
#ifdef __x86_64__
    return best_x86_target(cap);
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
