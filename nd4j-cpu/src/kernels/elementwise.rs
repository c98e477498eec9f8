//! Chooses the kernel for each step of a program.

use nd4j_api::DataType;
use nd4j_api::backend::kernel::{self, Kernel};
use nd4j_api::backend::{MapOp, Program, StepKind};

use super::{convert, magnitude};
use crate::level::{Isa, VectorLevel};
use crate::math::{self, Function};

/// The fastest kernel for `op` on operands of type `dtype`.
pub(crate) fn map_kernel(op: MapOp, dtype: DataType, level: VectorLevel) -> Option<Kernel> {
    let vectorised = match (function(op), dtype, level.isa()) {
        (Some(function), DataType::F32, _) => math::kernel_f32(function, level),
        (Some(function), DataType::F64, _) => math::kernel_f64(function, level),
        _ if op == MapOp::Hypot || (op == MapOp::Abs && dtype.is_complex()) => {
            magnitude::kernel(op, dtype, level)
        }
        (.., Isa::Baseline) => None,
        #[cfg(target_arch = "x86_64")]
        (_, DataType::F32 | DataType::F64, Isa::Avx512) => kernel::map::<x86::Avx512>(op, dtype),
        #[cfg(target_arch = "x86_64")]
        _ => kernel::map::<x86::Avx2>(op, dtype),
    };
    vectorised.or_else(|| kernel::portable_map(op, dtype))
}

/// A kernel for `op` that stores around the cache, if there is one. Its `out` must be apart from its
/// operands, and not be used before [`end_streaming`](super::end_streaming).
pub(crate) fn streaming_kernel(op: MapOp, dtype: DataType, level: VectorLevel) -> Option<Kernel> {
    match (level.isa(), op, dtype) {
        (Isa::Baseline, ..) => None,
        #[cfg(target_arch = "x86_64")]
        _ => kernel::map::<super::streaming::Streaming>(op, dtype),
    }
}

/// The fastest kernel for a cast.
pub(crate) fn cast_kernel(from: DataType, to: DataType, level: VectorLevel) -> Option<Kernel> {
    let widened = || match level.isa() {
        Isa::Baseline => None,
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 | Isa::Avx512 => kernel::cast::<x86::Avx2>(from, to),
    };
    convert::kernel(from, to, level).or_else(widened).or_else(|| kernel::portable_cast(from, to))
}

/// The fastest kernel for the step at `index`, which is neither an input nor a constant.
pub(crate) fn step_kernel(program: &Program, index: usize, level: VectorLevel) -> Option<Kernel> {
    let step = program.steps()[index];
    let from = program.steps()[step.args().next()?].dtype();
    match (step.kind(), level.isa()) {
        (StepKind::Apply(op), _) => map_kernel(op, from, level),
        (StepKind::Cast, _) => cast_kernel(from, step.dtype(), level),
        (_, Isa::Baseline) => kernel::portable(program, index),
        #[cfg(target_arch = "x86_64")]
        _ => kernel::step::<x86::Avx2>(program, index).or_else(|| kernel::portable(program, index)),
    }
}

/// Roughly how long a byte takes to come from the second-level cache, or to go there.
pub(crate) const PICOSECONDS_PER_BYTE: usize = 15;

/// Roughly how long a step takes for each element, which decides when threads pay.
pub(crate) fn picoseconds(kind: StepKind, from: DataType, to: DataType) -> usize {
    let size = from.size().max(to.size());
    match kind {
        StepKind::Apply(MapOp::Divide | MapOp::Reciprocal | MapOp::Sqrt) if from.is_float() => {
            40 * size
        }
        _ if kernel::is_cheap_step(kind, from, to) => 10 * size,
        StepKind::Apply(op) if function(op).is_some() && from.is_float() => 150 * size,
        StepKind::Apply(MapOp::Hypot | MapOp::Abs) => 100 * size,
        StepKind::Apply(_) => 5000,
        _ => 40 * size,
    }
}

#[inline]
fn function(op: MapOp) -> Option<Function> {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match op {
                $(MapOp::$name => Some(Function::$name),)*
                _ => None,
            }
        };
    }
    same_names! {
        Exp Exp2 Expm1 Log Log2 Log10 Log1p Pow Cbrt Rem Remainder Sin Cos Tan Asin Acos Atan Atan2
        Sinh Cosh Tanh Asinh Acosh Atanh Sigmoid Erf
    }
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
