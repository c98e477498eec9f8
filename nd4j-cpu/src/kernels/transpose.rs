//! Transposes blocks of elements in AVX2 registers.

use std::arch::x86_64::*;

use super::{LINE, Transfer, prefetch};

/// How many columns ahead are fetched. The processor does not foresee reads that cross the lines.
const LEAD: usize = 16;

/// Copies dense columns to dense rows, `N` rows by `2 N` columns at a time, where `N` elements fill
/// 16 bytes. Blocks at the edges overlap their neighbours.
///
/// # Safety
/// As for a [`Transfer`], which has those strides and is at least one block large. The machine has AVX2.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) unsafe fn blocks<T, const N: usize>(transfer: &Transfer) {
    let Transfer { to, from, height, width } = *transfer;
    for across in 0..width.div_ceil(2 * N) {
        let col = (across * 2 * N).min(width - 2 * N);
        for down in 0..height.div_ceil(N) {
            let row = (down * N).min(height - N);
            let column = |col| from.at::<T>(0, col).wrapping_add(row);
            if down % (LINE / 16) == 0 {
                (col + LEAD..col + LEAD + 2 * N).for_each(|col| prefetch::<2>(column(col)));
            }
            let mut lines = [_mm256_setzero_si256(); N];
            for (k, line) in lines.iter_mut().enumerate() {
                // SAFETY: `N` elements of each of the block's columns lie together from `row`.
                *line = unsafe {
                    _mm256_loadu2_m128i(column(col + N + k).cast(), column(col + k).cast())
                };
            }
            // Shuffling `N` lines perfectly, log₂ `N` times over, transposes each half.
            for _ in 0..N.ilog2() {
                let before = lines;
                for k in 0..N / 2 {
                    (lines[2 * k], lines[2 * k + 1]) = zip::<T>(before[k], before[k + N / 2]);
                }
            }
            for (k, line) in lines.into_iter().enumerate() {
                // SAFETY: `2 N` elements of each of the block's rows lie together from `col`.
                unsafe { _mm256_storeu_si256(to.at::<T>(row + k, 0).add(col).cast(), line) };
            }
        }
    }
}

/// Alternates the elements of `a` and `b`, within each half of the registers.
#[inline]
#[target_feature(enable = "avx2")]
fn zip<T>(a: __m256i, b: __m256i) -> (__m256i, __m256i) {
    match size_of::<T>() {
        1 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
        2 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
        4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
        _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
    }
}
