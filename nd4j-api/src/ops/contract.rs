//! Summing products over pairs of axes, as one matrix product.

use std::cmp::Reverse;

use super::matmul::matmul;
use super::stored::Stored;
use crate::args::sealed::Axes as _;
use crate::args::{PerAxis, resolve_axes};
use crate::backend::{Engine, Input};
use crate::layout::check_shape;
use crate::lowering::reducer;
use crate::untyped::{Graph, Owned};
use crate::{Error, Result};

/// An axis of the left operand and one of the right, of equal length.
pub(super) type AxisPair = [usize; 2];

/// Sums the products over the `summed` axes, separately for each index of the `batch` axes. The
/// result has the batch axes, then the left operand's others, then the right operand's.
pub(super) fn contract(
    engine: &dyn Engine,
    operands: [&Input<'_>; 2],
    batch: &[AxisPair],
    summed: &[AxisPair],
) -> Result<Owned> {
    // Their order is free, and that of the larger operand's memory may spare it a copy.
    let larger = usize::from(operands[1].layout().len() > operands[0].layout().len());
    let mut summed = PerAxis::from_slice(summed);
    summed.sort_by_key(|pair| {
        Reverse(operands[larger].layout().strides()[pair[larger]].unsigned_abs())
    });
    let mut shape: PerAxis<usize> = batch.iter().map(|pair| operands[0].shape()[pair[0]]).collect();
    let groups = [0, 1].map(|side| {
        let [batch, summed] = [batch, &summed]
            .map(|pairs| pairs.iter().map(|pair| pair[side]).collect::<PerAxis<_>>());
        let lengths = operands[side].shape();
        let is_free = |axis: &usize| !batch.contains(axis) && !summed.contains(axis);
        let free: PerAxis<_> = (0..lengths.len()).filter(is_free).collect();
        shape.extend(free.iter().map(|&axis| lengths[axis]));
        if side == 0 { [batch, free, summed] } else { [batch, summed, free] }
    });
    check_shape(&shape)?;
    let left = matrices(engine, operands[0], &groups[0])?;
    let right = matrices(engine, operands[1], &groups[1])?;
    matmul(engine, left.input(), right.input())?.reshaped(engine, &shape)
}

/// An operand as a batch of matrices, from its batch axes, those that become the rows, and those
/// that become the columns.
fn matrices<'a>(
    engine: &dyn Engine,
    input: &Input<'a>,
    groups: &[PerAxis<usize>; 3],
) -> Result<Stored<'a>> {
    let len = |axis: &usize| input.shape()[*axis];
    let mut shape: PerAxis<usize> = groups[0].iter().map(len).collect();
    shape.extend(groups[1..].iter().map(|axes| axes.iter().map(len).product()));
    let ordered = input.with_layout(input.layout().select_axes(groups.iter().flatten().copied()));
    Stored::new(engine, &ordered)?.reshaped(engine, &shape)
}

/// `values` summed over `axes`, in one pass.
pub(super) fn sum(engine: &dyn Engine, values: Graph<'_>, axes: &[usize]) -> Result<Owned> {
    let dtype = values.dtype();
    reducer::run(engine, values, &axes.to_axes(), dtype, &|reducer, values| reducer.sum(&values))
}

/// [`contract`] over axes as a user lists them.
pub(super) fn tensordot(
    engine: &dyn Engine,
    [a, b]: [&Input<'_>; 2],
    [left, right]: [&[isize]; 2],
) -> Result<Owned> {
    let refuse = |rule| Err(Error::mismatch("tensordot", a.shape(), b.shape(), rule));
    if left.len() != right.len() {
        return refuse(format!("axes {left:?} and {right:?} do not pair up"));
    }
    let pairs =
        resolve_axes(left, a.shape().len())?.into_iter().zip(resolve_axes(right, b.shape().len())?);
    let pairs: PerAxis<AxisPair> = pairs.map(Into::into).collect();
    if let Some([i, j]) = pairs.iter().find(|&&[i, j]| a.shape()[i] != b.shape()[j]) {
        return refuse(format!("axes {i} and {j} differ in length"));
    }
    contract(engine, [a, b], &[], &pairs)
}
