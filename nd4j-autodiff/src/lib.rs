//! Reverse-mode gradients of array programs, on any backend.
//!
//! ```
//! use nd4j_autodiff::prelude::*;
//!
//! let x = Var::new(array![1.0, 2.0, 3.0]);
//! let loss = (&x - 1.0).square().sum();
//! assert_eq!(loss.item()?, 5.0);
//! assert_eq!(loss.backward()?.of(&x)?, array![0.0, 2.0, 4.0]);
//! # Ok::<(), nd4j_autodiff::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Differentiate a program | [`Var`] and [`backward`](Var::backward), or [`value_and_grad`] |
//! | Train | [`Parameters`], with an [`Optimizer`]: [`Sgd`] or [`AdamW`] |
//! | Give a function a gradient of your own | [`Var::custom`], and then [`check_gradient`] |
//!
//! The crate owns the record of a computation and the derivative of each operation. It has no kernels, and
//! uses only the arrays' public methods. Everything in `nd4j-cpu` is exported here too, and with the default
//! feature `linalg` everything in `nd4j-blas`. It keeps these invariants:
//!
//! - A `Var`'s value has the bits that the array's method of the same name gives.
//! - There is no global tape. A result owns its record, which goes when the last `Var` of it does.
//! - What a record keeps are clones, so no later write can reach them.
//! - Nothing recurses over a record, however long it is.

#![forbid(unsafe_code)]

mod backward;
#[cfg(feature = "caffe")]
mod caffe;
mod functions;
mod gradients;
#[cfg(feature = "keanu")]
mod keanu;
mod node;
mod operand;
mod rules;
mod training;
mod var;

#[cfg(feature = "caffe")]
pub use caffe_blob;
#[cfg(feature = "keanu")]
pub use keanu_tensor;
#[cfg(feature = "linalg")]
pub use nd4j_blas::*;
#[cfg(not(feature = "linalg"))]
pub use nd4j_cpu::*;

pub use functions::{check_gradient, value_and_grad};
pub use gradients::Gradients;
pub use operand::VarOperand;
#[cfg(feature = "linalg")]
pub use rules::VarCholesky;
pub use training::{AdamW, Optimizer, Parameters, Sgd};
pub use var::Var;

/// Arrays, variables and optimisers: `use nd4j_autodiff::prelude::*`.
pub mod prelude {
    #[cfg(feature = "linalg")]
    pub use nd4j_blas::prelude::*;
    #[cfg(not(feature = "linalg"))]
    pub use nd4j_cpu::prelude::*;

    pub use crate::{
        AdamW, Gradients, Optimizer, Parameters, Sgd, Var, VarOperand, check_gradient,
        value_and_grad,
    };
}
