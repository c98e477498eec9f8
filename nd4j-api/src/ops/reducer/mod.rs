//! Statistics and norms, built from the reductions that a backend runs.

mod exponentials;
mod moments;
mod norms;
mod product;
mod recovery;

use nd4j_buffer::DataType;
pub(super) use recovery::{is_clear, least_normal};

use crate::args::{AxisSet, PerAxis};
use crate::array::Owned;
use crate::backend::{Engine, MapOp, ReduceOp};
use crate::expr::{Graph, Term};
use crate::{Error, Layout, Result, plan};

/// Reductions of values of one shape over one set of axes.
///
/// Each gives a graph with those axes at length 1, so that it broadcasts against the values.
pub(crate) struct Reducer<'e> {
    engine: &'e dyn Engine,
    shape: PerAxis<usize>,
    reduced: PerAxis<bool>,
    /// How many values go into each result.
    count: usize,
}

/// Runs `reduction` on `values`, with halves widened, and gives its result as `dtype`.
pub(crate) fn run<'a>(
    engine: &dyn Engine,
    values: Graph<'a>,
    axes: &AxisSet,
    dtype: DataType,
    reduction: &dyn Fn(&Reducer<'_>, Graph<'a>) -> Result<Graph<'a>>,
) -> Result<Owned> {
    let shape = values.shape()?;
    let reduced = axes.mask(shape.len())?;
    let count = shape.iter().zip(&reduced).filter_map(|(&len, &is)| is.then_some(len)).product();
    let reducer = Reducer { engine, shape, reduced, count };
    let result = reduction(&reducer, values.widened())?.cast(dtype).eval(engine)?;
    if axes.keep {
        return Ok(result);
    }
    let layout = result.layout().squeezed(&reducer.reduced)?;
    Ok(result.with_layout(layout))
}

impl Reducer<'_> {
    /// `empty` is the result over no values, if there is one.
    pub(crate) fn fold<'a>(
        &self,
        values: &Graph<'_>,
        op: ReduceOp,
        empty: Option<f64>,
    ) -> Result<Graph<'a>> {
        let dtype = if op.combiner().is_some() { values.dtype() } else { DataType::I64 };
        let layout = self.results();
        let result = match empty {
            _ if self.count > 0 => Owned::build(self.engine, dtype, layout, |output| {
                let axes = (&self.shape[..], &self.reduced[..]);
                plan::reduce(self.engine, (op, values.program()), values.inputs(), axes, output)
            }),
            Some(empty) => Graph::new(Term::number(empty, dtype)).eval_as(self.engine, layout),
            None => Err(Error::shape(
                "reduce",
                &self.shape,
                "a reduced axis is empty, so there is no answer",
            )),
        };
        result.map(Graph::new)
    }

    /// Computes a small graph once, before it is broadcast against many values.
    fn settle<'a>(&self, graph: Graph<'_>) -> Result<Graph<'a>> {
        graph.eval(self.engine).map(Graph::new)
    }

    /// The layout of the results.
    fn results(&self) -> Layout {
        let lengths =
            self.shape.iter().zip(&self.reduced).map(|(&len, &is)| if is { 1 } else { len });
        Layout::packed_rows(&lengths.collect::<PerAxis<_>>())
    }

    /// The sum as the backend gives it, which may have overflowed on the way.
    fn total<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        self.fold(values, ReduceOp::Sum, Some(0.0))
    }

    /// The [`total`](Self::total) of the squared magnitudes.
    fn squares<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        let reals = if values.dtype().is_complex() { values.unary(MapOp::Abs) } else { values };
        self.total(&reals.unary(MapOp::Square))
    }

    pub(super) fn all<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        self.fold(&values.cast(DataType::Bool), ReduceOp::Min, Some(1.0))
    }
}
