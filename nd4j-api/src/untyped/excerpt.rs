//! Taking from a program just the steps that some of its values need.

use crate::args::PerAxis;
use crate::backend::{Input, Program, Step, StepKind};
use crate::layout::broadcast_into;
use crate::{Error, Result};

/// A program with several values, and the arrays that it reads.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub(crate) program: &'a Program,
    pub(crate) inputs: &'a [Input<'a>],
    /// The steps that give the values.
    pub(crate) results: &'a [usize],
}

/// What [`Values`] borrows.
pub(crate) struct Excerpt<'a> {
    pub(crate) program: Program,
    pub(crate) inputs: Vec<Input<'a>>,
    results: PerAxis<usize>,
}

impl Excerpt<'_> {
    pub(crate) fn values(&self) -> Values<'_> {
        Values { program: &self.program, inputs: &self.inputs, results: &self.results }
    }
}

impl<'a> Values<'a> {
    /// The steps that `wanted` need, where those that are `stored` are read instead of computed.
    pub(crate) fn excerpt(
        &self,
        wanted: &[usize],
        stored: impl Fn(usize) -> Option<&'a Input<'a>>,
    ) -> Excerpt<'a> {
        const UNUSED: u32 = u32::MAX;
        let steps = &self.program.steps[..=wanted.iter().copied().max().unwrap_or(0)];
        let mut moved = vec![UNUSED; steps.len()];
        wanted.iter().for_each(|&step| moved[step] = 0);
        for (index, step) in steps.iter().enumerate().rev() {
            if moved[index] != UNUSED && stored(index).is_none() {
                step.args().for_each(|arg| moved[arg] = 0);
            }
        }
        let (mut program, mut inputs) = (Program::empty(), Vec::new());
        program.steps.reserve(steps.len());
        for (index, step) in steps.iter().enumerate() {
            if moved[index] == UNUSED {
                continue;
            }
            let mut read = |input: &Input<'a>| {
                inputs.push(input.clone());
                (StepKind::Input(inputs.len() as u32 - 1), [0; 3])
            };
            let (kind, args) = match (stored(index), step.kind) {
                (Some(input), _) => read(input),
                (_, StepKind::Input(input)) => read(&self.inputs[input as usize]),
                (_, StepKind::Constant(at)) => {
                    program.constants.push(self.program.constants[at as usize]);
                    (StepKind::Constant(program.constants.len() as u32 - 1), [0; 3])
                }
                (_, kind) => (kind, step.moved_args(&moved)),
            };
            moved[index] = program.steps.len() as u32;
            program.steps.push(Step { kind, dtype: step.dtype, args });
        }
        Excerpt { program, inputs, results: wanted.iter().map(|&it| moved[it] as usize).collect() }
    }

    /// The shape of each step's value.
    pub(crate) fn shapes(&self) -> Result<Vec<PerAxis<usize>>> {
        let mut shapes = Vec::<PerAxis<usize>>::with_capacity(self.program.steps.len());
        for step in &self.program.steps {
            let mut shape = PerAxis::from_slice(match (step.kind, step.args().next()) {
                (StepKind::Input(input), _) => self.inputs[input as usize].shape(),
                (_, first) => first.map_or(&[], |first| &shapes[first]),
            });
            step.args().skip(1).try_for_each(|arg| broadcast_into(&mut shape, &shapes[arg]))?;
            if step.is_of_rows() {
                let refuse = || Error::shape("eval", &[], "has no last axis to reduce");
                *shape.last_mut().ok_or_else(refuse)? = 1;
            }
            shapes.push(shape);
        }
        Ok(shapes)
    }
}
