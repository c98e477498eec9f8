//! Several results as a map for each, and reductions of rows as passes of their own.

use smallvec::SmallVec;

use super::Reducer;
use crate::args::{PerAxis, order_by};
use crate::backend::{Engine, Input, MapOp, Output, ReduceOp, StepKind, Written};
use crate::untyped::{Excerpt, Graph, Owned, Values};
use crate::{Result, plan};

/// A value of up to this many elements may be stored, to spare computing it again. It orders sums.
const STORED: usize = 1 << 17;

/// Values that reduce no rows, and broadcast to their outputs.
pub(crate) fn separately(
    engine: &dyn Engine,
    values: Values<'_>,
    outputs: &[Output<'_>],
) -> Result<Written> {
    let compute = |number: usize, output: Output<'_>| {
        let one = values.excerpt(&values.results[number..=number], |_| None);
        plan::map(engine, &one.program, &one.inputs, output)
    };
    // An output that holds values may be an input, so all but the last wait until those are read.
    let (last, others) = outputs.split_last().expect("there is an output");
    let mut waiting = Vec::new();
    for (number, output) in others.iter().enumerate() {
        if output.is_initialised() {
            let layout =
                plan::result_layout(output.shape(), std::slice::from_ref(output.as_input()));
            waiting.push((
                Owned::build(engine, output.dtype(), layout, |it| compute(number, it))?,
                output,
            ));
        } else {
            compute(number, output.whole())?;
        }
    }
    let written = compute(others.len(), last.whole())?;
    for (result, output) in waiting {
        Graph::new(result).eval_into(engine, output.whole())?;
    }
    Ok(written)
}

/// Values that broadcast to their outputs, which are written only in the last pass.
pub(crate) fn by_rows(
    engine: &dyn Engine,
    values: Values<'_>,
    outputs: &[Output<'_>],
) -> Result<Written> {
    // A row that is merely repeated is reduced once.
    let distinct = |input: &'_ Input<'_>| {
        let (layout, rank) = (input.layout(), input.layout().rank());
        let repeats = |&axis: &usize| axis + 1 < rank && matches!(layout.axis(axis), (2.., 0));
        (0..rank).filter(repeats).fold(layout.clone(), |it, axis| it.narrowed(axis, 0, 1))
    };
    let inputs: SmallVec<[_; 8]> =
        values.inputs.iter().map(|it| it.with_layout(distinct(it))).collect();
    let passes = Passes::run(engine, Values { inputs: &inputs, ..values })?;
    plan::maps(engine, passes.excerpt(values.results).values(), outputs)
}

/// A program whose reductions of rows have been computed.
pub(crate) struct Passes<'a> {
    values: Values<'a>,
    /// For each step.
    pub(crate) stored: Vec<Option<Owned>>,
}

impl<'a> Passes<'a> {
    /// Each pass makes the reductions that need only those before it.
    pub(crate) fn run(engine: &dyn Engine, values: Values<'a>) -> Result<Self> {
        let (steps, shapes) = (&values.program.steps, values.shapes()?);
        let (mut depths, mut uses) = (vec![0; steps.len()], vec![0; steps.len()]);
        // Whether a value has an element for each row, and is then spread along them.
        let mut is_spread = vec![false; steps.len()];
        let is_narrow = |step: usize| shapes[step].last().is_none_or(|&len| len == 1);
        for (index, step) in steps.iter().enumerate() {
            let before = step.args().map(|arg| depths[arg]).max().unwrap_or(0);
            depths[index] = before + usize::from(step.is_of_rows());
            for arg in step.args() {
                uses[arg] += 1;
                is_spread[arg] |= is_narrow(arg) && !is_narrow(index);
            }
        }
        values.results.iter().for_each(|&result| uses[result] += 1);
        let mut order: Vec<_> = (0..steps.len()).filter(|&step| depths[step] > 0).collect();
        order_by(&mut order, &|step| depths[step]);

        let mut this = Self { values, stored: vec![None; steps.len()] };
        for pass in order.chunk_by(|&a, &b| depths[a] == depths[b]) {
            let reductions = pass.iter().copied().filter(|&step| steps[step].is_of_rows());
            let operand = |step: usize| steps[step].args[0] as usize;
            let is_shared = |&it: &usize| uses[it] > 1 || reductions.clone().nth(1).is_some();
            let is_small = |&it: &usize| shapes[it].iter().product::<usize>() <= STORED;
            this.store(engine, reductions.clone().map(operand).filter(is_shared).filter(is_small))?;
            for step in reductions.clone() {
                this.stored[step] = Some(this.reduce(engine, step, &shapes[operand(step)])?);
            }
            this.store(engine, pass.iter().copied().filter(|&step| is_spread[step]))?;
        }
        Ok(this)
    }

    /// What is left to compute of the `wanted` steps.
    pub(crate) fn excerpt(&self, wanted: &[usize]) -> Excerpt<'_> {
        self.values.excerpt(wanted, |step| self.stored[step].as_ref().map(Owned::input))
    }

    /// Computes those of `steps` that are not in memory, together.
    fn store(&mut self, engine: &dyn Engine, steps: impl Iterator<Item = usize>) -> Result<()> {
        let is_computed = |&step: &usize| self.values.program.steps[step].args().len() > 0;
        let mut wanted: PerAxis<_> =
            steps.filter(is_computed).filter(|&it| self.stored[it].is_none()).collect();
        wanted.sort_unstable();
        wanted.dedup();
        if !wanted.is_empty() {
            let results = plan::into_new(engine, self.excerpt(&wanted).values())?;
            wanted.into_iter().zip(results).for_each(|(step, it)| self.stored[step] = Some(it));
        }
        Ok(())
    }

    /// The value of a `step` that reduces the rows of an operand of this `shape`.
    fn reduce(&self, engine: &dyn Engine, step: usize, shape: &[usize]) -> Result<Owned> {
        let step = self.values.program.steps[step];
        let reduced = (1..=shape.len()).map(|axis| axis == shape.len()).collect();
        let reducer = Reducer::new(engine, shape.into(), reduced);
        let operand = self.excerpt(&[step.args[0] as usize]);
        let operand = Graph::of_program(&operand.program, &operand.inputs);
        let results = match step.kind {
            StepKind::Row(op @ (ReduceOp::Min | ReduceOp::Max)) => {
                reducer.fold(&operand, op, None)?
            }
            StepKind::Row(_) => reducer.total(&operand)?,
            _ => reducer.total(&operand)?.with_number(MapOp::Divide, reducer.count as f64),
        };
        results.eval(engine)
    }
}
