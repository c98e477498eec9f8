//! The crate through its public items. PyTorch's gradients are in the workspace's `golden_arrays`.

#[cfg(feature = "caffe")]
mod caffe;
mod derivatives;
#[cfg(all(feature = "keanu", feature = "table"))]
mod examples;
#[cfg(feature = "linalg")]
mod linalg;
mod record;
mod training;

use nd4j_autodiff::prelude::*;

/// Seeded values from 0.2 to 0.9, which most domains hold. Arrays of different shapes differ.
fn some(shape: &[usize]) -> Array<f64> {
    let seed = shape.iter().fold(1, |seed, &len| seed * 31 + len as u64);
    Array::random(shape, 0.2..0.9, &mut Rng::new(seed)).unwrap()
}

/// The text of an error.
#[track_caller]
fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("it should fail").to_string()
}

/// Checks each expression of the variables against differences.
macro_rules! check {
    ($($name:ident = $value:expr),* => $($result:expr),* $(,)?) => {
        check!(@each [$($name),*] [$(&$value),*] $($result),*)
    };
    (@each $names:tt $at:tt $($result:expr),*) => {$(
        #[allow(unused_variables, clippy::needless_question_mark)]
        if let Err(error) = check_gradient($at, |$names: [Var<f64>; _]| Ok($result)) {
            panic!("{}: {error}", stringify!($result));
        }
    )*};
}
use check;
