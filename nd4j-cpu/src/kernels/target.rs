//! Compiles a loop that is written once, both for the baseline and for AVX2.
//!
//! AVX-512 machines run the AVX2 versions: these loops wait for memory, not for arithmetic.

use nd4j_api::backend::kernel::Kernel;

use crate::level::{VectorLevel, by_level};

/// A loop with the signature of a [`Kernel`], over one operand or two.
pub(super) trait Loop {
    /// Implementations are `#[inline(always)]`, and so take on their caller's instructions.
    ///
    /// # Safety
    /// Each operand in use holds `len` elements, and `out` has room for the results. If `AVX2`,
    /// the machine has it, and F16C.
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, a: *const u8, b: *const u8);
}

/// A loop whose arguments are gathered in one value.
pub(crate) trait Routine {
    type Args;

    /// Implementations are `#[inline(always)]`, and so take on their caller's instructions.
    ///
    /// # Safety
    /// As `Args` documents. If `AVX2`, the machine has it.
    unsafe fn run<const AVX2: bool>(args: &Self::Args);
}

macro_rules! versions {
    ($(#[$features:meta])* $avx2:literal) => {
        use super::{Routine, Loop};

        $(#[$features])*
        pub(super) unsafe fn kernel<L: Loop>(
            len: usize,
            out: *mut u8,
            a: *const u8,
            b: *const u8,
            _: *const u8,
        ) {
            // SAFETY: a kernel's caller promises what the loop needs.
            unsafe { L::run::<$avx2>(len, out, a, b) }
        }

        $(#[$features])*
        pub(super) unsafe fn routine<R: Routine>(args: &R::Args) {
            // SAFETY: the caller vouches for the arguments, and its level for the instructions.
            unsafe { R::run::<$avx2>(args) }
        }
    };
}

mod baseline {
    versions!(false);
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    versions!(
        #[target_feature(enable = "avx2,fma,f16c")]
        true
    );
}

#[inline]
pub(super) fn kernel<L: Loop>(level: VectorLevel) -> Kernel {
    by_level!(level; baseline::kernel::<L>, avx2::kernel::<L>)
}

#[inline]
pub(crate) fn routine<R: Routine>(level: VectorLevel) -> unsafe fn(&R::Args) {
    by_level!(level; baseline::routine::<R>, avx2::routine::<R>)
}

/// Ends one turn of a loop whose body is a group of lanes. It costs no instruction, and stops the
/// compiler from vectorising across the turns instead, by gathering single elements.
#[inline(always)]
pub(super) fn end_group() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}
