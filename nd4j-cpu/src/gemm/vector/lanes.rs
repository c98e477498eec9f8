//! A vector made of an array, which the compiler maps to registers by itself.

use std::marker::PhantomData;

use nd4j_api::Number;

use super::Vector;
use crate::target::Target;

/// `N` numbers, for kernels compiled for `I` with tiles of `ROWS` × `VECTORS`.
/// `N` is a power of two.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Lanes<T, const N: usize, I, const ROWS: usize = 4, const VECTORS: usize = 2>(
    [T; N],
    PhantomData<I>,
);

impl<T: Number, const N: usize, I: Target, const ROWS: usize, const VECTORS: usize> Vector
    for Lanes<T, N, I, ROWS, VECTORS>
{
    type Element = T;
    type Target = I;
    type Sum = Self;
    const TILE_ROWS: usize = ROWS;
    const TILE_VECTORS: usize = VECTORS;
    const CYCLES: f32 = 1.0;

    #[inline(always)]
    unsafe fn scale_add<const W: usize>(
        row: [Self; W],
        factor: *const T,
        mut sums: [Self; W],
    ) -> [Self; W] {
        for j in 0..W {
            // SAFETY: the caller vouches for the factor.
            sums[j] = unsafe { row[j].mul_add(Self([*factor; N], PhantomData), sums[j]) };
        }
        sums
    }

    #[inline(always)]
    unsafe fn total(sum: Self) -> Self {
        sum
    }

    #[inline(always)]
    unsafe fn add(mut self, other: Self) -> Self {
        for lane in 0..N {
            self.0[lane] = self.0[lane].plus(other.0[lane]);
        }
        self
    }

    #[inline(always)]
    unsafe fn mul_add(self, other: Self, mut sum: Self) -> Self {
        for lane in 0..N {
            sum.0[lane] = sum.0[lane].plus(self.0[lane].times(other.0[lane]));
        }
        sum
    }
}
