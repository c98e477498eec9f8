//! Planning an operation on each lane of an array: a scan, a sort or a Fourier transform.

use super::merge::Loops;
use crate::Result;
use crate::backend::{Engine, Input, OpKind, Output, Written};
use crate::dispatch::execute;

/// Runs `kind` along `axis`, on which alone the shapes may differ.
pub(crate) fn along(
    engine: &dyn Engine,
    kind: OpKind<'_>,
    axis: usize,
    input: &Input<'_>,
    output: Output<'_>,
) -> Result<Written> {
    let (operands, mut loops) = ([input.layout(), output.layout()], Loops::new(output.shape()));
    let batch = (0..input.layout().rank()).filter(|&other| other != axis);
    let count = loops.add(batch, Some(output.layout()), operands.into_iter());
    let [from, to] = operands.map(|layout| loops.relay_with(layout, count, &[layout.axis(axis)]));
    execute(engine, kind, &[input.with_layout(from)], output.with_layout(to))
}
