// The two steps of 8-bit convolution that compilers do not find by themselves, for each target.
//   add_dots: each 32-bit lane of `sum` gains the dot product of its four signed weight bytes with
//             the four unsigned bytes of `inputs`. Two neighbouring products must fit 16 bits.
//   narrow:   stores lanes that are at most 127 as bytes, negative ones as 0.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/image.h"
#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace sketchdet {

template <class Isa> using Sums = Vector<std::int32_t, Isa::lanes>;

inline void add_dots(Baseline, Sums<Baseline>& sum, std::int32_t inputs, const Sums<Baseline>& weights) {
    using Signed = Vector<std::int16_t, 8>;
    using Unsigned = Vector<std::uint16_t, 8>;
    const auto x = Unsigned(Sums<Baseline>{} + inputs);
    const Signed pairs =
        Signed(x & 255) * (Signed(Unsigned(weights) << 8) >> 8) + Signed(x >> 8) * (Signed(weights) >> 8);
    sum += (Sums<Baseline>(Vector<std::uint32_t, 4>(pairs) << 16) >> 16) + (Sums<Baseline>(pairs) >> 16);
}

inline void narrow(Baseline, const Sums<Baseline>& values, Byte* out) {
    for (int i = 0; i < Baseline::lanes; ++i) out[i] = static_cast<Byte>(std::max(values[i], 0));
}

#ifdef __x86_64__
[[SKETCHDET_AVX2]] inline void add_dots(Avx2, Sums<Avx2>& sum, std::int32_t inputs,
                                        const Sums<Avx2>& weights) {
    const __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(inputs), __m256i(weights));
    sum += Sums<Avx2>(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

[[SKETCHDET_AVX2]] inline void narrow(Avx2, const Sums<Avx2>& values, Byte* out) {
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(__m256i(values)),
                                          _mm256_extracti128_si256(__m256i(values), 1));
    const __m128i bytes = _mm_packus_epi16(words, words);
    std::memcpy(out, &bytes, Avx2::lanes);
}

[[SKETCHDET_AVX512]] inline void add_dots(Avx512, Sums<Avx512>& sum, std::int32_t inputs,
                                          const Sums<Avx512>& weights) {
    sum = Sums<Avx512>(_mm512_dpbusd_epi32(__m512i(sum), _mm512_set1_epi32(inputs), __m512i(weights)));
}

[[SKETCHDET_AVX512]] inline void narrow(Avx512, const Sums<Avx512>& values, Byte* out) {
    const auto bytes = __builtin_convertvector(values > 0 ? values : 0, Vector<Byte, Avx512::lanes>);
    std::memcpy(out, &bytes, sizeof bytes);
}
#endif

} // namespace sketchdet
