//! An untyped expression that knows its backend, for programs that are written once for every type.

use std::ops::{Add, Div, Mul, Sub};

use super::{Graph, Owned, Term};
use crate::args::PerAxis;
use crate::args::sealed::Axes as _;
use crate::backend::{Engine, Input, MapOp, OpKind, Output, ReduceOp, StepKind, Written};
use crate::dispatch::execute;
use crate::layout::check_shape;
use crate::lowering::reducer;
use crate::ops::matmul::matmul;
use crate::{DataType, Layout, Result};

/// Arithmetic only records. What needs the values in memory computes them first, and gives them so.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Lazy<'a> {
    pub(crate) engine: &'a dyn Engine,
    graph: Graph<'a>,
}

impl<'a> Lazy<'a> {
    pub(crate) fn new(engine: &'a dyn Engine, values: impl Into<Term<'a>>) -> Self {
        Self { engine, graph: Graph::new(values) }
    }

    /// Lends `steps` the values with halves as `f32`, and casts the result back. They may only record.
    pub(crate) fn recorded(values: Graph<'a>, steps: impl FnOnce(Self) -> Self) -> Graph<'a> {
        let dtype = values.dtype();
        steps(Self::new(&crate::backend::Reference, values.widened())).graph.cast(dtype)
    }

    /// Other values, on the same backend.
    pub(crate) fn beside(&self, values: impl Into<Term<'a>>) -> Self {
        Self::new(self.engine, values)
    }

    /// A constant of the same type.
    pub(crate) fn number(&self, value: f64) -> Self {
        self.beside(Term::number(value, self.dtype()))
    }

    pub(crate) fn dtype(&self) -> DataType {
        self.graph.dtype()
    }

    /// # Panics
    /// The values are not in memory.
    pub(crate) fn input(&self) -> &Input<'_> {
        self.graph.stored().expect("the values are in memory")
    }

    /// As for [`input`](Self::input).
    pub(crate) fn shape(&self) -> &[usize] {
        self.input().shape()
    }

    pub(crate) fn with(self, change: impl FnOnce(Graph<'a>) -> Graph<'a>) -> Self {
        Self { engine: self.engine, graph: change(self.graph) }
    }

    pub(crate) fn cast(self, dtype: DataType) -> Self {
        self.with(|graph| graph.cast(dtype))
    }

    pub(crate) fn unary(self, op: MapOp) -> Self {
        self.with(|graph| graph.unary(op))
    }

    pub(crate) fn binary(self, op: MapOp, right: impl Side<'a>) -> Self {
        let right = right.term(self.dtype());
        self.with(|graph| graph.binary(op, right))
    }

    /// `yes` where this mask holds, and otherwise `no`.
    pub(crate) fn select(self, yes: impl Side<'a>, no: Self) -> Self {
        self.with(|mask| mask.select(yes.term(no.dtype()), no.graph))
    }

    /// A reduction of each row, which broadcasts back.
    pub(crate) fn of_rows(&self, op: ReduceOp) -> Self {
        self.clone().with(|graph| graph.of_rows(StepKind::Row(op)))
    }

    pub(crate) fn stored(self) -> Result<Self> {
        match self.graph.stored() {
            Some(_) => Ok(self),
            None => Ok(Self::new(self.engine, self.eval()?)),
        }
    }

    /// The values under a layout that is derived from their own.
    pub(crate) fn view(&self, derive: impl Fn(&Layout) -> Result<Layout>) -> Result<Self> {
        let graph = self.clone().stored()?.graph.with_layouts(derive)?;
        Ok(Self { engine: self.engine, graph })
    }

    pub(crate) fn narrowed(&self, axis: usize, start: usize, len: usize) -> Result<Self> {
        self.view(|layout| Ok(layout.narrowed(axis, start, len)))
    }

    pub(crate) fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        self.view(|layout| layout.broadcast_to(shape))
    }

    /// With the last two axes swapped.
    pub(crate) fn mt(&self) -> Result<Self> {
        self.view(|layout| layout.swapped(-1, -2))
    }

    /// The values under a `shape` of equal size, copied only if strides cannot do it.
    pub(crate) fn reshaped(self, shape: &[usize]) -> Result<Self> {
        check_shape(shape)?;
        let Self { engine, graph } = self.stored()?;
        let graph = match graph.stored().and_then(|it| it.layout().reshaped(shape)) {
            Some(layout) => graph.with_layouts(|_| Ok(layout.clone()))?,
            None => Graph::new(graph.eval_row_major(engine)?.reshaped(engine, shape)?),
        };
        Ok(Self { engine, graph })
    }

    /// A sum or a maximum over `axes`, which are kept.
    pub(crate) fn reduce(&self, op: ReduceOp, axes: &[usize]) -> Result<Self> {
        let (axes, empty) = (axes.to_axes().kept(), (op == ReduceOp::Sum).then_some(0.0));
        let fold = |it: &reducer::Reducer<'_>, values: Graph<'a>| it.fold(&values, op, empty);
        Ok(self.beside(reducer::run(self.engine, self.graph.clone(), &axes, self.dtype(), &fold)?))
    }

    pub(crate) fn sum(&self, axes: &[usize]) -> Result<Self> {
        self.reduce(ReduceOp::Sum, axes)
    }

    pub(crate) fn mean(&self, axes: &[usize]) -> Result<Self> {
        let shape = self.graph.shape()?;
        (self.sum(axes)? / axes.iter().map(|&axis| shape[axis] as f64).product::<f64>()).stored()
    }

    pub(crate) fn matmul(&self, other: &Self) -> Result<Self> {
        let (a, b) = (self.clone().stored()?, other.clone().stored()?);
        Ok(self.beside(matmul(self.engine, a.input(), b.input())?))
    }

    pub(crate) fn eval(self) -> Result<Owned> {
        self.graph.eval(self.engine)
    }

    /// The values in new memory with a dense `layout`, to whose shape they broadcast.
    pub(crate) fn eval_as(&self, layout: Layout) -> Result<Owned> {
        self.graph.eval_as(self.engine, layout)
    }

    pub(crate) fn write(&self, output: Output<'_>) -> Result<Written> {
        self.graph.eval_into(self.engine, output)
    }

    /// Adds the values to those that `output` holds.
    pub(crate) fn add_to(self, output: Output<'_>) -> Result<Written> {
        assert!(output.is_initialised());
        let sum = Graph::from(output.as_input()).binary(MapOp::Add, self.graph);
        sum.eval_into(self.engine, output.whole())
    }
}

/// Runs an operation on `operands`, which are in memory and are as its `kind` documents them.
pub(crate) fn run(kind: OpKind<'_>, operands: &[Lazy<'_>], output: Output<'_>) -> Result<Written> {
    let inputs: PerAxis<_> = operands.iter().map(|it| it.input().clone()).collect();
    execute(operands[0].engine, kind, &inputs, output)
}

/// The second operand of a step: values, or a number that takes the type of the first.
pub(crate) trait Side<'a> {
    fn term(self, dtype: DataType) -> Term<'a>;
}

impl<'a> Side<'a> for f64 {
    fn term(self, dtype: DataType) -> Term<'a> {
        Term::number(self, dtype)
    }
}

impl<'a> Side<'a> for Lazy<'a> {
    fn term(self, _: DataType) -> Term<'a> {
        self.graph.into()
    }
}

impl<'a> Side<'a> for &Lazy<'a> {
    fn term(self, _: DataType) -> Term<'a> {
        self.graph.clone().into()
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident => $op:ident),*) => {$(
        impl<'a, R: Side<'a>> $operator<R> for Lazy<'a> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                self.binary(MapOp::$op, right)
            }
        }

        impl<'a, R: Side<'a>> $operator<R> for &Lazy<'a> {
            type Output = Lazy<'a>;

            fn $method(self, right: R) -> Lazy<'a> {
                self.clone().binary(MapOp::$op, right)
            }
        }
    )*};
}
operators!(Add::add => Add, Sub::sub => Subtract, Mul::mul => Multiply, Div::div => Divide);
