//! Planning an operation on each lane of an array: a scan, a sort or a Fourier transform.

use super::merge::{Group, merge};
use crate::backend::{Engine, Input, OpKind, Output, Written, execute};
use crate::{Layout, Result};

/// Runs `kind` along `axis`, on which alone the shapes may differ.
pub(crate) fn along(
    engine: &dyn Engine,
    kind: OpKind<'_>,
    axis: usize,
    input: &Input<'_>,
    output: Output<'_>,
) -> Result<Written> {
    let (operands, rank) = ([input.layout(), output.layout()], input.shape().len());
    let mut batches = operands.map(|layout| layout.select_axes((0..rank).filter(|&a| a != axis)));
    if !output.layout().is_empty() {
        merge(&mut batches, [Group { axes: (0..rank - 1).collect(), lead: Some(1) }]);
    }
    let [from, to] = std::array::from_fn(|i| {
        Layout::from_axes(batches[i].offset(), batches[i].axes().chain([operands[i].axis(axis)]))
    });
    execute(engine, kind, &[input.with_layout(from)], output.with_layout(to))
}
