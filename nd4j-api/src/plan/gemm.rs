//! Planning a matrix product.

use super::merge::Loops;
use crate::Result;
use crate::backend::{Engine, Input, OpKind, Output, Written};
use crate::dispatch::execute;
use crate::layout::check_shape;

/// Multiplies `[…, m, k]` by `[…, k, n]` into `[…, m, n]`, where `k` is not 0 and the batch axes of
/// the inputs broadcast to those of `output`, whose type is theirs or their wide one.
pub(crate) fn gemm(
    engine: &dyn Engine,
    a: &Input<'_>,
    b: &Input<'_>,
    output: Output<'_>,
) -> Result<Written> {
    let operands = [a.layout(), b.layout(), output.layout()];
    let (batch, mut loops) = (output.layout().rank() - 2, Loops::new(output.shape()));
    let count = loops.add(0..batch, Some(output.layout()), operands.into_iter());
    let [left, right, result] = operands.map(|layout| {
        let [rows, columns] = [2, 1].map(|back| layout.axis(layout.rank() - back));
        // Broadcasting adds to the batch, and the inner size is in no shape checked so far.
        check_shape(&[output.shape()[..batch].iter().product(), rows.0, columns.0])
            .map(|()| loops.relay_with(layout, count, &[rows, columns]))
    });
    let inputs = [a.with_layout(left?), b.with_layout(right?)];
    let kind = if a.dtype() == output.dtype() { OpKind::Gemm {} } else { OpKind::WideGemm {} };
    execute(engine, kind, &inputs, output.with_layout(result?))
}
