//! Chooses the kernel for each step of a program.

use nd4j_api::DataType;
use nd4j_api::backend::MapOp;
use nd4j_api::backend::kernel::{self, Kernel, Loops, ScalarFn};

use super::{convert, magnitude};
use crate::level::{VectorLevel, by_level};
use crate::math;

/// The fastest kernel for `op` on operands of type `dtype`, and one that stores around the cache.
pub(crate) fn map(
    op: MapOp,
    dtype: DataType,
    level: VectorLevel,
) -> (Option<Kernel>, Option<Kernel>) {
    let kernel = math::kernel(op, dtype, level)
        .or_else(|| magnitude::kernel(op, dtype, level))
        .or_else(|| by_level!(level; None, None, kernel::map::<x86::Avx512>(op, dtype)))
        .or_else(|| by_level!(level; None, kernel::map::<x86::Avx2>(op, dtype)))
        .or_else(|| kernel::portable_map(op, dtype));
    (kernel, by_level!(level; None, kernel::map::<super::streaming::Streaming>(op, dtype)))
}

/// The fastest kernel for a cast.
pub(crate) fn cast(from: DataType, to: DataType, level: VectorLevel) -> Option<Kernel> {
    convert::kernel(from, to, level)
        .or_else(|| by_level!(level; None, kernel::cast::<x86::Avx2>(from, to)))
        .or_else(|| kernel::portable_cast(from, to))
}

/// The fastest kernel for choosing between values of type `dtype`.
pub(crate) fn select(dtype: DataType, level: VectorLevel) -> Option<Kernel> {
    struct Baseline;
    impl Loops for Baseline {
        fn kernel<F: ScalarFn>() -> Option<Kernel> {
            Some(kernel::run::<F>)
        }
    }
    by_level!(level; kernel::select::<Baseline>(dtype), kernel::select::<x86::Avx2>(dtype))
}

/// The scalar meanings, compiled again for wider vectors.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use nd4j_api::backend::StepKind;
    use nd4j_api::backend::kernel::{self, Kernel, Loops, ScalarFn};
    use nd4j_api::{DataType, Element};

    macro_rules! loops {
        ($name:ident, $features:literal, $wanted:ident) => {
            pub(super) struct $name;

            impl Loops for $name {
                fn kernel<F: ScalarFn>() -> Option<Kernel> {
                    #[target_feature(enable = $features)]
                    unsafe fn run<F: ScalarFn>(
                        len: usize,
                        out: *mut u8,
                        a: *const u8,
                        b: *const u8,
                        c: *const u8,
                    ) {
                        // SAFETY: the two functions ask the same of their callers.
                        unsafe { kernel::run::<F>(len, out, a, b, c) }
                    }
                    if const { $wanted::<F>() } { Some(run::<F>) } else { None }
                }
            }
        };
    }
    loops!(Avx2, "avx2,fma,f16c", gains_from_avx2);
    loops!(Avx512, "avx512f,avx512bw,avx512dq,avx512vl", gains_from_avx512);

    const fn gains_from_avx2<F: ScalarFn>() -> bool {
        match F::KIND {
            StepKind::Cast => {
                let (from, to) = (F::A::DTYPE, F::Out::DTYPE);
                // `convert` has the casts from floats to integers.
                is_common(from) && is_common(to) && !(from.is_float() && to.is_integer())
            }
            _ => kernel::is_cheap::<F>(),
        }
    }

    const fn gains_from_avx512<F: ScalarFn>() -> bool {
        kernel::is_cheap::<F>() && matches!(F::A::DTYPE, DataType::F32 | DataType::F64)
    }

    const fn is_common(dtype: DataType) -> bool {
        use DataType::*;
        matches!(dtype, Bool | U8 | I16 | I32 | I64 | F32 | F64)
    }
}
