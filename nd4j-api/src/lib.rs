//! N-dimensional arrays over any backend.
//!
//! This crate owns what an array *means*: layouts, the three array types, every operation's rules,
//! fused expressions, and the [`backend`] traits with their reference kernels. It names no real
//! backend. To compute on the CPU, depend on `nd4j-cpu`, which re-exports all of this.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! let mut a = array![[1.0, 2.0], [3.0, 4.0]];
//! a.row_mut(0)?.add_in_place(10.0)?;
//! assert_eq!(a.t().matmul(&array![1.0, 1.0])?, array![14.0, 16.0]);
//! assert_eq!((a.expr() - 3.0).square().sum()?, 146.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! [`NdArray`] owns its elements, [`NdView`] reads someone else's, and [`NdViewMut`] writes them.
//! What they share is [`INDArray`], and the operations are its extension traits in [`ops`], which
//! the [`prelude`] brings into scope.
//!
//! # Invariants
//! - A layout is checked against its memory once, when an array is made. Views only narrow it.
//! - Elements that can be written never overlap each other, and are reached through one `&mut`.
//! - Shapes, types and strides are settled here. A backend gets a checked plan.
//! - No backend written in safe code can expose uninitialised memory or an invalid `bool`.

mod args;
mod array;
pub mod backend;
#[cfg(feature = "conformance")]
pub mod conformance;
mod dispatch;
#[cfg(feature = "serde")]
mod encoding;
mod error;
pub mod exchange;
mod expr;
#[cfg(feature = "io")]
pub mod io;
mod layout;
mod lowering;
mod nn;
pub mod ops;
mod plan;
pub mod prelude;
mod random;
mod scalar;
mod shortcut;
mod untyped;

pub use nd4j_buffer as buffer;
pub use nd4j_buffer::{Complex, Complex32, Complex64, DataType, Element, bf16, f16, with_element};
#[cfg(feature = "ndarray")]
pub use ndarray;
#[cfg(feature = "rand")]
pub use rand_core;

pub use args::{Axes, Indices, Keep, Shape, SignedIndex, listed_axes};
pub use array::{
    AnyArray, ArrayBuilder, INDArray, INDArrayMut, Iter, IterMut, NDArrayFactory, NdArray, NdGuard,
    NdView, NdViewMut,
};
pub use backend::{Backend, HostBackend};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use encoding::EncodedShape;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "ndarray")]
pub use exchange::ndarray::AsNdarray;
pub use expr::{Expr, Operand};
pub use layout::{
    Layout, MAX_RANK, NewAxis, Offsets, Order, SliceItem, Span, broadcast_shapes, reduced_shape,
};
#[doc(hidden)]
pub use ops::assert_close::{Compared, check_close};
pub use random::{
    Bernoulli, Beta, Binomial, Distribution, DistributionParameter, Exponential, Gamma,
    Multinomial, MultivariateNormal, Normal, Poisson, Replacement, Rng, StudentT,
};
pub use scalar::{Bitwise, ComplexNumber, Float, Inexact, Integer, Number, Ordered, RealNumber};

/// What this crate's examples import in place of a real backend's prelude.
#[doc(hidden)]
pub mod doctest {
    pub use crate::prelude::*;
    pub use crate::{Error, ErrorKind, reference_array as array};

    pub type Array<T> = NdArray<T, crate::backend::Reference>;

    #[doc(hidden)]
    #[macro_export]
    macro_rules! reference_array {
        ($($element:expr),* $(,)?) => { $crate::doctest::Array::from([$($element),*]) };
    }
}
