//! Reading and writing by index.

use nd4j_buffer::Element;

use super::program::Combiner;
use crate::backend::{Input, MapOp, Output, collected};
use crate::{Layout, Result};

pub(super) fn gather<T: Element>(inputs: &[Input<'_>], output: &Output<'_>) -> Result<()> {
    let table = inputs[0].read::<T>()?;
    let places = places(inputs[0].shape(), &inputs[1..])?;
    output.write(&collected(places.into_iter().map(|place| table[place]))?)
}

pub(super) fn scatter<T: Element>(
    add: bool,
    inputs: &[Input<'_>],
    output: &Output<'_>,
) -> Result<()> {
    let (mut table, adder) = (output.read::<T>()?, add.then(|| Combiner::new(MapOp::Add)));
    for (place, value) in places(output.shape(), &inputs[1..])?.into_iter().zip(inputs[0].read()?) {
        match &adder {
            Some(adder) => adder.apply(&mut table[place..=place], &[value]),
            None => table[place] = value,
        }
    }
    output.write(&table)
}

/// The row-major position, in a table of `shape`, of each element that `indices` name.
fn places(shape: &[usize], indices: &[Input<'_>]) -> Result<Vec<usize>> {
    let picked = indices[0].shape();
    let (leading, indexed) = shape.split_at(picked.len());
    let mut places = collected(Layout::row_major(leading)?.broadcast_to(picked)?.offsets())?;
    for (indices, &len) in indices.iter().zip(indexed) {
        for (place, index) in places.iter_mut().zip(indices.read::<i64>()?) {
            *place = *place * len + index.rem_euclid(len as i64) as usize;
        }
    }
    Ok(places)
}

pub(super) fn nonzero(mask: &Input<'_>, output: &Output<'_>) -> Result<()> {
    let (flags, count) = (mask.read::<bool>()?, output.shape()[1]);
    let mut indices = collected(std::iter::repeat_n(0, output.layout().len()))?;
    for (j, mut position) in (0..flags.len()).filter(|&i| flags[i]).take(count).enumerate() {
        for (axis, &len) in mask.shape().iter().enumerate().rev() {
            indices[axis * count + j] = (position % len) as i64;
            position /= len;
        }
    }
    output.write(&indices)
}
