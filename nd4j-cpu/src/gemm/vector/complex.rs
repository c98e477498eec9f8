//! Complex vectors, built on real ones.
//!
//! `z · w` is `z · re w + i · (z · im w)`. The two real products are summed apart, so the turn by
//! `i` is made only once, at the end.

use num_complex::Complex;
use num_traits::{Float, One};

use nd4j_api::Number;

use super::Vector;

/// Complex numbers, their parts alternating in the lanes of `V`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Interleaved<V>(V);

impl<V> Vector for Interleaved<V>
where
    V: Vector<Element: Float, Sum = V>,
    Complex<V::Element>: Number,
{
    type Element = Complex<V::Element>;
    type Target = V::Target;
    type Sum = [V; 2];
    const TILE_ROWS: usize = V::TILE_ROWS / 2;
    const TILE_VECTORS: usize = V::TILE_VECTORS;
    const CYCLES: f32 = 2.0 * V::CYCLES;

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        // SAFETY: the caller vouches for the instructions.
        Self(unsafe { self.0.add(other.0) })
    }

    #[inline(always)]
    unsafe fn mul_add(self, other: Self, [by_re, by_im]: [V; 2]) -> [V; 2] {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let parts = other.0.to_array();
            let (re, im) =
                (V::from_fn(|lane| parts[lane & !1]), V::from_fn(|lane| parts[lane | 1]));
            [self.0.mul_add(re, by_re), self.0.mul_add(im, by_im)]
        }
    }

    #[inline(always)]
    unsafe fn scale_add<const N: usize>(
        row: [Self; N],
        factor: *const Self::Element,
        mut sums: [[V; 2]; N],
    ) -> [[V; 2]; N] {
        // Finishing with one part before the other saves the register that a full tile lacks.
        #[expect(clippy::needless_range_loop, reason = "`part` also picks the factor")]
        for part in 0..2 {
            for j in 0..N {
                // SAFETY: the caller vouches for the instructions and for the factor's two parts.
                [sums[j][part]] = unsafe {
                    V::scale_add([row[j].0], factor.cast::<V::Element>().add(part), [sums[j][part]])
                };
            }
        }
        sums
    }

    #[inline(always)]
    unsafe fn total([by_re, by_im]: [V; 2]) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let (parts, one) = (by_im.to_array(), V::Element::one());
            let signs = V::from_fn(|lane| if lane % 2 == 0 { -one } else { one });
            Self(V::from_fn(|lane| parts[lane ^ 1]).mul_add(signs, by_re))
        }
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
