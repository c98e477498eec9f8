//! Scanning, sorting and searching lanes.

use nd4j_buffer::{Element, Scalar, with_element};

use super::program::Combiner;
use crate::Result;
use crate::backend::{Input, Output, ReduceOp, collected};

fn lane_len(shape: &[usize]) -> usize {
    shape[shape.len() - 1]
}

pub(super) fn scan<T: Element>(op: ReduceOp, input: &Input<'_>, output: &Output<'_>) -> Result<()> {
    let combiner = Combiner::<T>::new(op.combiner().expect("a scan combines values"));
    let mut values = input.read::<T>()?;
    for lane in values.chunks_exact_mut(lane_len(input.shape())) {
        let mut total = [lane[0]];
        for value in &mut lane[1..] {
            combiner.apply(&mut total, &[*value]);
            *value = total[0];
        }
    }
    output.write(&values)
}

/// For each element, a number that ascends as the elements are to be ordered.
fn ranks(input: &Input<'_>, descending: bool) -> Result<Vec<i128>> {
    let sign = if descending { -1 } else { 1 };
    let rank = |value| match value {
        Scalar::Int(x) => sign * i128::from(x),
        Scalar::UInt(x) => sign * i128::from(x),
        other => match f64::from_scalar(other) {
            x if x.is_nan() => i128::MAX,
            x if x < 0.0 => -sign * i128::from(x.abs().to_bits()),
            x => sign * i128::from(x.abs().to_bits()),
        },
    };
    with_element!(input.dtype(), T => {
        collected(input.read::<T>()?.into_iter().map(|value| rank(value.to_scalar())))
    })
}

pub(super) fn sort(
    descending: bool,
    positions: bool,
    input: &Input<'_>,
    output: &Output<'_>,
) -> Result<()> {
    let (n, k, ranks) =
        (lane_len(input.shape()), lane_len(output.shape()), ranks(input, descending)?);
    let mut order = collected(0..ranks.len())?;
    order.chunks_exact_mut(n).for_each(|lane| lane.sort_unstable_by_key(|&i| (ranks[i], i)));
    let kept = (0..output.layout().len()).map(|place| order[place / k * n + place % k]);
    if positions {
        return output.write(&collected(kept.map(|i| (i % n) as i64))?);
    }
    with_element!(input.dtype(), T => {
        let values = input.read::<T>()?;
        output.write(&collected(kept.map(|i| values[i]))?)
    })
}

pub(super) fn search(
    right: bool,
    sorted: &Input<'_>,
    values: &Input<'_>,
    output: &Output<'_>,
) -> Result<()> {
    let sorted = ranks(sorted, false)?;
    let count =
        |value| sorted.partition_point(|&each| each < value || right && each == value) as i64;
    output.write(&collected(ranks(values, false)?.into_iter().map(count))?)
}
