// The one step of 8-bit convolution that compilers do not find by themselves, for each target.
//
// A vector holds neighbouring pixels, one to a lane. A lane holds `depth` channels of its pixel, a byte each.
// `add_dots` adds to each lane of a sum the dot product of those bytes, which are at most 127, with as many
// signed weights. The network is trained so that no sum can leave 16 bits. So a target without a dot
// instruction need not widen its sums to 32 bits, which would cost as much as the products.
#pragma once

#include <cstring>

#include "base/image.h"
#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace sketchdet {

template <class Isa, class Signed, int Depth, int Vectors> struct LanesOf {
    using Lane = std::make_unsigned_t<Signed>;
    static constexpr int depth = Depth;
    static constexpr int pixels = 4 * Isa::lanes / sizeof(Lane);
    // Vectors that are computed together: as many as the registers allow.
    static constexpr int vectors = Vectors;
    using Sums = Vector<Signed, pixels>;
    using Packed = Vector<Lane, pixels>;
};

template <class Isa> struct Lanes;
template <> struct Lanes<Avx2> : LanesOf<Avx2, std::int16_t, 2, 2> {};
template <> struct Lanes<Avx2Vnni> : LanesOf<Avx2Vnni, std::int32_t, 4, 3> {};
template <> struct Lanes<Avx512> : LanesOf<Avx512, std::int32_t, 4, 4> {};
template <> struct Lanes<NeonDot> : LanesOf<NeonDot, std::int32_t, 4, 4> {};
#ifdef __aarch64__
template <> struct Lanes<Baseline> : LanesOf<Baseline, std::int16_t, 1, 4> {};
#else
template <> struct Lanes<Baseline> : LanesOf<Baseline, std::int16_t, 1, 2> {};
#endif

template <class Isa> using Sums = typename Lanes<Isa>::Sums;
template <class Isa> using Packed = typename Lanes<Isa>::Packed;

// `weights` is one lane's weights, repeated to fill 32 bits.
inline void add_dots(Baseline, Sums<Baseline>& sum, const Sums<Baseline>& inputs, std::int32_t weights) {
    sum += inputs * Sums<Baseline>(Vector<std::int32_t, 4>{} + weights);
}

#ifdef __x86_64__
[[SKETCHDET_AVX2]] inline void add_dots(Avx2, Sums<Avx2>& sum, const Sums<Avx2>& inputs,
                                        std::int32_t weights) {
    sum += Sums<Avx2>(_mm256_maddubs_epi16(__m256i(inputs), _mm256_set1_epi32(weights)));
}

[[SKETCHDET_AVX2_VNNI]] inline void add_dots(Avx2Vnni, Sums<Avx2Vnni>& sum, const Sums<Avx2Vnni>& inputs,
                                             std::int32_t weights) {
    sum = Sums<Avx2Vnni>(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(inputs), _mm256_set1_epi32(weights)));
}

[[SKETCHDET_AVX512]] inline void add_dots(Avx512, Sums<Avx512>& sum, const Sums<Avx512>& inputs,
                                          std::int32_t weights) {
    sum = Sums<Avx512>(_mm512_dpbusd_epi32(__m512i(sum), __m512i(inputs), _mm512_set1_epi32(weights)));
}
#elif defined(__aarch64__)
[[SKETCHDET_NEON_DOT]] inline void add_dots(NeonDot, Sums<NeonDot>& sum, const Sums<NeonDot>& inputs,
                                            std::int32_t weights) {
    sum = Sums<NeonDot>(vdotq_s32(int32x4_t(sum), int8x16_t(inputs), int8x16_t(vdupq_n_s32(weights))));
}
#endif

} // namespace sketchdet
