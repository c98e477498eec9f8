//! Registers of AVX-512.

use std::arch::x86_64::*;

use super::register::register;

register! {
    Single(__m512) of f32 {
        splat(value) => _mm512_set1_ps(value);
        all(mask) => _mm512_movepi32_mask(mask) == 0xffff;
        add(a, b) => _mm512_add_ps(a, b);
        sub(a, b) => _mm512_sub_ps(a, b);
        mul(a, b) => _mm512_mul_ps(a, b);
        div(a, b) => _mm512_div_ps(a, b);
        sqrt(a) => _mm512_sqrt_ps(a);
        mul_add(a, b, c) => _mm512_fmadd_ps(a, b, c);
        round(a) => _mm512_roundscale_ps::<_MM_FROUND_TO_NEAREST_INT>(a);
        at_most(a, limit) => _mm512_min_ps(limit, a);
        less(a, b) => _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b));
        equal(a, b) => _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b));
        select(mask, set, clear) => _mm512_mask_blend_ps(_mm512_movepi32_mask(mask), clear, set);
        and(a, b) => _mm512_and_ps(a, b);
        or(a, b) => _mm512_or_ps(a, b);
        xor(a, b) => _mm512_xor_ps(a, b);
        add_bits(a, b) => _mm512_add_epi32(a, b);
        shift_left(a; count) => _mm512_sll_epi32(a, _mm_cvtsi32_si128(count));
        shift_right(a; count) => _mm512_srl_epi32(a, _mm_cvtsi32_si128(count));
    }
}

register! {
    Double(__m512d) of f64 {
        splat(value) => _mm512_set1_pd(value);
        all(mask) => _mm512_movepi64_mask(mask) == 0xff;
        add(a, b) => _mm512_add_pd(a, b);
        sub(a, b) => _mm512_sub_pd(a, b);
        mul(a, b) => _mm512_mul_pd(a, b);
        div(a, b) => _mm512_div_pd(a, b);
        sqrt(a) => _mm512_sqrt_pd(a);
        mul_add(a, b, c) => _mm512_fmadd_pd(a, b, c);
        round(a) => _mm512_roundscale_pd::<_MM_FROUND_TO_NEAREST_INT>(a);
        at_most(a, limit) => _mm512_min_pd(limit, a);
        less(a, b) => _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b));
        equal(a, b) => _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a, b));
        select(mask, set, clear) => _mm512_mask_blend_pd(_mm512_movepi64_mask(mask), clear, set);
        and(a, b) => _mm512_and_pd(a, b);
        or(a, b) => _mm512_or_pd(a, b);
        xor(a, b) => _mm512_xor_pd(a, b);
        add_bits(a, b) => _mm512_add_epi64(a, b);
        shift_left(a; count) => _mm512_sll_epi64(a, _mm_cvtsi32_si128(count));
        shift_right(a; count) => _mm512_srl_epi64(a, _mm_cvtsi32_si128(count));
    }
}
