//! Chooses the kernel for each step of a program.

use nd4j_api::backend::kernel::{self, Kernel, Loops, ScalarFn};
use nd4j_api::backend::{MapOp, StepKind};
use nd4j_api::{DataType, Element};

use super::{convert, magnitude, quotient};
use crate::level::{VectorLevel, by_level};
use crate::math;
use crate::target::{self, Target};

/// The fastest kernel for `op` on operands of type `dtype`, and one that stores around the cache.
pub(crate) fn map(op: MapOp, dtype: DataType, level: VectorLevel) -> [Option<Kernel>; 2] {
    let kernel = math::kernel(op, dtype, level)
        .or_else(|| magnitude::kernel(op, dtype, level))
        .or_else(|| quotient::kernel(op, dtype, level))
        .or_else(|| by_level!(level; None, None, kernel::map::<target::Avx512>(op, dtype)))
        .or_else(|| by_level!(level; None, kernel::map::<target::Avx2>(op, dtype)))
        .or_else(|| kernel::portable_map(op, dtype));
    [kernel, by_level!(level; None, kernel::map::<super::streaming::Streaming>(op, dtype))]
}

/// The fastest kernel for a cast.
pub(crate) fn cast(from: DataType, to: DataType, level: VectorLevel) -> Option<Kernel> {
    convert::kernel(from, to, level)
        .or_else(|| by_level!(level; None, kernel::cast::<target::Avx2>(from, to)))
        .or_else(|| kernel::portable_cast(from, to))
}

/// The fastest kernel for choosing between values of type `dtype`.
pub(crate) fn select(dtype: DataType, level: VectorLevel) -> Option<Kernel> {
    by_level!(level; kernel::select::<target::Baseline>(dtype), kernel::select::<target::Avx2>(dtype))
}

/// The kernel for the incomplete beta function, which no vector level would speed up.
pub(crate) fn betainc(dtype: DataType) -> Option<Kernel> {
    struct Plain;
    impl Loops for Plain {
        fn kernel<F: ScalarFn>() -> Option<Kernel> {
            Some(kernel::run::<F>)
        }
    }
    kernel::betainc::<Plain>(dtype)
}

/// Compiles the scalar meanings again for a target, where they gain from it.
macro_rules! loops {
    ($target:ident, $gains:expr) => {
        impl Loops for target::$target {
            fn kernel<F: ScalarFn>() -> Option<Kernel> {
                if const { $gains } { Some(Self::each::<F>()) } else { None }
            }
        }
    };
}
loops!(Baseline, is_worth_compiling::<F>());
#[cfg(target_arch = "x86_64")]
loops!(Avx2, is_worth_compiling::<F>());
#[cfg(target_arch = "x86_64")]
loops!(Avx512, is_worth_compiling::<F>() && matches!(F::A::DTYPE, DataType::F32 | DataType::F64));

const fn is_worth_compiling<F: ScalarFn>() -> bool {
    const fn is_common(dtype: DataType) -> bool {
        use DataType::*;
        matches!(dtype, Bool | U8 | I16 | I32 | I64 | F32 | F64)
    }
    let (from, to) = (F::A::DTYPE, F::Out::DTYPE);
    match F::KIND {
        // `convert` has the casts from floats to integers.
        StepKind::Cast => is_common(from) && is_common(to) && !(from.is_float() && to.is_integer()),
        _ => kernel::is_cheap::<F>(),
    }
}
