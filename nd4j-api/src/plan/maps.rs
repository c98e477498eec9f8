//! Planning a program that has several results, or that reduces rows on its way.

use smallvec::SmallVec;

use super::map::{Inputs, map, result_layout};
use super::merge::Loops;
use crate::args::PerAxis;
use crate::backend::{Engine, Input, OpKind, Output, Written};
use crate::dispatch::execute_all;
use crate::untyped::{Owned, Values};
use crate::{Layout, Result, lowering};

/// Computes each value into new memory that is ordered as the inputs are.
pub(crate) fn into_new(engine: &dyn Engine, values: Values<'_>) -> Result<SmallVec<[Owned; 4]>> {
    let shapes = values.shapes()?;
    let form = |&result: &usize| {
        (values.program.steps[result].dtype, result_layout(&shapes[result], values.inputs))
    };
    Owned::build_all(engine, values.results.iter().map(form), |outputs| {
        maps(engine, values, outputs)
    })
}

/// Computes each value into its output, to whose shape it must broadcast. An input may be an output.
pub(crate) fn maps(
    engine: &dyn Engine,
    values: Values<'_>,
    outputs: &[Output<'_>],
) -> Result<Written> {
    let Values { program, inputs, results } = values;
    let dtypes = results.iter().map(|&result| program.steps[result].dtype);
    assert!(dtypes.eq(outputs.iter().map(Output::dtype)));
    let (whole, has_rows) = (outputs[0].layout(), program.has_rows());
    if !has_rows && let [output] = outputs {
        return map(engine, program, inputs, output.whole());
    }
    let layouts = || inputs.iter().map(Input::layout).chain(outputs.iter().map(Output::layout));
    if !has_rows && outputs.iter().all(|output| output.layout().same_shape(whole)) {
        inputs.iter().try_for_each(|input| input.layout().check_broadcast(whole.shape()))?;
        let mut loops = Loops::new(whole.shape());
        loops.add(0..whole.rank(), Some(whole), layouts());
        return run(engine, OpKind::Maps { program, results }, inputs, outputs, |it| {
            loops.relay(it)
        });
    }

    let shapes = values.shapes()?;
    for (&result, output) in results.iter().zip(outputs) {
        Layout::packed_rows(&shapes[result]).check_broadcast(output.shape())?;
    }
    let rows =
        |output: &Output<'_>| output.shape().split_last().map(|it| PerAxis::from_slice(it.1));
    let shared = rows(&outputs[0]).filter(|first| {
        outputs.iter().all(|output| rows(output).as_ref() == Some(first))
            && layouts().all(|layout| !layout.is_empty())
    });
    match shared {
        _ if !has_rows => lowering::separately(engine, values, outputs),
        None => lowering::by_rows(engine, values, outputs),
        Some(mut shape) => {
            // Each operand keeps its own last axis.
            shape.push(1);
            let mut loops = Loops::new(&shape);
            loops.add(0..shape.len() - 1, Some(whole), layouts());
            let relay = |layout: &Layout| {
                loops.relay_with(layout, usize::MAX, &[layout.axes().last().unwrap_or((1, 0))])
            };
            run(engine, OpKind::Rows { program, results }, inputs, outputs, relay)
        }
    }
}

fn run(
    engine: &dyn Engine,
    kind: OpKind<'_>,
    inputs: &[Input<'_>],
    outputs: &[Output<'_>],
    relay: impl Fn(&Layout) -> Layout,
) -> Result<Written> {
    let inputs: Inputs<'_> = inputs.iter().map(|it| it.with_layout(relay(it.layout()))).collect();
    let mut outputs = outputs.iter().map(|it| it.with_layout(relay(it.layout())));
    let first = outputs.next().expect("there is an output");
    execute_all(engine, kind, &inputs, first, &outputs.collect::<SmallVec<[_; 3]>>())
}
