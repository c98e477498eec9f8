//! Comparing within a tolerance.

use nd4j_buffer::DataType;

use crate::backend::MapOp;
use crate::error::ResultExt;
use crate::untyped::Graph;
use crate::{Error, Expr, INDArray, NdArray, Operand, Result};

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
pub(super) enum Rule {
    Scaled { rtol: f64, atol: f64 },
    Symmetric { eps: f64 },
}

pub(super) fn compare<'a, A: INDArray>(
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
pub(super) fn distance<'a>(a: &Graph<'a>, b: &Graph<'a>) -> Graph<'a> {
    let (a, b) = (a.clone().widened(), b.clone().widened());
    if !is_exact(a.dtype()) {
        return a.binary(MapOp::Subtract, b).unary(MapOp::Abs);
    }
    let pick = |op| a.clone().binary(op, b.clone()).cast(DataType::U64);
    pick(MapOp::Maximum).binary(MapOp::Subtract, pick(MapOp::Minimum)).cast(DataType::F64)
}
