//! The methods of [`Var`](crate::Var). Each calls the array's, and gives the rule for its gradient.
//!
//! In a rule, `g` is the result's gradient, `y` is the result, and `x`, or `a` and `b`, are the operands.

mod einsum;
mod elementwise;
mod indexing;
mod layers;
#[cfg(feature = "linalg")]
mod linalg;
mod operators;
mod products;
mod reductions;
mod views;

#[cfg(feature = "linalg")]
pub use linalg::VarCholesky;
use nd4j_cpu::Result;

/// For the methods that return no `Result`, as the array's do not.
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// Gives a method the documentation of the array's, which is in this trait.
macro_rules! like {
    ($trait:ident $name:ident) => {
        concat!(
            "As the array's [`",
            stringify!($name),
            "`](nd4j_cpu::ops::",
            stringify!($trait),
            "::",
            stringify!($name),
            ")."
        )
    };
}
use like;
