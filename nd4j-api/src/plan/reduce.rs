//! Planning a reduction.

use super::map::relaid;
use super::merge::{Group, Layouts, merge};
use super::short;
use crate::backend::{Engine, Input, OpKind, Output, Program, ReduceOp, Written, execute};
use crate::{Layout, Result};

/// Reduces `program` over the axes for which `reduced` holds, none of them empty. The inputs
/// broadcast to `shape`, and `output` has that shape with the reduced axes at length 1.
pub(crate) fn reduce(
    engine: &dyn Engine,
    (op, program): (ReduceOp, &Program),
    inputs: &[Input<'_>],
    (shape, reduced): (&[usize], &[bool]),
    output: Output<'_>,
) -> Result<Written> {
    if let Some(written) = short::reduce(engine, (op, program), inputs, (shape, reduced), &output) {
        return Ok(written);
    }
    let mut layouts = Layouts::new();
    for layout in inputs.iter().map(Input::layout).chain([output.layout()]) {
        layouts.push(layout.broadcast_to(shape)?);
    }
    let footprint = |layout: &Layout| -> usize {
        layout.axes().filter(|&(_, stride)| stride != 0).map(|(len, _)| len).product()
    };
    let lead = (0..inputs.len()).rev().max_by_key(|&input| footprint(&layouts[input]));
    let group = |wanted: bool, lead| Group {
        axes: (0..shape.len()).filter(|&axis| reduced[axis] == wanted).collect(),
        lead,
    };
    // Positions depend on the order of the reduced axes.
    let groups = [group(false, lead), group(true, op.combiner().and(lead))];
    let [kept, _] = merge(&mut layouts, groups);
    let output = output.with_layout(layouts.remove(inputs.len()).select_axes(0..kept));
    execute(engine, OpKind::Reduce { op, program }, &relaid(inputs, layouts), output)
}
