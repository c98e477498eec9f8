//! The forms in which many indices can be passed, and the check of their range.

use nd4j_buffer::DataType;

use super::stored::{Stored, graph_of, vector};
use crate::args::{AxisSet, resolve_index};
use crate::array::check_same_device;
use crate::backend::{Engine, Input, MapOp};
use crate::lowering::reducer;
use crate::untyped::{Graph, Term, transfer};
use crate::{Backend, Expr, INDArray, Integer, NdArray, NdView, Result, SignedIndex};

/// Positions on one axis: an array, view or [`Expr`] of any integer type, or a Rust array, slice or
/// `Vec` of [`SignedIndex`] values. Negative ones count from the end.
#[diagnostic::on_unimplemented(
    label = "if this is a `Result`, a `?` is missing",
    note = "indices are an array of integers, or a list such as `[2, 0]`",
    note = "to pick by an array of `bool`, call `masked_select` or `compress`"
)]
pub trait IndexArray<B>: IntoIndices<B> {
    /// The indices as an array of their own, to keep for later.
    ///
    /// # Errors
    /// They are on another device, or are an expression that fails.
    fn into_index_array(self, backend: &B) -> Result<NdArray<i64, B>>
    where
        Self: Sized,
        B: Backend,
    {
        Ok(NdArray::new(
            self.into_indices(backend)?.into_owned(backend, DataType::I64)?,
            backend.clone(),
        ))
    }
}

/// Seals [`IndexArray`], and holds its workings.
pub trait IntoIndices<B> {
    /// The values as `i64`, on `backend`.
    fn into_indices<'a>(self, backend: &B) -> Result<Stored<'a>>
    where
        Self: 'a;
}

macro_rules! index_arrays {
    ($([$($generics:tt)*] $($type:ty),* => |$this:ident, $backend:ident| $graph:expr;)*) => {$(
        index_arrays!(@each [$($generics)*] [$($type),*] |$this, $backend| $graph);
    )*};
    (@each $generics:tt [$($type:ty),*] |$this:ident, $backend:ident| $graph:expr) => {$(
        index_arrays!(@one $generics $type, |$this, $backend| $graph);
    )*};
    (@one [$($generics:tt)*] $type:ty, |$this:ident, $backend:ident| $graph:expr) => {
        impl<B: Backend, $($generics)*> IndexArray<B> for $type {}
        impl<B: Backend, $($generics)*> IntoIndices<B> for $type {
            fn into_indices<'a>(self, $backend: &B) -> Result<Stored<'a>> where Self: 'a {
                let $this = self;
                as_i64($backend, $graph?)
            }
        }
    };
}

index_arrays! {
    [A: INDArray<Elem: Integer, Backend = B>] &A => |array, backend| {
        check_same_device(backend, array.backend()).map(|()| Graph::from(array.raw_input()))
    };
    [I: Integer] NdArray<I, B>, NdView<'_, I, B>, Expr<'_, I, B> => |array, backend| {
        graph_of::<I, B>(backend, array)
    };
    [I: SignedIndex, const N: usize] [I; N], &[I; N] => |list, backend| listed(backend, &list);
    [I: SignedIndex] &[I], Vec<I>, &Vec<I> => |list, backend| listed(backend, &list);
}

fn listed<'a, I: SignedIndex>(engine: &dyn Engine, list: &impl AsRef<[I]>) -> Result<Graph<'a>> {
    let list = list.as_ref();
    vector(engine, list.len(), |i| list[i].to_isize() as i64).map(Graph::new)
}

/// Saturates, so that a huge `u64` stays out of range instead of counting from the end.
pub(super) fn as_i64<'a>(engine: &dyn Engine, mut indices: Graph<'a>) -> Result<Stored<'a>> {
    if indices.dtype() == DataType::U64 {
        indices = indices.binary(MapOp::Minimum, Term::constant(i64::MAX as u64));
    }
    Stored::new(engine, indices.cast(DataType::I64))
}

/// Checks that each index names a position on `axis`, whose length is `len`.
pub(super) fn check_range(
    engine: &dyn Engine,
    indices: &Input<'_>,
    axis: usize,
    len: usize,
) -> Result<()> {
    match first_outside(engine, indices, -(len as i64), len as i64)? {
        Some(index) => resolve_index(index, axis, len).map(drop),
        None => Ok(()),
    }
}

/// The first of some `i64` values that is not in `start..end`, where `start` is 0 or `-end`.
pub(crate) fn first_outside(
    engine: &dyn Engine,
    values: &Input<'_>,
    start: i64,
    end: i64,
) -> Result<Option<i64>> {
    let all_inside = if let Some(values) = transfer::host_slice::<i64>(values)
        && values.len() <= 1 << 16
    {
        // Only sign bits are gathered, which vectorises where comparisons of `i64` would not.
        let misses = |&value: &i64| value.wrapping_sub(start) | (end - 1).wrapping_sub(value);
        values.iter().map(misses).fold(0, |all, miss| all | miss) >= 0
    } else {
        // The backend has threads.
        let above = Graph::from(values).binary(MapOp::GreaterEqual, Term::constant(start));
        let below = Graph::from(values).binary(MapOp::Less, Term::constant(end));
        let inside = above.binary(MapOp::BitAnd, below);
        let all =
            reducer::run(engine, inside, &AxisSet::ALL, DataType::Bool, &|all, of| all.all(of))?;
        transfer::element(engine, all.input(), 0)?
    };
    if all_inside {
        return Ok(None);
    }
    let values = transfer::to_host(engine, values)?.input().read::<i64>()?;
    Ok(values.into_iter().find(|value| !(start..end).contains(value)))
}
