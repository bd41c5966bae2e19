// The two steps of 8-bit convolution that compilers do not find by themselves, for each target.
//   add_dots: each 32-bit lane of a pixel's sum gains the dot product of its 16 signed weights with the
//             pixel's 16 unsigned inputs, plus an excess that does not depend on them.
//   narrow:   stores lanes that are at most 127 as bytes, negative ones as 0.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "base/image.h"
#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace sketchdet {

constexpr int chunk_words = 4; // Of four inputs each.

template <class Isa> using Sums = Vector<std::int32_t, Isa::lanes>;
template <class Isa> using Pairs = Vector<std::uint16_t, 2 * Isa::lanes>;

// Without a dot instruction, a lane is two 16-bit halves, and widening them costs as much as the
// products do. So a half adds up all its words first. That sum must range over no more than 16 bits,
// and `centring` moves it into the signed range.
template <class Isa> struct Chunk {
    Sums<Isa> words[chunk_words];
    Pairs<Isa> centring;
};

inline std::int32_t word_at(const Byte* inputs, Index word) {
    std::int32_t bytes = 0;
    std::memcpy(&bytes, inputs + 4 * word, sizeof bytes);
    return bytes;
}

inline void add_pairs(Baseline, Pairs<Baseline>& pairs, std::int32_t inputs, const Sums<Baseline>& weights) {
    using Signed = Vector<std::int16_t, 8>;
    using Unsigned = Pairs<Baseline>;
    const auto x = Unsigned(Sums<Baseline>{} + inputs);
    pairs +=
        (x & 255) * Unsigned(Signed(Unsigned(weights) << 8) >> 8) + (x >> 8) * Unsigned(Signed(weights) >> 8);
}

inline void add_widened(Baseline, Sums<Baseline>& sum, const Pairs<Baseline>& pairs) {
    sum += (Sums<Baseline>(Vector<std::uint32_t, 4>(pairs) << 16) >> 16) + (Sums<Baseline>(pairs) >> 16);
}

inline void narrow(Baseline, const Sums<Baseline>& values, Byte* out) {
    for (int i = 0; i < Baseline::lanes; ++i) out[i] = static_cast<Byte>(std::max(values[i], 0));
}

#ifdef __x86_64__
[[SKETCHDET_AVX2]] inline void add_pairs(Avx2, Pairs<Avx2>& pairs, std::int32_t inputs,
                                         const Sums<Avx2>& weights) {
    pairs += Pairs<Avx2>(_mm256_maddubs_epi16(_mm256_set1_epi32(inputs), __m256i(weights)));
}

[[SKETCHDET_AVX2]] inline void add_widened(Avx2, Sums<Avx2>& sum, const Pairs<Avx2>& pairs) {
    sum += Sums<Avx2>(_mm256_madd_epi16(__m256i(pairs), _mm256_set1_epi16(1)));
}

[[SKETCHDET_AVX2]] inline void narrow(Avx2, const Sums<Avx2>& values, Byte* out) {
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(__m256i(values)),
                                          _mm256_extracti128_si256(__m256i(values), 1));
    const __m128i bytes = _mm_packus_epi16(words, words);
    std::memcpy(out, &bytes, Avx2::lanes);
}

[[SKETCHDET_AVX2_VNNI]] inline void add_word(Avx2Vnni, Sums<Avx2>& sum, const Byte* inputs, Index k,
                                             const Sums<Avx2>& weights) {
    sum = Sums<Avx2>(
        _mm256_dpbusd_avx_epi32(__m256i(sum), _mm256_set1_epi32(word_at(inputs, k)), __m256i(weights)));
}

[[SKETCHDET_AVX512]] inline void add_word(Avx512, Sums<Avx512>& sum, const Byte* inputs, Index k,
                                          const Sums<Avx512>& weights) {
    sum = Sums<Avx512>(
        _mm512_dpbusd_epi32(__m512i(sum), _mm512_set1_epi32(word_at(inputs, k)), __m512i(weights)));
}

[[SKETCHDET_AVX512]] inline void narrow(Avx512, const Sums<Avx512>& values, Byte* out) {
    const auto bytes = __builtin_convertvector(values > 0 ? values : 0, Vector<Byte, Avx512::lanes>);
    std::memcpy(out, &bytes, sizeof bytes);
}
#elif defined(__aarch64__)
// The instruction takes signed inputs, so 128 is taken from each.
[[SKETCHDET_NEON_DOT]] inline void add_word(NeonDot, Sums<NeonDot>& sum, const Byte* inputs, Index k,
                                            const Sums<NeonDot>& weights) {
    const auto all = Sums<NeonDot>(veorq_u8(vld1q_u8(inputs), vdupq_n_u8(128)));
    sum = Sums<NeonDot>(vdotq_s32(int32x4_t(sum), int8x16_t(weights), int8x16_t(vdupq_n_s32(all[k]))));
}
#endif

template <class Isa>
constexpr bool adds_in_halves = std::is_same_v<Isa, Baseline> || std::is_same_v<Isa, Avx2>;

template <class Isa, Index Pixels>
void add_dots(Sums<Isa> (&sums)[Pixels], const Byte* inputs, Index pixel_bytes, const Chunk<Isa>& chunk) {
    if constexpr (adds_in_halves<Isa>) {
#pragma GCC unroll 16
        for (Index p = 0; p < Pixels; ++p) {
            Pairs<Isa> pairs = chunk.centring;
            for (Index k = 0; k < chunk_words; ++k)
                add_pairs(Isa{}, pairs, word_at(inputs + p * pixel_bytes, k), chunk.words[k]);
            add_widened(Isa{}, sums[p], pairs);
        }
    } else {
#pragma GCC unroll 4
        for (Index k = 0; k < chunk_words; ++k)
#pragma GCC unroll 16
            for (Index p = 0; p < Pixels; ++p)
                add_word(Isa{}, sums[p], inputs + p * pixel_bytes, k, chunk.words[k]);
    }
}

} // namespace sketchdet
