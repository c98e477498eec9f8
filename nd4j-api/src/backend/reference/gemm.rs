//! Matrix products, one dot product at a time.

use std::iter::repeat_n;

use nd4j_buffer::Element;
use nd4j_buffer::pool::vec_with_capacity;

use super::program::Combiner;
use crate::Result;
use crate::backend::{Input, MapOp, Output, collected};

pub(super) fn run<T: Element>(a: &Input<'_>, b: &Input<'_>, output: &Output<'_>) -> Result<()> {
    let &[.., m, k] = a.shape() else { unreachable!("a plan's operands are matrices") };
    let n = b.shape()[b.shape().len() - 1];
    let (rows, columns) = (a.read::<T>()?, b.with_layout(b.layout().swapped(-1, -2)?).read::<T>()?);
    let (multiply, add) = (Combiner::new(MapOp::Multiply), Combiner::new(MapOp::Add));
    let (mut terms, mut results) =
        (collected(repeat_n(T::ZERO, k))?, vec_with_capacity(output.layout().len())?);
    for (rows, columns) in rows.chunks_exact(m * k).zip(columns.chunks_exact(n * k)) {
        for row in rows.chunks_exact(k) {
            for column in columns.chunks_exact(k) {
                terms.copy_from_slice(row);
                multiply.apply(&mut terms, column);
                results.push(add.fold(&mut terms));
            }
        }
    }
    output.write(&results)
}
