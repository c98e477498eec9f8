//! Comparing within a tolerance.

use nd4j_buffer::{Complex32, Complex64, DataType, bf16, f16};

use crate::backend::{MapOp, Reference};
use crate::error::ResultExt;
use crate::expr::Graph;
use crate::ops::{Reductions, Views};
use crate::{Element, Error, Expr, INDArray, NdArray, Operand, Result};

/// Comparisons that allow for rounding. In a test, [`assert_close!`](crate::assert_close) also says
/// where two arrays differ, and by how much.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![1.0, 100.0];
/// assert_eq!(a.isclose(array![1.5, 100.5], 0.01, 0.0)?, array![false, true]);
/// assert!(a.allclose(&a * (1.0 + 1e-9), 1e-5, 1e-8)?);
/// assert!(a.equals_with_eps(&array![1.0, 100.0005], 1e-5));
/// # Ok::<(), Error>(())
/// ```
pub trait Closeness: INDArray {
    /// Whether `|self - other| <= atol + rtol * |other|`, with broadcasting. An infinity is close
    /// only to itself, and NaN to nothing. NumPy's defaults are 1e-5 and 1e-8.
    ///
    /// # Errors
    /// The shapes do not broadcast, or a tolerance is negative or NaN.
    fn isclose(
        &self,
        other: impl Operand<Self::Elem, Self::Backend>,
        rtol: f64,
        atol: f64,
    ) -> Result<NdArray<bool, Self::Backend>> {
        compare(self, other, Rule::Scaled { rtol, atol }).and_then(Expr::eval).within("isclose")
    }

    /// Whether [`isclose`](Self::isclose) holds everywhere.
    ///
    /// # Errors
    /// As for `isclose`.
    fn allclose(
        &self,
        other: impl Operand<Self::Elem, Self::Backend>,
        rtol: f64,
        atol: f64,
    ) -> Result<bool> {
        compare(self, other, Rule::Scaled { rtol, atol }).and_then(Expr::all).within("allclose")
    }

    /// Whether the shapes are equal, and `|a - b| <= eps * max(1, |a|, |b|)` for each pair of
    /// elements. An infinity matches only itself, and NaN nothing. ND4J's `equals` uses 1e-5.
    #[doc(alias("equalsWithEps", "equals"))]
    #[track_caller]
    fn equals_with_eps(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        eps: f64,
    ) -> bool {
        let all = || compare(self, other.view(), Rule::Symmetric { eps })?.all();
        self.shape() == other.shape() && all().within("equals_with_eps").or_panic()
    }
}

impl<A: INDArray> Closeness for A {}

#[derive(Clone, Copy)]
enum Rule {
    Scaled { rtol: f64, atol: f64 },
    Symmetric { eps: f64 },
}

fn compare<'a, A: INDArray>(
    array: &'a A,
    other: impl Operand<A::Elem, A::Backend> + 'a,
    rule: Rule,
) -> Result<Expr<'a, bool, A::Backend>> {
    let mut left = Graph::from(array.raw_input());
    if let Some(backend) = other.operand_backend() {
        left.require_same(array.backend(), backend);
    }
    Ok(Expr::new(close(left, Graph::new(other.into_term()), rule)?, array.backend().clone()))
}

fn close<'a>(a: Graph<'a>, b: Graph<'a>, rule: Rule) -> Result<Graph<'a>> {
    let allowed = match rule {
        Rule::Scaled { rtol, atol } if rtol >= 0.0 && atol >= 0.0 => {
            magnitude(&b).with_number(MapOp::Multiply, rtol).with_number(MapOp::Add, atol)
        }
        Rule::Scaled { rtol, atol } => {
            let text = format!("the tolerances {rtol} and {atol} must be 0 or more");
            return Err(Error::argument("isclose", text));
        }
        Rule::Symmetric { eps } => magnitude(&a)
            .binary(MapOp::Maximum, magnitude(&b))
            .with_number(MapOp::Maximum, 1.0)
            .with_number(MapOp::Multiply, eps),
    };
    let near = distance(&a, &b).binary(MapOp::LessEqual, allowed);
    let near = near.binary(MapOp::BitAnd, distance(&a, &b).unary(MapOp::IsFinite));
    Ok(a.binary(MapOp::Equal, b).binary(MapOp::BitOr, near))
}

fn is_exact(dtype: DataType) -> bool {
    !dtype.real().is_float()
}

/// |x|, as a float.
fn magnitude<'a>(x: &Graph<'a>) -> Graph<'a> {
    let x = x.clone().widened();
    if is_exact(x.dtype()) { x.cast(DataType::F64) } else { x }.unary(MapOp::Abs)
}

/// |a - b|, as a float. Integers are subtracted exactly, before they are converted.
fn distance<'a>(a: &Graph<'a>, b: &Graph<'a>) -> Graph<'a> {
    let (a, b) = (a.clone().widened(), b.clone().widened());
    if !is_exact(a.dtype()) {
        return a.binary(MapOp::Subtract, b).unary(MapOp::Abs);
    }
    let pick = |op| a.clone().binary(op, b.clone()).cast(DataType::U64);
    pick(MapOp::Maximum).binary(MapOp::Subtract, pick(MapOp::Minimum)).cast(DataType::F64)
}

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
