//! Planning a reduction, or a composite that is built on reductions.

use super::map::Inputs;
use super::merge::Loops;
use crate::backend::{Engine, Input, OpKind, Output, Program, ReduceOp, Written};
use crate::dispatch::execute;
use crate::untyped::Graph;
use crate::{Layout, Result, lowering};

/// Runs `kind` over the axes for which `reduced` holds, none of them empty. The inputs broadcast to
/// `shape`. `output` has that shape, with the reduced axes at length 1 unless this is a softmax.
pub(crate) fn reduce(
    engine: &dyn Engine,
    mut kind: OpKind<'_>,
    inputs: &[Input<'_>],
    (shape, reduced): (&[usize], &[bool]),
    output: Output<'_>,
) -> Result<Written> {
    let layouts = inputs.iter().map(Input::layout);
    layouts.clone().try_for_each(|layout| layout.check_broadcast(shape))?;
    let footprint = |layout: &&Layout| -> usize {
        layout.axes().filter(|&(_, stride)| stride != 0).map(|(len, _)| len).product()
    };
    let lead = layouts.clone().rev().max_by_key(footprint);
    // Positions depend on the order of the reduced axes.
    let finds = matches!(kind, OpKind::Reduce { op, .. } if op.combiner().is_none());
    let (mut loops, operands) = (Loops::new(shape), layouts.chain([output.layout()]));
    let axes = |wanted: bool| (0..shape.len()).filter(move |&axis| reduced[axis] == wanted);
    let mut kept = loops.add(axes(false), lead, operands.clone());
    let all = loops.add(axes(true), lead.filter(|_| !finds), operands);
    if let OpKind::Softmax { axes, .. } = &mut kind {
        (*axes, kept) = (all - kept, all);
    }
    let mut relaid = Inputs::new();
    inputs.iter().for_each(|input| relaid.push(input.with_layout(loops.relay(input.layout()))));
    execute(engine, kind, &relaid, output.with_layout(loops.relay_with(output.layout(), kept, &[])))
}

/// Reduces the segments of the first axis that some checked `offsets` mark. The inputs broadcast to `shape`.
pub(crate) fn segments(
    engine: &dyn Engine,
    program: &Program,
    inputs: &[Input<'_>],
    shape: &[usize],
    (op, offsets): (ReduceOp, &[i64]),
    output: Output<'_>,
) -> Result<Written> {
    if shape.contains(&0) {
        return lowering::segments(
            engine,
            &Graph::of_program(program, inputs),
            (op, offsets),
            output,
        );
    }
    let mut loops = Loops::new(shape);
    loops.add(1..shape.len(), None, inputs.iter().map(Input::layout).chain([output.layout()]));
    let relay = |layout: &Layout| {
        let others = loops.relay(layout);
        Layout::from_axes(others.offset(), std::iter::once(layout.axis(0)).chain(others.axes()))
    };
    let relaid =
        inputs.iter().map(|it| Ok(it.with_layout(relay(&it.layout().broadcast_to(shape)?))));
    let (relaid, layout): (Inputs<'_>, _) =
        (relaid.collect::<Result<_>>()?, relay(output.layout()));
    execute(engine, OpKind::Segments { op, program, offsets }, &relaid, output.with_layout(layout))
}

/// Counts the results of `program` by their values, into a vector without gaps.
pub(crate) fn tally(
    engine: &dyn Engine,
    program: &Program,
    inputs: &[Input<'_>],
    output: Output<'_>,
) -> Result<Written> {
    let shape = super::common_shape(inputs)?;
    if shape.contains(&0) {
        return lowering::tally(engine, Graph::of_program(program, inputs), output);
    }
    let mut loops = Loops::new(&shape);
    loops.add(0..shape.len(), inputs.first().map(Input::layout), inputs.iter().map(Input::layout));
    let relaid: Inputs<'_> =
        inputs.iter().map(|it| it.with_layout(loops.relay(it.layout()))).collect();
    execute(engine, OpKind::Tally { program }, &relaid, output)
}
