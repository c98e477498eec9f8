//! SSE2, AVX2 and AVX-512 vectors.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Vector, register_vector};
use crate::target::{Avx2, Avx512, AvxVnni, Baseline, Bf16, Vnni};

register_vector! {
    F32x4(__m128): f32, Baseline, tile 4 x 2,
    _mm_set1_ps, _mm_add_ps, |x, y, sum| _mm_add_ps(_mm_mul_ps(x, y), sum)
}
register_vector! {
    F64x2(__m128d): f64, Baseline, tile 4 x 2,
    _mm_set1_pd, _mm_add_pd, |x, y, sum| _mm_add_pd(_mm_mul_pd(x, y), sum)
}

// AVX2's masked stores are microcoded on AMD cores, so these keep the piecewise default.
register_vector! {
    F32x8(__m256): f32, Avx2, tile 6 x 2,
    _mm256_set1_ps, _mm256_add_ps, |x, y, sum| _mm256_fmadd_ps(x, y, sum),
    load |from, count| _mm256_maskload_ps(from, first_words(count))
}
register_vector! {
    F64x4(__m256d): f64, Avx2, tile 6 x 2,
    _mm256_set1_pd, _mm256_add_pd, |x, y, sum| _mm256_fmadd_pd(x, y, sum),
    load |from, count| _mm256_maskload_pd(from, first_words(2 * count))
}

register_vector! {
    F32x16(__m512): f32, Avx512, tile 6 x 4,
    _mm512_set1_ps, _mm512_add_ps, |x, y, sum| _mm512_fmadd_ps(x, y, sum),
    load |from, count| _mm512_maskz_loadu_ps(first_bits(count), from),
    store |value, to, count| _mm512_mask_storeu_ps(to, first_bits(count), value)
}
register_vector! {
    F64x8(__m512d): f64, Avx512, tile 6 x 4,
    _mm512_set1_pd, _mm512_add_pd, |x, y, sum| _mm512_fmadd_pd(x, y, sum),
    load |from, count| _mm512_maskz_loadu_pd(first_bits(count) as u8, from),
    store |value, to, count| _mm512_mask_storeu_pd(to, first_bits(count) as u8, value)
}

// The compiler does not vectorise these two reliably by itself.
register_vector! {
    U16x16(__m256i): u16, Avx2, tile 4 x 2,
    _mm256_set1_epi16, _mm256_add_epi16, |x, y, sum| _mm256_add_epi16(_mm256_mullo_epi16(x, y), sum)
}
register_vector! {
    U32x8(__m256i): u32, Avx2, tile 4 x 2,
    _mm256_set1_epi32, _mm256_add_epi32, |x, y, sum| _mm256_add_epi32(_mm256_mullo_epi32(x, y), sum),
    load |from, count| _mm256_maskload_epi32(from.cast(), first_words(count))
}

// In these a factor is a word of several terms: two `i16`, four `i8` against four `u8`, or two `bf16`.
register_vector! {
    Pairs8(__m256i): u32, Avx2, tile 6 x 2,
    _mm256_set1_epi32, _mm256_add_epi32, |x, y, sum| _mm256_add_epi32(_mm256_madd_epi16(x, y), sum)
}
register_vector! {
    Pairs16(__m512i): u32, Avx512, tile 6 x 4,
    _mm512_set1_epi32, _mm512_add_epi32, |x, y, sum| _mm512_add_epi32(_mm512_madd_epi16(x, y), sum)
}
register_vector! {
    Quads8(__m256i): u32, AvxVnni, tile 6 x 2,
    _mm256_set1_epi32, _mm256_add_epi32, |x, y, sum| _mm256_dpbusd_avx_epi32(sum, y, x)
}
register_vector! {
    Quads16(__m512i): u32, Vnni, tile 6 x 4,
    _mm512_set1_epi32, _mm512_add_epi32, |x, y, sum| _mm512_dpbusd_epi32(sum, y, x)
}
register_vector! {
    HalfPairs(__m512): f32, Bf16, tile 6 x 4,
    _mm512_set1_ps, _mm512_add_ps,
    |x, y, sum| _mm512_dpbf16_ps(sum, transmute::<__m512, __m512bh>(x), transmute::<__m512, __m512bh>(y))
}

/// A mask of the first `count <= 8` 32-bit words.
#[inline]
#[target_feature(enable = "avx2")]
fn first_words(count: usize) -> __m256i {
    _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
}

/// A mask of the first `count <= 16` bits.
#[inline(always)]
fn first_bits(count: usize) -> u16 {
    ((1_u32 << count) - 1) as u16
}
