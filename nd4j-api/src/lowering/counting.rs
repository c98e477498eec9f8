//! Tallies as scatters, and partitions as sorts.

use crate::backend::{Engine, Input, MapOp, OpKind, Output, Written};
use crate::plan::{self, Picks};
use crate::untyped::transfer::vector;
use crate::untyped::{Graph, Owned, Term};
use crate::{DataType, Layout, Result};

/// A last, spare count takes the labels that are out of range.
pub(crate) fn tally(engine: &dyn Engine, labels: Graph<'_>, output: Output<'_>) -> Result<Written> {
    let len = output.layout().len();
    let labels = labels.cast(DataType::U32).cast(DataType::I64);
    let labels = labels.binary(MapOp::Minimum, Term::constant(len as i64)).eval(engine)?;
    let mut counts =
        Graph::new(Term::constant(0_i64)).eval_as(engine, Layout::row_major(&[len + 1])?)?;
    let one = Graph::new(Term::constant(1_i64)).eval(engine)?;
    let picks = Picks::on_axes(counts.layout(), 0..1, std::slice::from_ref(labels.input()))?;
    picks.scatter(engine, true, one.input(), &counts.output(engine)?)?;
    Graph::from(&counts.input().with_layout(counts.layout().narrowed(0, 0, len)))
        .eval_into(engine, output)
}

pub(super) fn partition(
    engine: &dyn Engine,
    values: &Input<'_>,
    ranks: &[usize],
    whole: bool,
    output: Output<'_>,
) -> Result<Written> {
    let last = values.shape().len() - 1;
    let sort = |output: Output<'_>| {
        plan::along(
            engine,
            OpKind::Sort { descending: false, positions: false },
            last,
            values,
            output,
        )
    };
    if whole {
        return sort(output);
    }
    let sorted = Owned::build(engine, values.dtype(), Layout::row_major(values.shape())?, sort)?;
    let ranks = vector(engine, ranks.len(), |at| ranks[at] as i64)?;
    Picks::on_axes(sorted.layout(), last..last + 1, std::slice::from_ref(ranks.input()))?.gather(
        engine,
        sorted.input(),
        output,
    )
}
