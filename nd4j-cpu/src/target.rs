//! Compiles a loop that is written once for each vector level.

use std::mem::MaybeUninit;

use nd4j_api::backend::kernel::{self, Kernel, ScalarFn};

use crate::level::{VectorLevel, by_level};

/// A loop with the signature of a [`Kernel`], over one operand or two.
pub(crate) trait Loop {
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

/// A vector level as a type. Each method runs a loop compiled for it, and needs a machine that has it,
/// besides what the loop needs.
pub(crate) trait Target: Copy {
    unsafe fn run<R: Routine>(args: &R::Args);

    fn kernel<L: Loop>() -> Kernel;

    /// The loop over a function of single elements.
    fn each<F: ScalarFn>() -> Kernel;
}

/// Each target has a module of its own, so that they are compiled side by side.
macro_rules! target {
    ($module:ident::$name:ident, $avx2:literal $(, $features:literal)?) => {
        pub(crate) use $module::$name;

        mod $module {
            use super::*;

            #[derive(Clone, Copy)]
            pub(crate) struct $name;

            $(#[target_feature(enable = $features)])?
            unsafe fn looped<L: Loop>(len: usize, out: *mut u8, a: *const u8, b: *const u8, _: *const u8) {
                // SAFETY: a kernel's caller promises what the loop needs.
                unsafe { L::run::<$avx2>(len, out, a, b) }
            }

            $(#[target_feature(enable = $features)])?
            unsafe fn each<F: ScalarFn>(len: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8) {
                // SAFETY: the two functions ask the same of their callers.
                unsafe { kernel::run::<F>(len, out, a, b, c) }
            }

            impl Target for $name {
                #[inline(never)]
                $(#[target_feature(enable = $features)])?
                unsafe fn run<R: Routine>(args: &R::Args) {
                    // SAFETY: the caller vouches for the arguments and for the instructions.
                    unsafe { R::run::<$avx2>(args) }
                }

                fn kernel<L: Loop>() -> Kernel { looped::<L> }

                fn each<F: ScalarFn>() -> Kernel { each::<F> }
            }
        }
    };
}
target!(baseline::Baseline, false);
#[cfg(target_arch = "x86_64")]
target!(avx2::Avx2, true, "avx2,fma,f16c");
#[cfg(target_arch = "x86_64")]
target!(avx512::Avx512, true, "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl");
// These need more than a level proves; see `machine::dot_products`.
#[cfg(target_arch = "x86_64")]
target!(avx_vnni::AvxVnni, true, "avx2,fma,f16c,avxvnni");
#[cfg(target_arch = "x86_64")]
target!(vnni::Vnni, true, "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni");
#[cfg(target_arch = "x86_64")]
target!(bf16::Bf16, true, "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512bf16");

/// `L` at `level`, but no wider than AVX2: such loops wait for memory, not for arithmetic.
#[inline]
pub(crate) fn kernel<L: Loop>(level: VectorLevel) -> Kernel {
    by_level!(level; Baseline::kernel::<L>(), Avx2::kernel::<L>())
}

/// `L` at `level`, for a loop that waits for arithmetic.
pub(crate) fn widest<L: Loop>(level: VectorLevel) -> Kernel {
    by_level!(level; Baseline::kernel::<L>(), Avx2::kernel::<L>(), Avx512::kernel::<L>())
}

/// As [`kernel()`].
#[inline]
pub(crate) fn routine<R: Routine>(level: VectorLevel) -> unsafe fn(&R::Args) {
    by_level!(level; Baseline::run::<R>, Avx2::run::<R>)
}

/// As [`widest`].
pub(crate) fn widest_routine<R: Routine>(level: VectorLevel) -> unsafe fn(&R::Args) {
    by_level!(level; Baseline::run::<R>, Avx2::run::<R>, Avx512::run::<R>)
}

/// Ends one turn of a loop whose body is a group of lanes. It costs no instruction, and stops the
/// compiler from vectorising across the turns instead, by gathering single elements.
#[inline(always)]
pub(crate) fn end_group() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

/// [`std::array::from_fn`], which brings ten more functions to compile for each closure that it is given.
#[inline(always)]
pub(crate) fn array_of<T: Copy, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let (mut all, mut index) = (MaybeUninit::<[T; N]>::uninit(), 0);
    while index < N {
        // SAFETY: the index is within the array.
        unsafe { all.as_mut_ptr().cast::<T>().add(index).write(element(index)) };
        index += 1;
    }
    // SAFETY: every element has been written.
    unsafe { all.assume_init() }
}
