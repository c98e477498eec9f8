//! Operands for the operations that carry no program, and so need their values in memory.

use nd4j_buffer::{DataType, Element};

use crate::backend::{Engine, Input};
use crate::error::ResultExt;
use crate::expr::check_device;
pub(super) use crate::untyped::transfer::vector;
use crate::untyped::{Graph, Owned, Term};
use crate::{Backend, INDArray, Layout, NdArray, Operand, Result};

/// Values in memory: borrowed where they already were, and otherwise computed and kept alive.
#[allow(missing_debug_implementations)]
pub struct Stored<'a>(Graph<'a>);

impl<'a> Stored<'a> {
    pub(crate) fn new(engine: &dyn Engine, values: impl Into<Term<'a>>) -> Result<Self> {
        let graph = Graph::new(values);
        Ok(Self(if graph.stored().is_some() { graph } else { Graph::new(graph.eval(engine)?) }))
    }

    /// With halves as `f32`.
    pub(super) fn widened(engine: &dyn Engine, values: impl Into<Term<'a>>) -> Result<Self> {
        Self::new(engine, Graph::new(values).widened())
    }

    /// The values under a checked `shape` of equal size, copied only if strides cannot do it.
    pub(super) fn reshaped(self, engine: &dyn Engine, shape: &[usize]) -> Result<Self> {
        Ok(Self(match self.input().layout().reshaped(shape) {
            Some(layout) => self.0.with_layouts(|_| Ok(layout.clone()))?,
            None => Graph::new(self.0.eval_row_major(engine)?.reshaped(engine, shape)?),
        }))
    }

    /// The values as `dtype` in memory of their own, which they may have already.
    pub(super) fn into_owned(self, engine: &dyn Engine, dtype: DataType) -> Result<Owned> {
        self.0.cast(dtype).eval(engine)
    }

    pub(crate) fn input(&self) -> &Input<'_> {
        self.0.stored().expect("the values are in memory")
    }
}

/// An operand, which must be on `backend`.
pub(super) fn graph_of<'a, T, B: Backend>(
    backend: &B,
    operand: impl Operand<T, B> + 'a,
) -> Result<Graph<'a>> {
    check_device(backend, &operand)?;
    Ok(Graph::new(operand.into_term()))
}

/// Row-major zeros.
pub(super) fn zeros(engine: &dyn Engine, dtype: DataType, shape: &[usize]) -> Result<Owned> {
    Graph::new(Term::number(0.0, dtype)).eval_as(engine, Layout::row_major(shape)?)
}

/// `result` as `dtype`, from which it may have been widened.
pub(super) fn narrowed(engine: &dyn Engine, result: Owned, dtype: DataType) -> Result<Owned> {
    match result.input().dtype() == dtype {
        true => Ok(result),
        false => Graph::new(result).cast(dtype).eval(engine),
    }
}

/// What `work` makes of `array`, with a type, or its error under the name `op`.
#[inline]
pub(super) fn apply<A: INDArray, U: Element>(
    array: &A,
    op: &'static str,
    work: impl FnOnce(&dyn Engine, &Input<'_>) -> Result<Owned>,
) -> Result<NdArray<U, A::Backend>> {
    let result = work(array.backend(), array.raw_input()).within(op)?;
    Ok(NdArray::new(result, array.backend().clone()))
}
