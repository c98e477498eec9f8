//! Several expressions as one program, which computes what they share once.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::flatten::flatten;
use super::recording::Recording;
use super::{Graph, Owned, Values};
use crate::args::PerAxis;
use crate::backend::{Engine, Input, Output, Storage};
use crate::{Result, plan};

pub(crate) struct Bundle<'a> {
    /// It has no parts, and each step has a bearing on some result.
    steps: Recording,
    results: PerAxis<usize>,
    /// How long the inputs live that have no owner.
    borrow: PhantomData<Input<'a>>,
}

impl<'a> Bundle<'a> {
    /// Of one graph or more.
    pub(crate) fn new(graphs: impl IntoIterator<Item = Graph<'a>>) -> Result<Self> {
        let mut others = graphs.into_iter().map(Graph::into_recording);
        let mut steps = others.next().expect("there is a graph");
        let mut results = PerAxis::from_elem(steps.root() as usize, 1);
        // SAFETY: all the graphs had this bundle's lifetime.
        results.extend(others.map(|other| unsafe { steps.absorb(other) } as usize));
        steps.check_devices()?;
        if !steps.parts.is_empty() {
            steps = flatten(&steps, &mut results);
        }
        Ok(Self { steps, results, borrow: PhantomData })
    }

    fn values(&self) -> Values<'_> {
        Values { program: &self.steps.program, inputs: &self.steps.inputs, results: &self.results }
    }

    /// Gives up each share in `token`, which must be what keeps no input alive.
    pub(crate) fn release(&mut self, token: &Storage) {
        self.steps.owners.retain(|(_, owner)| !owner.storage.is_same(token));
    }

    /// Computes each value into new memory.
    pub(crate) fn eval(&self, engine: &dyn Engine) -> Result<SmallVec<[Owned; 4]>> {
        plan::into_new(engine, self.values())
    }

    /// Computes each value into its output, to whose shape it must broadcast. An input may be an output.
    pub(crate) fn eval_into(&self, engine: &dyn Engine, outputs: &[Output<'_>]) -> Result<()> {
        plan::maps(engine, self.values(), outputs).map(drop)
    }
}
