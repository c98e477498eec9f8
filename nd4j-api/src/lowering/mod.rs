//! The composite operations, written in simpler ones.
//!
//! A lowering runs on the backend that declined the whole, so it is no fallback, and strict mode
//! allows it. It also defines the results that a fused kernel must give.

mod attention;
mod blocks;
mod counting;
mod exponentials;
mod layers;
mod maps;
mod moments;
mod norms;
mod product;
mod recovery;
pub(crate) mod reducer;
mod segments;
mod windows;

pub(crate) use attention::Scores;
pub use blocks::RowBlocks;
pub(crate) use counting::tally;
pub(crate) use layers::standardized;
pub(crate) use maps::{Passes, by_rows, separately};
use nd4j_buffer::DataType;
pub(crate) use recovery::{is_clear, least_normal};
use reducer::Reducer;
pub(crate) use segments::segments;
use smallvec::SmallVec;
pub(crate) use windows::{Frame, image_layout, new_images, without_panels};

use crate::Result;
use crate::backend::{Engine, Op, OpKind, Output, Written};
use crate::untyped::{Graph, Values};

/// Runs `op` as simpler operations, if it is a composite.
pub(crate) fn run(engine: &dyn Engine, op: &Op<'_>) -> Option<Result<Written>> {
    if let OpKind::Partition { ranks, whole } = op.kind {
        return Some(counting::partition(engine, &op.inputs[0], ranks, whole, op.output.whole()));
    } else if op.kind.is_layer() {
        return Some(layers::run(engine, op));
    }
    let (program, inputs) = (op.kind.composite()?, op.inputs);
    let mut outputs: SmallVec<[_; 4]> = op.outputs().map(Output::whole).collect();
    let several = |results| Values { program, inputs, results };
    Some(match op.kind {
        OpKind::Maps { results, .. } => separately(engine, several(results), &outputs),
        OpKind::Rows { results, .. } => by_rows(engine, several(results), &outputs),
        OpKind::Segments { op, offsets, .. } => {
            segments(engine, &Graph::of_program(program, inputs), (op, offsets), outputs.remove(0))
        }
        OpKind::Tally { .. } => {
            tally(engine, Graph::of_program(program, inputs), outputs.remove(0))
        }
        _ => over_axes(engine, op, Graph::of_program(program, inputs)),
    })
}

/// A composite of reductions over the last axes of its `values`.
fn over_axes(engine: &dyn Engine, op: &Op<'_>, values: Graph<'_>) -> Result<Written> {
    let (shape, results) = (op.inputs[0].shape(), op.output.layout());
    let kept = results.rank() - if let OpKind::Softmax { axes, .. } = op.kind { axes } else { 0 };
    let reduced = (0..shape.len()).map(|axis| axis >= kept).collect();
    let output = op.output.with_layout(results.padded(0, shape.len() - results.rank()));
    lower(&Reducer::new(engine, shape.into(), reduced), op.kind, values, output)
}

fn lower(
    reducer: &Reducer<'_>,
    kind: OpKind<'_>,
    values: Graph<'_>,
    output: Output<'_>,
) -> Result<Written> {
    let results = match kind {
        OpKind::Count { .. } => reducer.total(&values.cast(DataType::I64)),
        OpKind::Variance { correction, root, .. } => reducer.variance(&values, correction, root),
        OpKind::Norm { order, .. } => reducer.norm(values, order),
        OpKind::LogSumExp { .. } => reducer.logsumexp(values),
        OpKind::Softmax { log: true, .. } => reducer.log_softmax(values),
        OpKind::Softmax { log: false, .. } => return reducer.softmax(values, output),
        _ => unreachable!("a {} has no lowering", kind.name()),
    };
    results?.eval_into(reducer.engine, output)
}
