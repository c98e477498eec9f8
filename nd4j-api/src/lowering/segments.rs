//! Reductions over segments, by doubling: each pass joins every element with the one that is twice as
//! far on as before, if that is in the same segment.

use crate::backend::{Engine, MapOp, Output, ReduceOp, Written};
use crate::plan::Picks;
use crate::untyped::transfer::vector;
use crate::untyped::{Graph, Owned, Term};
use crate::{Layout, Result};

/// `values` have the output's rank, and the `offsets` have been checked.
pub(crate) fn segments(
    engine: &dyn Engine,
    values: &Graph<'_>,
    (op, offsets): (ReduceOp, &[i64]),
    output: Output<'_>,
) -> Result<Written> {
    let (first, count, dtype) = (offsets[0], offsets.len() - 1, output.dtype());
    let len = (offsets[count] - first) as usize;
    let nothing = Term::number(f64::from(u8::from(op == ReduceOp::Product)), dtype);
    if len == 0 || output.layout().is_empty() {
        return Graph::new(nothing).eval_into(engine, output);
    }
    let column = |it: Owned| {
        let layout = it.layout().padded(0, output.shape().len() - 1);
        it.with_layout(layout)
    };
    let rows = |all: &'_ Owned, start, len| all.layout().narrowed(0, start, len);
    let covered = values.clone().with_layouts(|it| Ok(it.narrowed(0, first as usize, len)))?;
    let mut totals = covered.eval_row_major(engine)?;
    let mut later = offsets.windows(2).flat_map(|ends| (0..ends[1] - ends[0]).rev());
    let later = column(vector(engine, len, |_| later.next().unwrap_or(0))?);
    let longest = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize).max().unwrap_or(0);
    let combiner = op.combiner().expect("segments give values");
    for distance in (0..).map(|power| 1 << power).take_while(|&it| it < longest) {
        let [near, far, left] =
            [(&totals, 0), (&totals, distance), (&later, 0)].map(|(all, start)| {
                Graph::from(&all.input().with_layout(rows(all, start, len - distance)))
            });
        let reaches = left.binary(MapOp::GreaterEqual, Term::constant(distance as i64));
        let joined = reaches.select(near.clone().binary(combiner, far), near).eval(engine)?;
        let front = rows(&totals, 0, len - distance);
        Graph::new(joined).eval_into(engine, totals.output(engine)?.with_layout(front))?;
    }
    let starts = vector(engine, count, |at| (offsets[at] - first).min(len as i64 - 1))?;
    let picks = Picks::on_axes(totals.layout(), 0..1, std::slice::from_ref(starts.input()))?;
    let layout = Layout::row_major(picks.shape())?;
    let picked =
        Owned::build(engine, dtype, layout, |it| picks.gather(engine, totals.input(), it))?;
    let has_values = column(vector(engine, count, |at| offsets[at] < offsets[at + 1])?);
    Graph::new(has_values).select(picked, nothing).eval_into(engine, output)
}
