//! Registers of AVX2 with FMA.

use std::arch::asm;
use std::arch::x86_64::*;

use super::register::register;

register! {
    Single(__m256) of f32 {
        splat(value) => _mm256_set1_ps(value);
        all(mask) => _mm256_movemask_ps(mask) == 0xff;
        add(a, b) => _mm256_add_ps(a, b);
        sub(a, b) => _mm256_sub_ps(a, b);
        mul(a, b) => _mm256_mul_ps(a, b);
        div(a, b) => _mm256_div_ps(a, b);
        sqrt(a) => _mm256_sqrt_ps(a);
        mul_add(a, b, c) => in_order(_mm256_castps_pd(_mm256_fmadd_ps(a, b, c)));
        round(a) => _mm256_round_ps::<_MM_FROUND_TO_NEAREST_INT>(a);
        at_most(a, limit) => _mm256_min_ps(limit, a);
        less(a, b) => _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        equal(a, b) => _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b);
        select(mask, set, clear) => _mm256_blendv_ps(clear, set, mask);
        and(a, b) => _mm256_and_ps(a, b);
        or(a, b) => _mm256_or_ps(a, b);
        xor(a, b) => _mm256_xor_ps(a, b);
        add_bits(a, b) => _mm256_add_epi32(a, b);
        shift_left(a; count) => _mm256_sll_epi32(a, _mm_cvtsi32_si128(count));
        shift_right(a; count) => _mm256_srl_epi32(a, _mm_cvtsi32_si128(count));
    }
}

register! {
    Double(__m256d) of f64 {
        splat(value) => _mm256_set1_pd(value);
        all(mask) => _mm256_movemask_pd(mask) == 0xf;
        add(a, b) => _mm256_add_pd(a, b);
        sub(a, b) => _mm256_sub_pd(a, b);
        mul(a, b) => _mm256_mul_pd(a, b);
        div(a, b) => _mm256_div_pd(a, b);
        sqrt(a) => _mm256_sqrt_pd(a);
        mul_add(a, b, c) => in_order(_mm256_fmadd_pd(a, b, c));
        round(a) => _mm256_round_pd::<_MM_FROUND_TO_NEAREST_INT>(a);
        at_most(a, limit) => _mm256_min_pd(limit, a);
        less(a, b) => _mm256_cmp_pd::<_CMP_LT_OQ>(a, b);
        equal(a, b) => _mm256_cmp_pd::<_CMP_EQ_OQ>(a, b);
        select(mask, set, clear) => _mm256_blendv_pd(clear, set, mask);
        and(a, b) => _mm256_and_pd(a, b);
        or(a, b) => _mm256_or_pd(a, b);
        xor(a, b) => _mm256_xor_pd(a, b);
        add_bits(a, b) => _mm256_add_epi64(a, b);
        shift_left(a; count) => _mm256_sll_epi64(a, _mm_cvtsi32_si128(count));
        shift_right(a; count) => _mm256_srl_epi64(a, _mm_cvtsi32_si128(count));
    }
}

/// Keeps the instruction that made `value` in program order with the others so marked.
///
/// Short of registers, the compiler otherwise finishes one vector's polynomial before it starts the
/// next, and each step waits for the last. That made `f64` `exp`, `sin` and `pow` 15 to 30% slower.
#[inline]
#[target_feature(enable = "avx")]
fn in_order(mut value: __m256d) -> __m256d {
    // SAFETY: the assembly is a comment.
    unsafe { asm!("/* {} */", inout(ymm_reg) value, options(nomem, nostack, preserves_flags)) };
    value
}
