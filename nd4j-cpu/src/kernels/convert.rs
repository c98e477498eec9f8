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
use crate::level::VectorLevel;
use crate::target::{self, Loop};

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

impl<F, I: Element> Truncate<F, I> {
    /// Whether the limits of `I` are exact in `F` and within `i32`, so that values can be held to them.
    #[inline(always)]
    fn clamps() -> bool {
        size_of::<I>() <= 2 || (I::DTYPE == DataType::I32 && size_of::<F>() == 8)
    }
}

impl<F: Element + PartialOrd, I: Element + Bounded> Guarded for Truncate<F, I> {
    type A = F;
    type B = ();
    type Out = I;

    #[inline(always)]
    fn is_ordinary(x: F, (): ()) -> bool {
        if Self::clamps() {
            return true;
        }
        let above = I::min_value().cast::<f64>().max(i32::MIN.into()) - 1.0;
        let below = I::max_value().cast::<f64>().min(i32::MAX.into()) + 1.0;
        (x > above.cast()) & (x < below.cast())
    }

    #[inline(always)]
    unsafe fn quick(x: F, (): ()) -> I {
        let (least, greatest) = (I::min_value().cast::<F>(), I::max_value().cast::<F>());
        let x = match Self::clamps() {
            true => {
                let x = if x.eq(&x) { x } else { F::ZERO };
                let x = if x > least { x } else { least };
                if x < greatest { x } else { greatest }
            }
            false => x,
        };
        // SAFETY: the whole part of a clamped or ordinary value is an `i32`.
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
            unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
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
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
        const PIECE: usize = 256;
        let mut singles = std::mem::MaybeUninit::<[f32; PIECE]>::uninit();
        for start in (0..len).step_by(PIECE) {
            let (count, singles) = (PIECE.min(len - start), singles.as_mut_ptr().cast());
            // SAFETY: the piece lies within both runs, and fits in `singles`.
            unsafe {
                ToOdd::run::<AVX2>(count, singles, from.add(start * size_of::<f64>()), null());
                L::run::<AVX2>(count, out.add(start * size_of::<f16>()), singles, null());
            }
        }
    }
}

/// Declares a [`Loop`] that uses F16C, or else leaves the choice of instructions to `half`.
macro_rules! by_slices {
    ($name:ident, $from:ty => $to:ty, $f16c:ident, |$source:ident, $target:ident| $convert:expr) => {
        struct $name;

        impl Loop for $name {
            #[inline(always)]
            unsafe fn run<const AVX2: bool>(
                len: usize,
                out: *mut u8,
                from: *const u8,
                _: *const u8,
            ) {
                let (from, out) = (from.cast::<$from>(), out.cast::<$to>());
                #[cfg(target_arch = "x86_64")]
                if AVX2 && len >= 8 {
                    // The last group overlaps the one before, so that there is no tail.
                    // SAFETY: each group is within both runs, which are apart, and there is F16C.
                    return unsafe {
                        for group in 0..(len - 1) / 8 {
                            f16c::$f16c(out.add(8 * group), from.add(8 * group));
                        }
                        f16c::$f16c(out.add(len - 8), from.add(len - 8))
                    };
                }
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

by_slices!(FromHalf, f16 => f32, widen, |halves, singles| halves.convert_to_f32_slice(singles));
by_slices!(ToHalf, f32 => f16, narrow, |singles, halves| halves.convert_from_f32_slice(singles));

/// Conversions of eight elements, which must be readable and writable.
#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::*;

    use half::f16;

    #[inline]
    #[target_feature(enable = "avx,f16c")]
    pub(super) unsafe fn widen(out: *mut f32, from: *const f16) {
        // SAFETY: the caller vouches for the elements.
        unsafe { _mm256_storeu_ps(out, _mm256_cvtph_ps(_mm_loadu_si128(from.cast()))) }
    }

    #[inline]
    #[target_feature(enable = "avx,f16c")]
    pub(super) unsafe fn narrow(out: *mut f16, from: *const f32) {
        // SAFETY: the caller vouches for the elements.
        unsafe {
            let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_loadu_ps(from));
            _mm_storeu_si128(out.cast(), halves);
        }
    }
}
