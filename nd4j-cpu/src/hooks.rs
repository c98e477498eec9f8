//! The kernels that tiny, contiguous arrays may call without a plan: those that a plan would call.

use std::sync::LazyLock;

use nd4j_api::DataType;
use nd4j_api::backend::kernel::{Direct, Kernel};
use nd4j_api::backend::{MapOp, ReduceOp, StepKind};

use crate::machine::Machine;
use crate::{execute, gemm};

/// Up to this many elements, a plan takes about as long as cheap arithmetic does, or longer.
const TINY: usize = 4096;

// SAFETY: these give kernels of the kinds asked for, that this machine can run.
pub(crate) const HOOKS: Direct = unsafe {
    Direct::new(TINY)
        .with_map(map)
        .with_cast(cast)
        .with_reduce(reduce)
        .with_dot(dot)
        .with_product(gemm::direct)
        .with_program(execute::tiny::run)
};

#[inline]
fn map(op: MapOp, dtype: DataType, len: usize) -> Option<Kernel> {
    let step = Machine::host().kernels.step(StepKind::Apply(op), dtype, dtype)?;
    (len <= TINY).then_some(step.kernel)
}

#[inline]
fn cast(from: DataType, to: DataType, len: usize) -> Option<Kernel> {
    (len <= TINY).then_some(Machine::host().kernels.step(StepKind::Cast, from, to)?.kernel)
}

/// A planned reduction of so few is one call of the same kernel, and so has the same bits.
#[inline]
fn reduce(op: ReduceOp, dtype: DataType, len: usize) -> Option<Kernel> {
    (len <= TINY).then_some(Machine::host().kernels.reducer(op, dtype)?.along)
}

#[inline]
fn dot(dtype: DataType, len: usize) -> Option<Kernel> {
    static DOTS: LazyLock<[Option<Kernel>; DataType::ALL.len()]> =
        LazyLock::new(|| std::array::from_fn(|at| gemm::dot(DataType::ALL[at])));
    DOTS[dtype as usize].filter(|_| len <= TINY)
}
