//! Planning an elementwise program.

use smallvec::SmallVec;

use super::merge::{Group, Layouts, merge};
use super::short;
use crate::args::PerAxis;
use crate::backend::{Engine, Input, OpKind, Output, Program, Written, execute};
use crate::{Layout, Order, Result};

/// Runs `program` over `inputs`, each broadcast to the shape of `output`.
pub(crate) fn map(
    engine: &dyn Engine,
    program: &Program,
    inputs: &[Input<'_>],
    output: Output<'_>,
) -> Result<Written> {
    assert!(program.dtype() == output.dtype());
    if let Some(written) = short::map(engine, program, inputs, &output) {
        return Ok(written);
    }
    let is_plain = |layout: &Layout| {
        layout.is_contiguous(Order::RowMajor) && layout.same_shape(output.layout())
    };
    if is_plain(output.layout()) && inputs.iter().all(|input| is_plain(input.layout())) {
        if output.layout().rank() == 1 && output.layout().len() > 1 {
            return execute(engine, OpKind::Map { program }, inputs, output);
        }
        let mut flat = SmallVec::<[Input<'_>; 3]>::new();
        inputs.iter().for_each(|input| flat.push(input.with_layout(input.layout().flattened())));
        let output = output.with_layout(output.layout().flattened());
        return execute(engine, OpKind::Map { program }, &flat, output);
    }
    let mut layouts = Layouts::new();
    for input in inputs {
        layouts.push(input.layout().broadcast_to(output.shape())?);
    }
    layouts.push(output.layout().clone());
    let every_axis = Group { axes: (0..output.shape().len()).collect(), lead: Some(inputs.len()) };
    merge(&mut layouts, [every_axis]);
    let output = output.with_layout(layouts.remove(inputs.len()));
    execute(engine, OpKind::Map { program }, &relaid(inputs, layouts), output)
}

/// Each input under its new layout.
pub(crate) fn relaid<'a>(inputs: &[Input<'a>], layouts: Layouts) -> SmallVec<[Input<'a>; 3]> {
    inputs.iter().zip(layouts).map(|(input, layout)| input.with_layout(layout)).collect()
}

/// A dense layout for a result of a checked `shape`. If all the full-sized inputs order their axes
/// alike, so does the result, and nothing has to be transposed; otherwise it is row-major.
pub(crate) fn result_layout(shape: &[usize], inputs: &[Input<'_>]) -> Layout {
    let row_major = || Layout::packed_rows(shape);
    let full = inputs.iter().map(Input::layout).filter(|layout| layout.shape() == shape);
    if full.clone().any(|layout| layout.is_contiguous(Order::RowMajor)) {
        return row_major();
    }
    if shape.len() == 2 && shape.iter().all(|&len| len > 1) {
        // With only two orders to choose from, nothing needs sorting.
        let strides = full.map(|layout| [0, 1].map(|axis| layout.strides()[axis].unsigned_abs()));
        let mut upright = strides.filter(|strides| !strides.contains(&0)).map(|[a, b]| a < b);
        let all_upright = upright.next() == Some(true) && upright.all(|is| is);
        return match all_upright {
            true => Layout::matrix(shape[1], shape[0]).transposed(),
            false => row_major(),
        };
    }
    let repeats = |layout: &&Layout| layout.axes().any(|(len, stride)| len > 1 && stride == 0);
    let mut orders = full.filter(|layout| !repeats(layout)).map(|layout| {
        let mut axes: PerAxis<usize> = (0..shape.len()).rev().collect();
        axes.sort_by_key(|&axis| (shape[axis] != 1).then(|| layout.strides()[axis].unsigned_abs()));
        axes
    });
    match orders.next() {
        Some(first) if orders.all(|other| other == first) => {
            Layout::packed(shape, first.into_iter())
        }
        _ => row_major(),
    }
}
