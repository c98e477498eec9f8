//! Where a tensor's elements are.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Error, Result};

/// Rank 0 is always a `Scalar`, so that arithmetic on scalars never allocates.
#[derive(Clone, Debug)]
pub enum Store<E: Element> {
    Scalar(E),
    Array(Array<E>),
}

/// A borrowed [`Store`], or a plain number.
#[derive(Clone, Copy, Debug)]
pub enum Side<'a, E: Element> {
    Scalar(&'a E),
    Array(&'a Array<E>),
}

/// Seals [`Tensor`](crate::Tensor), and gives its methods the elements.
pub trait Stored<E: Element> {
    fn wrap(store: Store<E>) -> Self;
    fn store(&self) -> &Store<E>;
    fn store_mut(&mut self) -> &mut Store<E>;
    fn into_store(self) -> Store<E>;
}

impl<E: Element> From<Array<E>> for Store<E> {
    #[inline]
    fn from(array: Array<E>) -> Self {
        match array.as_slice() {
            Some(&[value]) if array.rank() == 0 => Self::Scalar(value),
            _ => Self::Array(array),
        }
    }
}

impl<E: Element> Store<E> {
    #[inline(always)]
    pub(crate) fn side(&self) -> Side<'_, E> {
        match self {
            Self::Scalar(value) => Side::Scalar(value),
            Self::Array(array) => Side::Array(array),
        }
    }
}

impl<'a, E: Element> Side<'a, E> {
    #[inline(always)]
    pub(crate) fn view(self) -> ArrayView<'a, E> {
        match self {
            Self::Scalar(value) => ArrayView::from_ref(value),
            Self::Array(array) => array.view(),
        }
    }

    #[inline(always)]
    pub(crate) fn shape(self) -> &'a [usize] {
        match self {
            Self::Scalar(_) => &[],
            Self::Array(array) => array.shape(),
        }
    }

    /// Whether this broadcasts to `shape`, which then need not grow to hold a result.
    #[inline(always)]
    pub(crate) fn fits(self, shape: &[usize]) -> bool {
        let mut pairs = self.shape().iter().rev().zip(shape.iter().rev());
        self.shape().len() <= shape.len() && pairs.all(|(&own, &other)| own == other || own == 1)
    }
}

/// The result of the arrays' work, as that of the tensor operation `op`.
#[inline]
pub(crate) fn named<A, T: From<A>>(op: &'static str, result: Result<A>) -> Result<T> {
    result.map(T::from).map_err(|error: Error| error.within(op))
}
