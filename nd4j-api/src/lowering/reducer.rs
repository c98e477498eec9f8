//! Reductions over one set of axes, from which the lowerings and the statistics are built.

use nd4j_buffer::DataType;

use crate::args::{AxisSet, PerAxis};
use crate::backend::{Engine, MapOp, OpKind, Output, Program, ReduceOp};
use crate::untyped::{Graph, Owned, Term};
use crate::{Error, Layout, Result, plan};

/// Reductions of values of one shape over one set of axes.
///
/// Each gives a graph with those axes at length 1, so that it broadcasts against the values.
pub(crate) struct Reducer<'e> {
    pub(super) engine: &'e dyn Engine,
    pub(super) shape: PerAxis<usize>,
    pub(super) reduced: PerAxis<bool>,
    /// How many values go into each result.
    pub(super) count: usize,
}

/// Runs `reduction` on `values`, with halves widened, and gives its result as `dtype`.
pub(crate) fn run<'a>(
    engine: &dyn Engine,
    values: Graph<'a>,
    axes: &AxisSet,
    dtype: DataType,
    reduction: &dyn Fn(&Reducer<'_>, Graph<'a>) -> Result<Graph<'a>>,
) -> Result<Owned> {
    let values = values.without_rows(engine)?;
    let shape = values.shape()?;
    let reduced = axes.mask(shape.len())?;
    let reducer = Reducer::new(engine, shape, reduced);
    let result = reduction(&reducer, values.widened())?.cast(dtype).eval(engine)?;
    if axes.keep {
        return Ok(result);
    }
    let layout = result.layout().squeezed(&reducer.reduced)?;
    Ok(result.with_layout(layout))
}

impl<'e> Reducer<'e> {
    pub(super) fn new(
        engine: &'e dyn Engine,
        shape: PerAxis<usize>,
        reduced: PerAxis<bool>,
    ) -> Self {
        let count =
            shape.iter().zip(&reduced).filter_map(|(&len, &is)| is.then_some(len)).product();
        Self { engine, shape, reduced, count }
    }

    /// `empty` is the result over no values, if there is one.
    pub(crate) fn fold<'a>(
        &self,
        values: &Graph<'_>,
        op: ReduceOp,
        empty: Option<f64>,
    ) -> Result<Graph<'a>> {
        let dtype = if op.combiner().is_some() { values.dtype() } else { DataType::I64 };
        let result = match empty {
            _ if self.count > 0 => values.with_program(|program, inputs| {
                let (kind, axes) = (OpKind::Reduce { op, program }, (&*self.shape, &*self.reduced));
                let fill =
                    |output: Output<'_>| plan::reduce(self.engine, kind, inputs, axes, output);
                Owned::build(self.engine, dtype, self.results(), fill)
            }),
            Some(empty) => {
                Graph::new(Term::number(empty, dtype)).eval_as(self.engine, self.results())
            }
            None => Err(Error::shape(
                "reduce",
                &self.shape,
                "a reduced axis is empty, so there is no answer",
            )),
        };
        result.map(Graph::new)
    }

    /// The composite that `kind` makes of the values' program, offered to the backend whole.
    pub(crate) fn composite<'a>(
        &self,
        values: Graph<'_>,
        kind: impl Fn(&Program) -> OpKind<'_>,
    ) -> Result<Graph<'a>> {
        let result = values.with_program(|program, inputs| {
            let (kind, axes) = (kind(program), (&*self.shape, &*self.reduced));
            let (dtype, layout) = match kind {
                OpKind::Count { .. } => (DataType::I64, self.results()),
                OpKind::Softmax { .. } => {
                    (values.dtype(), plan::result_layout(&self.shape, inputs))
                }
                _ => (values.dtype().real(), self.results()),
            };
            Owned::build(self.engine, dtype, layout, |output| match self.count {
                // No backend is handed an empty operand.
                0 => super::lower(self, kind, values.clone(), output),
                _ => plan::reduce(self.engine, kind, inputs, axes, output),
            })
        });
        result.map(Graph::new)
    }

    /// Computes a small graph once, before it is broadcast against many values.
    pub(super) fn settle<'a>(&self, graph: Graph<'_>) -> Result<Graph<'a>> {
        graph.eval(self.engine).map(Graph::new)
    }

    /// The layout of the results.
    pub(super) fn results(&self) -> Layout {
        let lengths =
            self.shape.iter().zip(&self.reduced).map(|(&len, &is)| if is { 1 } else { len });
        Layout::packed_rows(&lengths.collect::<PerAxis<_>>())
    }

    /// The sum as the backend gives it, which may have overflowed on the way.
    pub(super) fn total<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        self.fold(values, ReduceOp::Sum, Some(0.0))
    }

    /// The [`total`](Self::total) of the squared magnitudes.
    pub(super) fn squares<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        let reals = if values.dtype().is_complex() { values.unary(MapOp::Abs) } else { values };
        self.total(&reals.unary(MapOp::Square))
    }

    /// How many of the values are not zero.
    pub(crate) fn count<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        self.composite(values.cast(DataType::Bool), |program| OpKind::Count { program })
    }

    pub(crate) fn all<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        self.fold(&values.cast(DataType::Bool), ReduceOp::Min, Some(1.0))
    }
}
