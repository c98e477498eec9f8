//! Registers of NEON.

use std::arch::aarch64::*;

use super::register::register;

register! {
    Single(float32x4_t) of f32 {
        splat(value) => vdupq_n_f32(value);
        all(mask) => vminvq_u32(mask) != 0;
        add(a, b) => vaddq_f32(a, b);
        sub(a, b) => vsubq_f32(a, b);
        mul(a, b) => vmulq_f32(a, b);
        div(a, b) => vdivq_f32(a, b);
        sqrt(a) => vsqrtq_f32(a);
        mul_add(a, b, c) => vfmaq_f32(c, a, b);
        round(a) => vrndnq_f32(a);
        at_most(a, limit) => vminq_f32(a, limit);
        less(a, b) => vcltq_f32(a, b);
        equal(a, b) => vceqq_f32(a, b);
        select(mask, set, clear) => vbslq_f32(vcltzq_s32(mask), set, clear);
        and(a, b) => vandq_u32(a, b);
        or(a, b) => vorrq_u32(a, b);
        xor(a, b) => veorq_u32(a, b);
        add_bits(a, b) => vaddq_u32(a, b);
        shift_left(a; count) => vshlq_u32(a, vdupq_n_s32(count));
        shift_right(a; count) => vshlq_u32(a, vdupq_n_s32(-count));
    }
}

register! {
    Double(float64x2_t) of f64 {
        splat(value) => vdupq_n_f64(value);
        all(mask) => vminvq_u32(mask) != 0;
        add(a, b) => vaddq_f64(a, b);
        sub(a, b) => vsubq_f64(a, b);
        mul(a, b) => vmulq_f64(a, b);
        div(a, b) => vdivq_f64(a, b);
        sqrt(a) => vsqrtq_f64(a);
        mul_add(a, b, c) => vfmaq_f64(c, a, b);
        round(a) => vrndnq_f64(a);
        at_most(a, limit) => vminq_f64(a, limit);
        less(a, b) => vcltq_f64(a, b);
        equal(a, b) => vceqq_f64(a, b);
        select(mask, set, clear) => vbslq_f64(vcltzq_s64(mask), set, clear);
        and(a, b) => vandq_u64(a, b);
        or(a, b) => vorrq_u64(a, b);
        xor(a, b) => veorq_u64(a, b);
        add_bits(a, b) => vaddq_u64(a, b);
        shift_left(a; count) => vshlq_u64(a, vdupq_n_s64(i64::from(count)));
        shift_right(a; count) => vshlq_u64(a, vdupq_n_s64(-i64::from(count)));
    }
}
