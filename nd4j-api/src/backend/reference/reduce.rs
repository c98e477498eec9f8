//! Reducing values that have been computed.

use nd4j_buffer::{Element, Scalar};

use super::program::Combiner;
use crate::Result;
use crate::backend::{Output, ReduceOp, collected};

/// Reduces each of as many equal lanes of `values` as `output` has elements.
pub(super) fn run<T: Element>(op: ReduceOp, mut values: Vec<T>, output: &Output<'_>) -> Result<()> {
    let lane = values.len() / output.layout().len();
    let lanes = values.chunks_exact_mut(lane);
    match op.combiner().map(Combiner::new) {
        Some(combiner) => output.write(&collected(lanes.map(|lane| combiner.fold(lane)))?),
        None => output.write(&collected(lanes.map(|lane| position(op, lane) as i64))?),
    }
}

fn position<T: Element>(op: ReduceOp, lane: &[T]) -> usize {
    let beats = |a: T, b: T| if op == ReduceOp::ArgMin { is_less(a, b) } else { is_less(b, a) };
    let first_nan = lane.iter().position(|value| value.cast::<f64>().is_nan());
    first_nan.unwrap_or_else(|| {
        (1..lane.len()).fold(0, |best, i| if beats(lane[i], lane[best]) { i } else { best })
    })
}

/// `a < b`, for a type that is not complex.
pub(super) fn is_less<T: Element>(a: T, b: T) -> bool {
    match (a.to_scalar(), b.to_scalar()) {
        (Scalar::Int(a), Scalar::Int(b)) => a < b,
        (Scalar::UInt(a), Scalar::UInt(b)) => a < b,
        _ => a.cast::<f64>() < b.cast::<f64>(),
    }
}
