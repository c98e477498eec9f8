//! The steps of a sort in AVX-512, which partitions by compressing.

use std::arch::x86_64::*;

use super::{Vector, by_width, lanes};
use crate::order::key::Key;

/// The vector whose lane `i` is `value(i)`. It is a constant once inlined.
#[inline(always)]
fn numbered<K>(value: impl Fn(usize) -> usize) -> __m512i {
    let mut words = [0_u32; 16];
    for lane in 0..lanes::<__m512i, K>() {
        words[lane * size_of::<K>() / 4] = value(lane) as u32;
    }
    // SAFETY: the sizes are equal, and any bits are a vector.
    unsafe { std::mem::transmute(words) }
}

/// Lane `i` is lane `i ^ within` of `keys`.
#[inline(always)]
unsafe fn partners<K>(keys: __m512i, within: usize) -> __m512i {
    let order = numbered::<K>(|lane| lane ^ within);
    by_width!(_mm512_permutexvar_epi32(order, keys), _mm512_permutexvar_epi64(order, keys))
}

/// `b` in the lanes of `mask`, and `a` in the others.
#[inline(always)]
unsafe fn blend<K>(mask: u16, a: __m512i, b: __m512i) -> __m512i {
    by_width!(_mm512_mask_blend_epi32(mask, a, b), _mm512_mask_blend_epi64(mask as u8, a, b))
}

impl Vector for __m512i {
    #[inline(never)]
    #[target_feature(enable = "avx512f,avx512dq,popcnt")]
    unsafe fn enabled<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    unsafe fn splat<K: Key>(key: K) -> Self {
        by_width!(_mm512_set1_epi32(key.into() as i32), _mm512_set1_epi64(key.into()))
    }

    #[inline(always)]
    unsafe fn ordered<K>(a: Self, b: Self) -> (Self, Self) {
        by_width!(
            (_mm512_min_epi32(a, b), _mm512_max_epi32(a, b)),
            (_mm512_min_epi64(a, b), _mm512_max_epi64(a, b))
        )
    }

    #[inline(always)]
    unsafe fn crossed<K>(a: Self, b: Self, within: usize) -> (Self, Self) {
        // The lanes whose partners come before them.
        let upper: u16 = [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00][within.ilog2() as usize];
        // SAFETY: the caller has AVX-512.
        unsafe {
            let (lesser, greater) = Self::ordered::<K>(a, partners::<K>(b, within));
            (
                blend::<K>(upper, lesser, greater),
                partners::<K>(blend::<K>(upper, greater, lesser), within),
            )
        }
    }

    #[inline(always)]
    unsafe fn interleaved<K>(a: Self, b: Self) -> (Self, Self) {
        let count = lanes::<Self, K>();
        let low = numbered::<K>(|lane| lane / 2 + lane % 2 * count);
        let high = numbered::<K>(|lane| (lane + count) / 2 + lane % 2 * count);
        by_width!(
            (_mm512_permutex2var_epi32(a, low, b), _mm512_permutex2var_epi32(a, high, b)),
            (_mm512_permutex2var_epi64(a, low, b), _mm512_permutex2var_epi64(a, high, b))
        )
    }

    #[inline(always)]
    unsafe fn packed<K>(keys: Self, pivot: Self) -> (Self, usize) {
        // Compressing merges into its first operand, which spares AMD's cores a false dependence.
        by_width!(
            {
                let below = _mm512_cmplt_epi32_mask(keys, pivot);
                let others = partners::<K>(_mm512_mask_compress_epi32(keys, !below, keys), 15);
                (_mm512_mask_compress_epi32(others, below, keys), below.count_ones() as usize)
            },
            {
                let below = _mm512_cmplt_epi64_mask(keys, pivot);
                let others = partners::<K>(_mm512_mask_compress_epi64(keys, !below, keys), 7);
                (_mm512_mask_compress_epi64(others, below, keys), below.count_ones() as usize)
            }
        )
    }
}
