//! Casts that the compiler does not vectorise from their scalar meaning.

use std::marker::PhantomData;
use std::ptr::null;
use std::slice;

use half::f16;
use half::slice::HalfFloatSliceExt;
use nd4j_api::backend::kernel::Kernel;
use nd4j_api::{DataType, Element};
use num_traits::Bounded;

use super::guarded::{Each, Guarded};
use super::target::{self, Loop};
use crate::level::VectorLevel;

/// A kernel for the cast, where there is a better one than the scalar meaning gives.
pub(super) fn kernel(from: DataType, to: DataType, level: VectorLevel) -> Option<Kernel> {
    use DataType::*;
    macro_rules! to_integers {
        ($float:ty: $($dtype:ident $int:ty),*) => {
            match to {
                $($dtype => target::kernel::<Each<Truncate<$float, $int>>>(level),)*
                _ => return None,
            }
        };
        ($float:ty) => {
            to_integers!($float: I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
        };
    }
    Some(match (from, to) {
        (BF16, F32) => target::kernel::<FromBrain>(level),
        (F32, BF16) => target::kernel::<ToBrain>(level),
        (F64, BF16) => target::kernel::<ThroughOdd<ToBrain>>(level),
        (F16, F32) => target::kernel::<FromHalf>(level),
        (F32, F16) => target::kernel::<ToHalf>(level),
        (F64, F16) => target::kernel::<ThroughOdd<ToHalf>>(level),
        (F32, _) => to_integers!(f32),
        (F64, _) => to_integers!(f64),
        _ => return None,
    })
}

/// A float's whole part. Vectors convert only to `i32`, and do not saturate.
struct Truncate<F, I>(PhantomData<(F, I)>);

impl<F: Element + PartialOrd, I: Element + Bounded> Guarded for Truncate<F, I> {
    type A = F;
    type B = ();
    type Out = I;

    #[inline(always)]
    fn is_ordinary(x: F, (): ()) -> bool {
        let above = I::min_value().cast::<f64>().max(i32::MIN.into()) - 1.0;
        let below = I::max_value().cast::<f64>().min(i32::MAX.into()) + 1.0;
        (x > above.cast()) & (x < below.cast())
    }

    #[inline(always)]
    unsafe fn quick(x: F, (): ()) -> I {
        // SAFETY: the whole part of an ordinary value is an `i32`.
        unsafe { x.cast::<f64>().to_int_unchecked::<i32>() }.cast()
    }

    #[inline(always)]
    fn general(x: F, (): ()) -> I {
        x.cast()
    }
}

/// Declares a [`Loop`] from what it does to one element.
macro_rules! each {
    ($(#[$doc:meta])* $name:ident, |$x:ident: $from:ty| -> $to:ty $body:block) => {
        $(#[$doc])*
        struct $name;

        impl Loop for $name {
            #[inline(always)]
            unsafe fn run(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
                let convert = |$x: $from| $body;
                for i in 0..len {
                    // SAFETY: both runs have `len` elements of these types.
                    unsafe { out.cast::<$to>().add(i).write(convert(*from.cast::<$from>().add(i))) };
                }
            }
        }
    };
}

each!(FromBrain, |bits: u16| -> u32 { u32::from(bits) << 16 });

each!(ToBrain, |x: f32| -> u16 {
    const QUIET: u32 = 1 << 22;
    let bits = x.to_bits();
    let to_even = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    ((if x.is_nan() { bits | QUIET } else { to_even }) >> 16) as u16
});

each!(
    /// Keeps 13 bits of the fraction, and sets the last if any were lost. That is exact in `f32`
    /// throughout the range of either half, and rounds to one as the whole value would.
    ToOdd,
    |bits: u64| -> f32 {
        const LOST: u64 = (1 << (52 - 13)) - 1;
        f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32
    }
);

/// Rounds `f64` to a half, once, by way of `L`, which rounds `f32`.
struct ThroughOdd<L>(PhantomData<L>);

impl<L: Loop> Loop for ThroughOdd<L> {
    #[inline(always)]
    unsafe fn run(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
        const PIECE: usize = 256;
        let mut singles = std::mem::MaybeUninit::<[f32; PIECE]>::uninit();
        for start in (0..len).step_by(PIECE) {
            let (count, singles) = (PIECE.min(len - start), singles.as_mut_ptr().cast());
            // SAFETY: the piece lies within both runs, and fits in `singles`.
            unsafe {
                ToOdd::run(count, singles, from.add(start * size_of::<f64>()), null());
                L::run(count, out.add(start * size_of::<f16>()), singles, null());
            }
        }
    }
}

/// Declares a [`Loop`] that `half` runs with the machine's conversion instructions.
macro_rules! by_slices {
    ($name:ident, $from:ty => $to:ty, |$source:ident, $target:ident| $convert:expr) => {
        struct $name;

        impl Loop for $name {
            #[inline(always)]
            unsafe fn run(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
                let (from, out) = (from.cast::<$from>(), out.cast::<$to>());
                // SAFETY: both runs have `len` elements, and their sizes differ, so they are apart.
                // `out` is zeroed before it becomes a slice.
                let ($source, $target) = unsafe {
                    out.write_bytes(0, len);
                    (slice::from_raw_parts(from, len), slice::from_raw_parts_mut(out, len))
                };
                $convert
            }
        }
    };
}

by_slices!(FromHalf, f16 => f32, |halves, singles| halves.convert_to_f32_slice(singles));
by_slices!(ToHalf, f32 => f16, |singles, halves| halves.convert_from_f32_slice(singles));
