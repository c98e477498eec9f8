//! Short names for arrays on the CPU.

#[cfg(doc)]
use nd4j_api::ops;
use nd4j_api::{INDArray, INDArrayMut, NdArray, NdView, NdViewMut};

use crate::Cpu;

/// An array that owns its elements, in this machine's memory.
///
/// | To | See |
/// | --- | --- |
/// | Make one | [`array!`](crate::array), and `zeros`, `from_vec`, `linspace`, `random` and the rest on [`NdArray`] |
/// | Read its shape or an element, copy or cast it | [`INDArray`], [`INDArrayMut`] |
/// | Slice, transpose or reshape it | [`Views`](ops::Views), [`s!`](crate::s) |
/// | Do arithmetic, comparisons or mathematics | [`Elementwise`](ops::Elementwise); in one pass, [`Expr`](crate::Expr) |
/// | Sum, average or find an extreme | [`Reductions`](ops::Reductions) |
/// | Multiply matrices | [`Matmul`](ops::Matmul), [`Products`](ops::Products), [`einsum`](ops::einsum()) |
/// | Pick by indices or a mask | [`Indexing`](ops::Indexing), [`IndexingMut`](ops::IndexingMut) |
/// | Loop over rows or elements | [`Parts`](ops::Parts), [`Closures`](ops::Closures) |
/// | Join, pad, sort, or anything else | [`ops`] |
pub type Array<T> = NdArray<T, Cpu>;

/// A view that reads elements in this machine's memory.
pub type ArrayView<'a, T> = NdView<'a, T, Cpu>;

/// A view that writes through to elements in this machine's memory.
pub type ArrayViewMut<'a, T> = NdViewMut<'a, T, Cpu>;

/// An [`Array`], an [`ArrayView`] or an [`ArrayViewMut`] of `T`: what a function takes to accept any
/// of them.
///
/// ```
/// use nd4j_cpu::prelude::*;
///
/// fn doubled(x: &impl CpuArray<i32>) -> Array<i32> {
///     x.view() * 2
/// }
/// let a = array![[1, 2], [3, 4]];
/// assert_eq!(doubled(&a.t()), array![[2, 6], [4, 8]]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array or a view of `{T}` on the CPU",
    label = "if this is a `Result`, a `?` is missing",
    note = "convert with `cast`, `to_backend` or, for an `Expr`, `eval`"
)]
pub trait CpuArray<T>: INDArray<Elem = T, Backend = Cpu> {}

impl<T, A: INDArray<Elem = T, Backend = Cpu>> CpuArray<T> for A {}

/// An [`Array`] or an [`ArrayViewMut`] of `T`.
pub trait CpuArrayMut<T>: CpuArray<T> + INDArrayMut {}

impl<T, A: CpuArray<T> + INDArrayMut> CpuArrayMut<T> for A {}

/// Makes an [`Array`] from its elements, with a level of brackets for each axis.
///
/// ```
/// use nd4j_cpu::prelude::*;
///
/// assert_eq!(array![[1, 2, 3], [4, 5, 6]].shape(), [2, 3]);
/// ```
#[macro_export]
macro_rules! array {
    ($($element:expr),* $(,)?) => {
        $crate::Array::from([$($element),*])
    };
}
