//! Casts that the compiler does not vectorise from their scalar meaning.

use nd4j_api::DataType;
use nd4j_api::backend::kernel::Kernel;

use super::target::{self, Unary};
use crate::level::VectorLevel;

/// A kernel for the cast, where there is a better one than the scalar meaning gives.
pub(super) fn kernel(from: DataType, to: DataType, level: VectorLevel) -> Option<Kernel> {
    use DataType::*;
    Some(match (from, to) {
        (BF16, F32) => target::unary::<FromBrain>(level),
        (F32, BF16) => target::unary::<ToBrain>(level),
        (F16, F32) => target::unary::<FromHalf>(level),
        (F32, F16) => target::unary::<ToHalf>(level),
        _ => return None,
    })
}

/// Declares a [`Unary`] loop from what it does to one element.
macro_rules! each {
    ($name:ident, |$x:ident: $from:ty| -> $to:ty $body:block) => {
        struct $name;

        impl Unary for $name {
            #[inline(always)]
            unsafe fn run(len: usize, out: *mut u8, from: *const u8) {
                for i in 0..len {
                    // SAFETY: both runs have `len` elements of these types.
                    let ($x, slot) =
                        unsafe { (*from.cast::<$from>().add(i), out.cast::<$to>().add(i)) };
                    // SAFETY: as above.
                    unsafe { slot.write($body) };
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

/// Declares a [`Unary`] loop that `half` runs with the machine's conversion instructions.
macro_rules! by_slices {
    ($name:ident, $from:ty => $to:ty, |$source:ident, $target:ident| $convert:expr) => {
        struct $name;

        impl Unary for $name {
            #[inline(always)]
            unsafe fn run(len: usize, out: *mut u8, from: *const u8) {
                use half::slice::HalfFloatSliceExt;
                // SAFETY: both runs have `len` elements, and their sizes differ, so they are apart.
                // `out` is zeroed before it becomes a slice.
                let ($source, $target) = unsafe {
                    out.cast::<$to>().write_bytes(0, len);
                    (
                        std::slice::from_raw_parts(from.cast::<$from>(), len),
                        std::slice::from_raw_parts_mut(out.cast::<$to>(), len),
                    )
                };
                $convert
            }
        }
    };
}

by_slices!(FromHalf, half::f16 => f32, |halves, singles| halves.convert_to_f32_slice(singles));
by_slices!(ToHalf, f32 => half::f16, |singles, halves| halves.convert_from_f32_slice(singles));
