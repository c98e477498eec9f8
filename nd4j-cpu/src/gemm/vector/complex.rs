//! Complex vectors, built on real ones.
//!
//! `z · w` is `z · re w + iz · im w`: two real multiply-adds, once `z` has been turned by a quarter.

use std::ops::Neg;

use num_complex::Complex;

use super::{Scalar, Vector};

/// Complex numbers, their parts alternating in the lanes of `V`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::gemm) struct Interleaved<V>(V);

impl<V: Vector<Element: Neg<Output = V::Element>>> Interleaved<V> {
    /// `self * (re + i·im) + sum`, where `re` and `im` hold each part twice over.
    #[inline(always)]
    unsafe fn mul_parts_add(self, re: V, im: V, sum: Self) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let parts = self.0.to_array();
            let turned =
                V::from_fn(|lane| if lane % 2 == 0 { -parts[lane + 1] } else { parts[lane - 1] });
            Self(turned.mul_add(im, self.0.mul_add(re, sum.0)))
        }
    }
}

impl<V> Vector for Interleaved<V>
where
    V: Vector<Element: Neg<Output = V::Element>>,
    Complex<V::Element>: Scalar,
{
    type Element = Complex<V::Element>;
    type Target = V::Target;
    // The turned vectors take the registers of one row.
    const TILE_ROWS: usize = V::TILE_ROWS - 1;
    const TILE_VECTORS: usize = V::TILE_VECTORS;
    const CYCLES: f32 = 2.0 * V::CYCLES;

    #[inline(always)]
    unsafe fn splat(value: Self::Element) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe { Self::from_fn(|_| value) }
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        // SAFETY: the caller vouches for the instructions.
        Self(unsafe { self.0.add(other.0) })
    }

    #[inline(always)]
    unsafe fn mul_add(self, other: Self, sum: Self) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let parts = other.0.to_array();
            self.mul_parts_add(
                V::from_fn(|lane| parts[lane & !1]),
                V::from_fn(|lane| parts[lane | 1]),
                sum,
            )
        }
    }

    #[inline(always)]
    unsafe fn scale_add(self, factor: Self::Element, sum: Self) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe { self.mul_parts_add(V::splat(factor.re), V::splat(factor.im), sum) }
    }

    #[inline(always)]
    unsafe fn load_first(from: *const Self::Element, count: usize) -> Self {
        // SAFETY: a complex number is its two parts, side by side.
        Self(unsafe { V::load_first(from.cast(), 2 * count) })
    }

    #[inline(always)]
    unsafe fn store_first(self, to: *mut Self::Element, count: usize) {
        // SAFETY: a complex number is its two parts, side by side.
        unsafe { self.0.store_first(to.cast(), 2 * count) }
    }
}
