//! Short names for arrays on the CPU.

use nd4j_api::{INDArray, INDArrayMut, NdArray, NdView, NdViewMut};

use crate::Cpu;

/// An array that owns its elements, in this machine's memory.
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
