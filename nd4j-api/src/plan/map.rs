//! Planning an elementwise program.

use smallvec::SmallVec;

use super::merge::Loops;
use crate::args::{PerAxis, order_by};
use crate::backend::{Engine, Input, OpKind, Output, Program, Written};
use crate::dispatch::execute;
use crate::layout::broadcast_into;
use crate::shortcut::Shortcut;
use crate::{Layout, Order, Result};

/// The inputs of a plan, off the heap at the usual numbers.
pub(super) type Inputs<'a> = SmallVec<[Input<'a>; 8]>;

/// Runs `program` over `inputs`, each broadcast to the shape of `output`.
pub(crate) fn map(
    engine: &dyn Engine,
    program: &Program,
    inputs: &[Input<'_>],
    output: Output<'_>,
) -> Result<Written> {
    assert!(program.dtype() == output.dtype());
    let whole = output.layout();
    // SAFETY: the output is contiguous and of the program's type, and each input is it or is apart.
    let shortcut = |it: Shortcut<'_>| unsafe { it.map(program, inputs, output.as_mut_ptr()) };
    if Shortcut::new(engine, whole).and_then(shortcut).is_some() {
        // SAFETY: the short cut has written every element.
        return Ok(unsafe { Written::promise() });
    }
    let mut is_broadcast = false;
    for input in inputs.iter().filter(|input| !input.layout().same_shape(whole)) {
        input.layout().check_broadcast(whole.shape())?;
        is_broadcast = true;
    }
    let mut loops = Loops::new(whole.shape());
    loops.add(0..whole.rank(), Some(whole), inputs.iter().map(Input::layout).chain([whole]));
    if !is_broadcast && loops.are_axes() {
        return execute(engine, OpKind::Map { program }, inputs, output);
    }
    let mut relaid = Inputs::new();
    inputs.iter().for_each(|input| relaid.push(input.with_layout(loops.relay(input.layout()))));
    execute(engine, OpKind::Map { program }, &relaid, output.with_layout(loops.relay(whole)))
}

/// The shape to which all of `inputs` broadcast.
pub(crate) fn common_shape(inputs: &[Input<'_>]) -> Result<PerAxis<usize>> {
    let mut shape = PerAxis::from_slice(inputs.first().map_or(&[], Input::shape));
    inputs.iter().skip(1).try_for_each(|input| broadcast_into(&mut shape, input.shape()))?;
    Ok(shape)
}

/// The [`result_layout`] for the common shape of `inputs`.
#[inline]
pub(crate) fn layout_of_map(inputs: &[Input<'_>]) -> Result<Layout> {
    match inputs.split_first().map(|(first, rest)| (first.layout(), rest)) {
        Some((first, rest))
            if first.is_contiguous(Order::RowMajor)
                && rest.iter().all(|input| input.layout().same_shape(first)) =>
        {
            Ok(first.at_offset(0))
        }
        _ => common_shape(inputs).map(|shape| result_layout(&shape, inputs)),
    }
}

/// A dense layout for a result of a checked `shape`. If all the full-sized inputs order their axes
/// alike, so does the result, and nothing has to be transposed; otherwise it is row-major.
pub(crate) fn result_layout(shape: &[usize], inputs: &[Input<'_>]) -> Layout {
    let row_major = || Layout::packed_rows(shape);
    let full = inputs.iter().map(Input::layout).filter(|layout| layout.shape() == shape);
    if full.clone().any(|layout| layout.is_contiguous(Order::RowMajor)) {
        return row_major();
    }
    let repeats = |layout: &&Layout| layout.axes().any(|(len, stride)| len > 1 && stride == 0);
    let mut orders = full.filter(|layout| !repeats(layout)).map(|layout| {
        let mut axes: PerAxis<usize> = (0..shape.len()).rev().collect();
        order_by(&mut axes, &|axis| match layout.axis(axis) {
            (1, _) => 0,
            (_, stride) => stride.unsigned_abs().saturating_add(1),
        });
        axes
    });
    match orders.next() {
        Some(first) if orders.all(|other| other == first) => {
            Layout::packed(shape, first.into_iter())
        }
        _ => row_major(),
    }
}
