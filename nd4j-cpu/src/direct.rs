//! The kernels that arrays may call without a plan: those whose work is too little to share.

use nd4j_api::DataType;
use nd4j_api::backend::kernel::{Direct, Kernel};
use nd4j_api::backend::{MapOp, ReduceOp, StepKind};

use crate::kernels::{self, PICOSECONDS_PER_BYTE, Reducer};
use crate::level::VectorLevel;
use crate::threads::is_worth_sharing;
use crate::{matmul, reduce};

/// Up to this many elements, a plan adds more than a tenth to the time of a copy.
const LIMIT: usize = 16 << 10;

/// So few elements are not worth sharing, whatever is done with them.
const FEW: usize = 1 << 10;

// SAFETY: these give kernels of the kinds asked for, that this machine can run.
pub(crate) const CONSENT: Direct = unsafe {
    Direct::new(LIMIT)
        .with_map(map)
        .with_cast(cast)
        .with_reduce(reduce)
        .with_product(matmul::direct)
};

// If they could be inlined, these would be compiled again, kernels and all, in every crate that uses them.
#[inline(never)]
fn map(op: MapOp, dtype: DataType, len: usize) -> Option<Kernel> {
    let stays = len <= FEW || !shares(StepKind::Apply(op), dtype, op.result_type(dtype), len);
    stays.then(|| kernels::map_kernel(op, dtype, VectorLevel::best()))?
}

#[inline(never)]
fn cast(from: DataType, to: DataType, len: usize) -> Option<Kernel> {
    let stays = len <= FEW || !shares(StepKind::Cast, from, to, len);
    stays.then(|| kernels::cast_kernel(from, to, VectorLevel::best()))?
}

/// A planned reduction of one tile is one call of the same kernel, and so has the same bits.
#[inline(never)]
fn reduce(op: ReduceOp, dtype: DataType, len: usize) -> Option<Kernel> {
    let stays = len <= reduce::LONG_TILE / dtype.size();
    Some(stays.then(|| Reducer::new(op, dtype, VectorLevel::best()))??.along)
}

/// Whether a plan would share one step on `len` elements among threads.
fn shares(kind: StepKind, from: DataType, to: DataType, len: usize) -> bool {
    let operands = if let StepKind::Apply(op) = kind { op.arity() } else { 1 };
    let bytes = operands * from.size() + to.size();
    is_worth_sharing(len, kernels::picoseconds(kind, from, to) + bytes * PICOSECONDS_PER_BYTE)
}
