//! Planning a matrix product.

use super::merge::{Group, merge};
use crate::args::PerAxis;
use crate::backend::{Engine, Input, OpKind, Output, Written, execute};
use crate::layout::check_shape;
use crate::{Layout, Result};

/// Multiplies `[…, m, k]` by `[…, k, n]` into `[…, m, n]`, where `k` is not 0 and the batch axes of
/// the inputs broadcast to those of `output`.
#[inline]
pub(crate) fn gemm(
    engine: &dyn Engine,
    a: &Input<'_>,
    b: &Input<'_>,
    output: Output<'_>,
) -> Result<Written> {
    let operands = [a.layout(), b.layout(), output.layout()];
    let [left, right, result] = match output.shape().len() {
        2 => operands.map(|matrix| {
            Layout::from_axes(matrix.offset(), [(1, 0), matrix.axis(0), matrix.axis(1)])
        }),
        rank => merge_batches(operands, &output.shape()[..rank - 2])?,
    };
    execute(
        engine,
        OpKind::Gemm {},
        &[a.with_layout(left), b.with_layout(right)],
        output.with_layout(result),
    )
}

fn merge_batches(operands: [&Layout; 3], batch: &[usize]) -> Result<[Layout; 3]> {
    let [a, b, output] = operands.map(|layout| {
        Layout::from_axes(layout.offset(), layout.axes().take(layout.rank() - 2))
            .broadcast_to(batch)
    });
    let mut batches = [a?, b?, output?];
    merge(&mut batches, [Group { axes: (0..batch.len()).collect(), lead: Some(2) }]);
    let [a, b, output] = std::array::from_fn(|i| {
        let matrix = operands[i].axes().skip(operands[i].rank() - 2);
        let axes = batches[i].axes().chain(matrix);
        // Broadcasting has added to the batch, and the inner size is in no shape checked so far.
        check_shape(&axes.clone().map(|(len, _)| len).collect::<PerAxis<_>>())
            .map(|()| Layout::from_axes(batches[i].offset(), axes))
    });
    Ok([a?, b?, output?])
}
