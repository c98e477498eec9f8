//! Roughly how long work takes, in picoseconds, which decides when threads pay.

use nd4j_api::DataType;
use nd4j_api::backend::{MapOp, StepKind, kernel};

use crate::math::FUNCTIONS;

/// Bringing a helper to a task.
pub(super) const WAKING: usize = 8_000_000;

/// Compiling a step. Mapping the memory for a program's code takes as long as 64 steps.
pub(super) const COMPILING: usize = 400_000;

/// Calling a kernel.
pub(crate) const CALL: usize = 10_000;

/// Reading a byte from the second-level cache, and writing one.
pub(crate) const READ: usize = 15;
pub(crate) const WRITE: usize = 20;

/// A cycle in the model of a matrix product, which leaves out every stall.
pub(crate) const CYCLE: usize = 530;

/// A byte of a term in a layer's kernel, and putting a weight in its panel.
pub(crate) const TERM_BYTE: usize = 5;
pub(crate) const PACK: usize = 300;

/// One element of a scan.
pub(crate) const SCAN: usize = 500;

/// One element of a segment, with its share of a short one's start and end.
pub(crate) const SEGMENT: usize = 400;

/// One pick by an index, and each byte that it moves.
pub(crate) const PICK: usize = 700;
pub(crate) const PICKED_BYTE: usize = 30;

/// Passing over a flag of a mask, and listing one index.
pub(crate) const FLAG: usize = 40;
pub(crate) const LISTED: usize = 500;

/// Sorting a key, turning an element into a key or back, and one step of a binary search.
pub(crate) const SORT: usize = 2_000;
pub(crate) const KEY: usize = 400;
pub(crate) const PROBE: usize = 600;

/// A block of Philox with its conversion: to a normal law, and to any other.
pub(crate) const NORMAL_BLOCK: usize = 10_000;
pub(crate) const PLAIN_BLOCK: usize = 4_000;

/// An element that is drawn by rejection.
pub(crate) const VARIATE: usize = 20_000;

/// A byte in one pass of a Fourier transform.
#[cfg(feature = "fft")]
pub(crate) const BUTTERFLY: usize = 25;

/// One element of a program's step.
pub(super) fn step(kind: StepKind, from: DataType, to: DataType) -> usize {
    let size = from.size().max(to.size());
    match kind {
        StepKind::Apply(MapOp::Divide | MapOp::Reciprocal | MapOp::Sqrt) if from.is_float() => {
            40 * size
        }
        _ if kernel::is_cheap_step(kind, from, to) => 10 * size,
        StepKind::Apply(op) if FUNCTIONS.contains(&op) && from.is_float() => 150 * size,
        StepKind::Apply(MapOp::Hypot | MapOp::Abs) => 100 * size,
        StepKind::Apply(_) | StepKind::BetaInc => 5000,
        _ => 40 * size,
    }
}

/// What is left of a step's cost in a compiled loop, where it neither loads nor stores.
pub(crate) fn compiled(cost: usize) -> usize {
    cost.saturating_sub(60).max(cost / 4)
}

/// Whether a step that costs so much for a result of `size` bytes is more than a few instructions.
#[inline]
pub(crate) fn is_slow(cost: usize, size: usize) -> bool {
    cost >= 100 * size.max(4)
}
