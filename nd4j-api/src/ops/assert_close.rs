//! The assertion that two arrays are close, and its report of where they are not.

use nd4j_buffer::{Complex32, Complex64, DataType, bf16, f16};

use super::close::{Rule, compare, distance};
use super::{Reductions, Views};
use crate::backend::Reference;
use crate::error::ResultExt;
use crate::{Element, Expr, INDArray, NdArray, Result};

/// Asserts that two arrays or numbers are equal but for rounding, or says where they differ most.
///
/// The test is that of [`isclose`](crate::ops::Closeness::isclose), except that NaN matches NaN.
/// The shapes must be equal, unless the second is a single number. The backends may differ.
///
/// | Form | `rtol` and `atol` |
/// | --- | --- |
/// | `assert_close!(actual, expected)` | 1e-9 for `f64`, 1e-5 for `f32`, 2e-3 for `f16`, 2e-2 for `bf16`, 0 for integers |
/// | `assert_close!(actual, expected, 1e-3)` | both as given |
/// | `assert_close!(actual, expected, rtol = 1e-3, atol = 0.0)` | each as given |
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![0.1, 0.2] * 3.0;
/// assert_close!(a, array![0.3, 0.6]);
/// assert_close!(a.sum(), 0.9, rtol = 1e-15, atol = 0.0);
/// ```
#[doc(alias = "assert_allclose")]
#[macro_export]
macro_rules! assert_close {
    (@check $actual:expr, $expected:expr, $tolerances:expr) => {{
        use $crate::Compared as _;
        $crate::check_close($actual.compared(), $expected.compared(), $tolerances)
    }};
    ($actual:expr, $expected:expr $(,)?) => {
        $crate::assert_close!(@check $actual, $expected, ::core::option::Option::None)
    };
    ($actual:expr, $expected:expr, rtol = $rtol:expr, atol = $atol:expr $(,)?) => {
        $crate::assert_close!(@check $actual, $expected, ::core::option::Option::Some([$rtol, $atol]))
    };
    ($actual:expr, $expected:expr, $tolerance:expr $(,)?) => {
        $crate::assert_close!(@check $actual, $expected, ::core::option::Option::Some([$tolerance; 2]))
    };
}

/// What [`assert_close!`] accepts.
#[doc(hidden)]
pub trait Compared<T> {
    fn compared(&self) -> NdArray<T, Reference>;
}

impl<A: INDArray> Compared<A::Elem> for A {
    #[track_caller]
    fn compared(&self) -> NdArray<A::Elem, Reference> {
        self.to_backend(&Reference).or_panic()
    }
}

macro_rules! numbers {
    ($($t:ty)*) => {$(
        impl Compared<$t> for $t {
            fn compared(&self) -> NdArray<$t, Reference> {
                NdArray::scalar(*self)
            }
        }
    )*};
}
numbers!(f16 bf16 f32 f64 Complex32 Complex64);

/// The body of [`assert_close!`].
#[doc(hidden)]
#[track_caller]
pub fn check_close<T: Element>(
    actual: NdArray<T, Reference>,
    expected: NdArray<T, Reference>,
    tolerances: Option<[f64; 2]>,
) {
    let (shape, other) = (actual.shape(), expected.shape());
    assert!(shape == other || other.is_empty(), "not close: shapes {shape:?} and {other:?} differ");
    let usual = match T::DTYPE.real() {
        DataType::F64 => 1e-9,
        DataType::F32 => 1e-5,
        DataType::F16 => 2e-3,
        DataType::BF16 => 2e-2,
        _ => 0.0,
    };
    if let Some(report) =
        differences(&actual, &expected, tolerances.unwrap_or([usual; 2])).or_panic()
    {
        panic!("not close: {report}\nactual:\n{actual:?}\nexpected:\n{expected:?}");
    }
}

fn differences<T: Element>(
    actual: &NdArray<T, Reference>,
    expected: &NdArray<T, Reference>,
    [rtol, atol]: [f64; 2],
) -> Result<Option<String>> {
    let both_nan = actual.expr().not_equal(actual) & expected.expr().not_equal(expected);
    let wrong = (!(compare(actual, expected, Rule::Scaled { rtol, atol })? | both_nan)).eval()?;
    let count = wrong.count_nonzero();
    if count == 0 {
        return Ok(None);
    }
    let gaps = distance(&actual.expr().into_graph().0, &expected.expr().into_graph().0);
    let gaps = Expr::<f64, _>::new(gaps.cast(DataType::F64), Reference);
    let gaps = wrong.expr().select(gaps, -1.0).eval()?;
    let (mut index, mut left) = (actual.shape().to_vec(), gaps.argmax()?);
    for len in index.iter_mut().rev() {
        (left, *len) = (left / *len, left % *len);
    }
    let (got, wanted) = (actual.get(&index)?, expected.broadcast_to(actual.shape())?.get(&index)?);
    let (gap, len) = (gaps.get(&index)?, actual.len());
    Ok(Some(format!(
        "{count} of {len} elements differ beyond rtol {rtol:e} and atol {atol:e}\n\
         most at {index:?}: {got} is {gap:.3e} from {wanted}"
    )))
}
