//! The tensors' behaviour beyond Keanu's recorded cases.

#[cfg(feature = "caffe")]
mod caffe;
mod elementwise;
#[cfg(feature = "serde")]
mod encoding;
mod linalg;
mod reductions;
mod structure;
mod values;

use keanu_tensor::Result;
use keanu_tensor::prelude::*;

/// The text of the error that `result` must be.
#[track_caller]
fn refusal<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

/// 0, 1, 2 and so on, in row-major order.
fn counting<const N: usize>(shape: [usize; N]) -> IntegerTensor {
    IntegerTensor::create(Vec::from_iter(0..shape.iter().product::<usize>() as i32), shape).unwrap()
}

#[track_caller]
fn assert_near(got: &DoubleTensor, expected: impl Into<DoubleTensor>) {
    let expected = expected.into();
    let near = got.equals_within_epsilon(&expected, 1e-13).unwrap().all_true();
    assert!(near && got.has_same_shape_as(&expected), "{got:?} is not {expected:?}");
}
