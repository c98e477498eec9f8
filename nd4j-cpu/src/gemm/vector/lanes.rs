//! A vector made of an array, which the compiler maps to registers by itself.

use std::marker::PhantomData;

use super::{Scalar, Target, Vector};

/// `N` numbers, for kernels compiled for `I`. `N` is a power of two.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::gemm) struct Lanes<T, const N: usize, I>([T; N], PhantomData<I>);

impl<T: Scalar, const N: usize, I: Target> Vector for Lanes<T, N, I> {
    type Element = T;
    type Target = I;
    const TILE_ROWS: usize = 4;
    const TILE_VECTORS: usize = 2;
    const CYCLES: f32 = 1.0;

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        Self([value; N], PhantomData)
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
