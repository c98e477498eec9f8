//! The operations on arrays, as extension traits of [`INDArray`](crate::INDArray), by topic.
//!
//! Every array has all of them, and the [`prelude`](crate::prelude) brings them into scope. A method
//! that returns no `Result` can fail only when memory runs out, a device fails, or
//! [`strict`](crate::backend::strict) mode forbids a fallback; it then panics. Those same causes are
//! errors of every method that does return one.

mod complex;
mod direct;
mod elementwise;
pub(crate) mod evaluate;
pub(crate) mod matmul;
mod operators;
mod reduce;
pub(crate) mod reducer;
mod views;

pub use complex::IComplexNDArray;
pub use elementwise::{Elementwise, ElementwiseMut};
pub use matmul::Matmul;
pub use reduce::Reductions;
pub use views::{Views, ViewsMut};
