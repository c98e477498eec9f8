//! Vector kernels for the transcendental functions, roots and remainders of `f32` and `f64`.
//!
//! Each algorithm is written once, as a method of [`lanes::Lanes`], for any width and both element
//! types. An instruction set supplies only a [`register::Register`] of correctly rounded
//! operations, so all of them give the same numbers. Results are within 4 ULP, and depend on
//! nothing but their own operands: the end of a run takes the same code as its middle.

// Other architectures have no registers to run the algorithms on.
#![cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused))]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod exponential;
mod functions;
mod hyperbolic;
mod lanes;
mod logarithm;
#[cfg(target_arch = "aarch64")]
mod neon;
mod polynomials;
mod power;
mod register;
mod remainder;
mod root;
mod run;
#[cfg(test)]
mod tests;
mod trigonometric;

pub(crate) use functions::Function;

use crate::level::{VectorLevel, by_level};

/// Writes a function of `len` contiguous elements of `a`, and of `b` if it has two operands, to `out`.
///
/// # Safety
/// Each operand in use is readable, and `out` writable, for `len` aligned elements of the kernel's
/// type. `out` may be uninitialised, and either equals an operand or does not overlap it.
pub(crate) type RunFn =
    unsafe fn(len: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8);

macro_rules! kernels {
    ($($name:ident),*) => {$(
        /// The kernel at `level`, or `None` where that level has no fused multiply-add.
        pub(crate) fn $name(function: Function, level: VectorLevel) -> Option<RunFn> {
            #[cfg(target_arch = "aarch64")]
            let baseline = Some(neon::$name(function));
            #[cfg(not(target_arch = "aarch64"))]
            let baseline = None;
            by_level!(level; baseline, Some(avx2::$name(function)), Some(avx512::$name(function)))
        }
    )*};
}

kernels!(kernel_f32, kernel_f64);
