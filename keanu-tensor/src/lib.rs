//! Keanu's [`DoubleTensor`], [`IntegerTensor`] and [`BooleanTensor`], for probabilistic models that
//! run millions of operations on scalars and short vectors.
//!
//! ```
//! use keanu_tensor::prelude::*;
//!
//! let x = DoubleTensor::from([1.0, 3.0, 7.0]);
//! let (mu, sigma) = (DoubleTensor::scalar(3.0), DoubleTensor::scalar(2.0));
//!
//! // With Keanu's names, with operators, and fused into one pass.
//! let squares = x.minus(&mu)?.div(&sigma)?.pow(2.0)?.sum();
//! assert_eq!(squares, 5.0);
//! assert_eq!(((&x - &mu) / &sigma).pow(2.0)?.sum(), squares);
//! assert_eq!(((x.expr() - mu.expr()) / sigma.expr()).square().sum()?, squares);
//! # Ok::<(), keanu_tensor::Error>(())
//! ```
//!
//! The crate owns Keanu's names and Keanu's rules, where those differ from NumPy's. It has no
//! kernels, and knows nothing of memory, threads or vector instructions: a tensor is an [`Array`],
//! or one number held inline. Everything in `nd4j-blas` is exported here too, so this is the only
//! dependency that a project needs. It keeps these invariants:
//!
//! - A tensor is a value. Writing to one never changes another.
//! - A call that returns an error has changed nothing.
//! - The flat order is row-major, whatever the order in memory.
//! - Elementwise, a scalar gives the same bits as an element of a larger tensor.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `serde` | `Serialize` and `Deserialize` |
//! | `bincode` | `to_bincode` and `from_bincode` for the same |
//! | `caffe` | conversions between `DoubleTensor` and `caffe_blob::Blob<f64>` |
//! | `fft`, `formats`, `ndarray`, `openblas`, `rand` and each format | what they add to `nd4j-blas`; `fft`, `npy` and `table` are on by default |

#![forbid(unsafe_code)]

mod boolean;
#[cfg(feature = "caffe")]
mod caffe;
mod double;
mod elementwise;
mod flattened;
mod linalg;
mod matrices;
mod number;
mod operand;
mod operators;
mod placeholder;
mod random;
mod store;
mod tensor;
mod types;

#[cfg(feature = "caffe")]
pub use caffe_blob;
pub use nd4j_blas::*;

pub use flattened::FlattenedView;
pub use number::NumberTensor;
pub use operand::TensorOperand;
pub use placeholder::Placeholder;
pub use tensor::Tensor;
pub use types::{BooleanTensor, DoubleTensor, IntegerTensor};

/// The tensors, the arrays, and the traits that carry their methods: `use keanu_tensor::prelude::*`.
pub mod prelude {
    pub use nd4j_blas::prelude::*;

    pub use crate::{
        BooleanTensor, DoubleTensor, IntegerTensor, NumberTensor, Placeholder, Tensor,
        TensorOperand,
    };
}
