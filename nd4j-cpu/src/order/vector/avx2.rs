//! The steps of a sort in AVX2, which partitions by a table of permutations.

use std::arch::x86_64::*;

use super::{Vector, by_width};
use crate::order::key::Key;

/// For each mask of lanes, the 32-bit words in an order that puts the masked lanes first.
const fn packings<const MASKS: usize>() -> [[u32; 8]; MASKS] {
    let (mut table, words_per_lane) = ([[0; 8]; MASKS], 8 / MASKS.ilog2() as usize);
    let mut mask = 0;
    while mask < MASKS {
        let (mut word, mut masked, mut other) = (0, 0, mask.count_ones() as usize * words_per_lane);
        while word < 8 {
            let next =
                if mask >> (word / words_per_lane) & 1 == 1 { &mut masked } else { &mut other };
            table[mask][*next] = word as u32;
            (*next, word) = (*next + 1, word + 1);
        }
        mask += 1;
    }
    table
}

#[repr(align(32))]
struct Packings<const MASKS: usize>([[u32; 8]; MASKS]);

static NARROW: Packings<256> = Packings(packings());
static WIDE: Packings<16> = Packings(packings());

#[inline(always)]
unsafe fn greater<K>(a: __m256i, b: __m256i) -> __m256i {
    by_width!(_mm256_cmpgt_epi32(a, b), _mm256_cmpgt_epi64(a, b))
}

/// `b` in the lanes of `mask`, and `a` in the others.
#[inline(always)]
unsafe fn blend<K>(a: __m256i, b: __m256i, mask: __m256i) -> __m256i {
    by_width!(
        _mm256_blendv_epi8(a, b, mask),
        _mm256_castpd_si256(_mm256_blendv_pd(
            _mm256_castsi256_pd(a),
            _mm256_castsi256_pd(b),
            _mm256_castsi256_pd(mask)
        ))
    )
}

impl Vector for __m256i {
    #[inline(never)]
    #[target_feature(enable = "avx2,popcnt")]
    unsafe fn enabled<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    unsafe fn splat<K: Key>(key: K) -> Self {
        by_width!(_mm256_set1_epi32(key.into() as i32), _mm256_set1_epi64x(key.into()))
    }

    #[inline(always)]
    unsafe fn ordered<K>(a: Self, b: Self) -> (Self, Self) {
        by_width!((_mm256_min_epi32(a, b), _mm256_max_epi32(a, b)), {
            let swap = greater::<K>(a, b);
            (blend::<K>(a, b, swap), blend::<K>(b, a, swap))
        })
    }

    #[inline(always)]
    unsafe fn crossed<K>(a: Self, b: Self, within: usize) -> (Self, Self) {
        // SAFETY: the caller has AVX2.
        unsafe {
            let words = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let partners =
                _mm256_xor_si256(words, _mm256_set1_epi32((within * size_of::<K>() / 4) as i32));
            let b = _mm256_permutevar8x32_epi32(b, partners);
            let swap = _mm256_xor_si256(greater::<K>(a, b), _mm256_cmpgt_epi32(words, partners));
            (blend::<K>(a, b, swap), _mm256_permutevar8x32_epi32(blend::<K>(b, a, swap), partners))
        }
    }

    #[inline(always)]
    unsafe fn interleaved<K>(a: Self, b: Self) -> (Self, Self) {
        let (low, high) = by_width!(
            (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
            (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b))
        );
        // SAFETY: the caller has AVX2.
        unsafe {
            (
                _mm256_permute2x128_si256::<0x20>(low, high),
                _mm256_permute2x128_si256::<0x31>(low, high),
            )
        }
    }

    #[inline(always)]
    unsafe fn packed<K>(keys: Self, pivot: Self) -> (Self, usize) {
        let (mask, table) = by_width!(
            (_mm256_movemask_ps(_mm256_castsi256_ps(greater::<K>(pivot, keys))), NARROW.0.as_ptr()),
            (_mm256_movemask_pd(_mm256_castsi256_pd(greater::<K>(pivot, keys))), WIDE.0.as_ptr())
        );
        // SAFETY: the table has an aligned row for each mask, and the caller has AVX2.
        let packed = unsafe { _mm256_permutevar8x32_epi32(keys, *table.add(mask as usize).cast()) };
        (packed, mask.count_ones() as usize)
    }
}
