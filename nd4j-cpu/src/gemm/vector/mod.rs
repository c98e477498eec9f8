//! The little that the kernels need from a vector register.
//!
//! Everything here is inlined into a [`Routine`](crate::target::Routine), and that into [`Target::run`], which is the only
//! function compiled with a level's instructions. A closure would not inherit them, so none may
//! hold a vector operation.

mod complex;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use std::mem::{self, MaybeUninit};

pub(crate) use complex::Interleaved;
pub(crate) use lanes::Lanes;
use nd4j_api::{Element, Number};
#[cfg(target_arch = "aarch64")]
pub(crate) use neon::{F32x4, F64x2};
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{F32x4, F64x2};

use crate::target::Target;

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) type F32x4 = Lanes<f32, 4, crate::target::Baseline>;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) type F64x2 = Lanes<f64, 2, crate::target::Baseline>;

/// No vector has more lanes than this.
pub(crate) const MAX_LANES: usize = 16;

/// A register of `LANES` numbers, laid out as an array of them. All bits zero means all lanes zero.
///
/// # Safety
/// Every method needs `Target`'s instructions, and those with a pointer need the elements that they
/// name to be valid. Only the element's own alignment is assumed.
pub(crate) trait Vector: Copy {
    type Element: Number;
    type Target: Target;
    /// A running sum of products. All bits zero means an empty one.
    type Sum: Copy;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Element>();
    /// A tile's height, at most 6. With its width, it is chosen to fill the registers.
    const TILE_ROWS: usize;
    /// A tile's width in vectors, at most 4.
    const TILE_VECTORS: usize;
    /// Roughly how many cycles a multiply-add takes, when many are in flight.
    const CYCLES: f32;

    unsafe fn add(self, other: Self) -> Self;

    /// `self * other + sum`.
    unsafe fn mul_add(self, other: Self, sum: Self::Sum) -> Self::Sum;

    /// `row * factor + sums`. Reading `factor` here lets its parts be fetched one at a time.
    unsafe fn scale_add<const N: usize>(
        row: [Self; N],
        factor: *const Self::Element,
        sums: [Self::Sum; N],
    ) -> [Self::Sum; N];

    /// The value of a running sum.
    unsafe fn total(sum: Self::Sum) -> Self;

    /// `self * factor`
    #[inline(always)]
    unsafe fn scaled(self, factor: &Self::Element) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe { Self::total(Self::scale_add([self], factor, [Self::empty_sum()])[0]) }
    }

    #[inline(always)]
    unsafe fn empty_sum() -> Self::Sum {
        // SAFETY: a sum is plain numbers.
        unsafe { mem::zeroed() }
    }

    #[inline(always)]
    unsafe fn zero() -> Self {
        // SAFETY: a vector is plain numbers.
        unsafe { mem::zeroed() }
    }

    #[inline(always)]
    unsafe fn load(from: *const Self::Element) -> Self {
        // SAFETY: the caller vouches for `LANES` elements.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Element) {
        // SAFETY: the caller vouches for `LANES` elements.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// Loads `count <= LANES` elements, and zeros after them.
    #[inline(always)]
    unsafe fn load_first(from: *const Self::Element, count: usize) -> Self {
        // SAFETY: the caller vouches for `count` elements, and the vector has room for them.
        unsafe {
            if count == Self::LANES {
                return Self::load(from);
            }
            let mut vector = Self::zero();
            copy_fewer::<Self>(from, (&raw mut vector).cast(), count);
            vector
        }
    }

    /// Stores the first `count <= LANES` elements.
    #[inline(always)]
    unsafe fn store_first(self, to: *mut Self::Element, count: usize) {
        // SAFETY: the caller vouches for `count` elements, and the vector holds that many.
        unsafe {
            if count == Self::LANES {
                return self.store(to);
            }
            let copy = self;
            copy_fewer::<Self>((&raw const copy).cast(), to, count);
        }
    }

    /// Builds a vector from its lanes.
    #[inline(always)]
    unsafe fn from_fn(lane: impl Fn(usize) -> Self::Element) -> Self {
        let mut vector = MaybeUninit::<Self>::uninit();
        // SAFETY: the loop writes each lane, and nothing else.
        unsafe {
            for index in 0..Self::LANES {
                vector.as_mut_ptr().cast::<Self::Element>().add(index).write(lane(index));
            }
            vector.assume_init()
        }
    }

    /// The lanes, followed by zeros.
    #[inline(always)]
    unsafe fn to_array(self) -> [Self::Element; MAX_LANES] {
        const { assert!(Self::LANES <= MAX_LANES) };
        let mut lanes = [Self::Element::ZERO; MAX_LANES];
        // SAFETY: the array is long enough, as just asserted.
        unsafe { self.store(lanes.as_mut_ptr()) };
        lanes
    }

    /// Adds up the lanes pairwise.
    #[inline(always)]
    unsafe fn add_lanes(self) -> Self::Element {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let mut sums = self;
            for level in (0..Self::LANES.ilog2()).rev() {
                let lanes = sums.to_array();
                sums = sums.add(Self::from_fn(|lane| lanes[lane ^ (1 << level)]));
            }
            sums.to_array()[0]
        }
    }
}

/// Copies `count < V::LANES` elements in pieces of fixed size, which is far quicker than `memcpy`.
///
/// # Safety
/// Both pointers are valid for `count` elements, and do not overlap.
#[inline(always)]
unsafe fn copy_fewer<V: Vector>(from: *const V::Element, to: *mut V::Element, count: usize) {
    for level in 0..V::LANES.ilog2() {
        let piece = 1 << level;
        if count & piece != 0 {
            let start = count & !(2 * piece - 1);
            // SAFETY: `start + piece` keeps only some of `count`'s bits, so it is no larger.
            unsafe { to.add(start).copy_from_nonoverlapping(from.add(start), piece) };
        }
    }
}

/// Declares a vector from its intrinsics. Any further methods replace the defaults.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! register_vector {
    (
        $name:ident($register:ty): $element:ty, $target:ty, tile $rows:literal x $vectors:literal,
        $splat:ident, $add:ident, |$x:ident, $y:ident, $sum:ident| $mul_add:expr
        $(, load |$from:ident, $loaded:ident| $load_first:expr
        $(, store |$value:ident, $to:ident, $stored:ident| $store_first:expr)?)?
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(crate) struct $name($register);

        impl Vector for $name {
            type Element = $element;
            type Target = $target;
            type Sum = Self;
            const TILE_ROWS: usize = $rows;
            const TILE_VECTORS: usize = $vectors;
            const CYCLES: f32 = 0.5;

            #[inline(always)]
            unsafe fn scale_add<const N: usize>(row: [Self; N], factor: *const $element, mut sums: [Self; N]) -> [Self; N] {
                for j in 0..N {
                    // SAFETY: the caller vouches for the instructions and the factor.
                    sums[j] = unsafe { row[j].mul_add(Self($splat(*factor.cast())), sums[j]) };
                }
                sums
            }

            #[inline(always)]
            unsafe fn total(sum: Self) -> Self {
                sum
            }

            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                // SAFETY: the caller vouches for the instructions.
                Self(unsafe { $add(self.0, other.0) })
            }

            #[inline(always)]
            unsafe fn mul_add(self, other: Self, sum: Self) -> Self {
                let ($x, $y, $sum) = (self.0, other.0, sum.0);
                // SAFETY: the caller vouches for the instructions.
                Self(unsafe { $mul_add })
            }

            $(
                #[inline(always)]
                unsafe fn load_first($from: *const $element, $loaded: usize) -> Self {
                    // SAFETY: the mask admits only the elements that the caller vouches for.
                    Self(unsafe { $load_first })
                }

                $(
                    #[inline(always)]
                    unsafe fn store_first(self, $to: *mut $element, $stored: usize) {
                        let $value = self.0;
                        // SAFETY: the mask admits only the elements that the caller vouches for.
                        unsafe { $store_first }
                    }
                )?
            )?
        }
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(crate) use register_vector;
