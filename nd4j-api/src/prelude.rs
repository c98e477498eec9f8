//! The array types and the traits that carry their operations.
//!
//! Its [`Result`] takes the place of the standard one, and still accepts any error as a second
//! parameter.

#[cfg(feature = "ndarray")]
pub use crate::AsNdarray;
#[cfg(feature = "bincode")]
pub use crate::io::Bincode;
#[cfg(feature = "io")]
pub use crate::io::{ReadArray, WriteArray};
pub use crate::ops::*;
pub use crate::{
    AnyArray, Backend, Complex, Complex32, Complex64, DataType, Element, Expr, Float, HostBackend,
    INDArray, INDArrayMut, Keep, NDArrayFactory, NdArray, NdView, NdViewMut, NewAxis, Number,
    Order, Result, bf16, f16, s,
};
pub use crate::{
    Bernoulli, Beta, Binomial, Exponential, Gamma, Multinomial, MultivariateNormal, Normal,
    Poisson, Replacement, Rng, StudentT, assert_close,
};
