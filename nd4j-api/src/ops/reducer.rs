//! Statistics and norms, built from the reductions that a backend runs.

use nd4j_buffer::DataType;

use crate::args::{AxisSet, PerAxis};
use crate::array::{Owned, transfer};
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
        let lengths =
            self.shape.iter().zip(&self.reduced).map(|(&len, &is)| if is { 1 } else { len });
        let layout = Layout::row_major(&lengths.collect::<PerAxis<_>>())?;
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

    pub(super) fn sum<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        self.fold(values, ReduceOp::Sum, Some(0.0))
    }

    pub(super) fn mean<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        Ok(self.sum(values)?.with_number(MapOp::Divide, self.count as f64))
    }

    /// Two passes, so that nothing cancels.
    pub(super) fn var<'a>(&self, values: Graph<'_>, correction: f64) -> Result<Graph<'a>> {
        let mean = self.settle(self.mean(&values)?)?;
        let squares =
            magnitudes_for_squaring(values.binary(MapOp::Subtract, mean)).unary(MapOp::Square);
        Ok(self
            .sum(&squares)?
            .with_number(MapOp::Divide, (self.count as f64 - correction).max(0.0)))
    }

    pub(super) fn vector_norm<'a>(&self, values: Graph<'_>, order: f64) -> Result<Graph<'a>> {
        if order == 2.0 {
            let squares =
                self.sum(&magnitudes_for_squaring(values.clone()).unary(MapOp::Square))?;
            if self.is_well_scaled(squares.clone())? {
                return Ok(squares.unary(MapOp::Sqrt));
            }
        }
        let sizes = values.unary(MapOp::Abs);
        let dtype = sizes.dtype();
        if order == 0.0 {
            return Ok(self.sum(&sizes.cast(DataType::Bool).cast(DataType::I64))?.cast(dtype));
        }
        if order == 1.0 {
            return self.sum(&sizes);
        }
        let extreme = match order > 0.0 {
            true => self.fold(&sizes, ReduceOp::Max, Some(0.0))?,
            false => self.fold(&sizes, ReduceOp::Min, Some(f64::INFINITY))?,
        };
        if order.is_infinite() {
            return Ok(extreme);
        }
        // Relative to the size that dominates, no power overflows.
        let usable = extreme.clone().with_number(MapOp::Greater, 0.0);
        let usable = usable.binary(MapOp::BitAnd, extreme.clone().unary(MapOp::IsFinite));
        let scale = self.settle(usable.select(extreme, Term::number(1.0, dtype)))?;
        let powers = sizes.binary(MapOp::Divide, scale.clone()).with_number(MapOp::Pow, order);
        Ok(self.sum(&powers)?.with_number(MapOp::Pow, order.recip()).binary(MapOp::Multiply, scale))
    }

    /// Whether sums of squares are clear of overflow, and so large that what underflowed is negligible.
    fn is_well_scaled(&self, sums: Graph<'_>) -> Result<bool> {
        let floor = match sums.dtype() {
            DataType::F32 => f64::from(f32::MIN_POSITIVE),
            _ => f64::MIN_POSITIVE,
        };
        let floor = floor * self.count as f64;
        if let [single] = sums.inputs()
            && single.layout().len() == 1
        {
            let sum = match sums.dtype() {
                DataType::F32 => transfer::element::<f32>(self.engine, single, 0)?.into(),
                _ => transfer::element::<f64>(self.engine, single, 0)?,
            };
            return Ok(sum >= floor && sum.is_finite());
        }
        let large = sums.clone().with_number(MapOp::GreaterEqual, floor);
        let good = large.binary(MapOp::BitAnd, sums.unary(MapOp::IsFinite));
        let all = run(self.engine, good, &AxisSet::ALL, DataType::Bool, &|reducer, good| {
            reducer.all(good)
        })?;
        transfer::element(self.engine, all.input(), 0)
    }

    pub(super) fn all<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        self.fold(&values.cast(DataType::Bool), ReduceOp::Min, Some(1.0))
    }

    /// What to subtract before exponentiating: the greatest value, or 0 where that is not finite.
    fn shift<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let greatest = self.fold(values, ReduceOp::Max, Some(0.0))?;
        let finite = greatest.clone().unary(MapOp::IsFinite);
        self.settle(finite.select(greatest, Term::number(0.0, values.dtype())))
    }

    pub(super) fn logsumexp<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        let shift = self.shift(&values)?;
        let terms = values.binary(MapOp::Subtract, shift.clone()).unary(MapOp::Exp);
        Ok(self.sum(&terms)?.unary(MapOp::Log).binary(MapOp::Add, shift))
    }

    /// Unlike the others, this and `log_softmax` have the shape of the values.
    pub(super) fn softmax<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        let greatest = self.fold(&values, ReduceOp::Max, Some(0.0))?;
        let terms = self.settle(values.binary(MapOp::Subtract, greatest).unary(MapOp::Exp))?;
        let total = self.sum(&terms)?;
        Ok(terms.binary(MapOp::Divide, total))
    }

    pub(super) fn log_softmax<'a>(&self, values: Graph<'a>) -> Result<Graph<'a>> {
        let shift = self.shift(&values)?;
        let shifted = values.binary(MapOp::Subtract, shift);
        let total = self.sum(&shifted.clone().unary(MapOp::Exp))?;
        Ok(shifted.binary(MapOp::Subtract, self.settle(total.unary(MapOp::Log))?))
    }
}

/// Real values whose squares are the squared magnitudes.
fn magnitudes_for_squaring(values: Graph<'_>) -> Graph<'_> {
    if values.dtype().is_complex() { values.unary(MapOp::Abs) } else { values }
}
