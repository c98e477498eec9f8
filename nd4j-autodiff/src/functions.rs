//! Differentiating closures, and checking the result.

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::{Gradients, Var, backward};

/// The one number that `function` gives `at` some arrays or tensors, and its gradient for each. None is copied.
///
/// Any other `Var` that the function uses counts as a constant, and keeps its record.
///
/// ```
/// # use nd4j_autodiff::prelude::*;
/// let (x, y) = (array![1.0, 2.0], array![3.0, 5.0]);
/// let (value, [dx, dy]) = value_and_grad([&x, &y], |[x, y]| Ok((x.square() * y).sum()))?;
/// assert_eq!((value, dx, dy), (23.0, array![6.0, 20.0], array![1.0, 4.0]));
/// # Ok::<(), nd4j_autodiff::Error>(())
/// ```
///
/// # Errors
/// The function fails, or does not give exactly one element, or takes a step that has no derivative.
#[doc(alias = "grad")]
pub fn value_and_grad<T, B, A, const N: usize>(
    at: [&A; N],
    function: impl FnOnce([Var<T, B>; N]) -> Result<Var<T, B>>,
) -> Result<(T, [A; N])>
where
    T: Float,
    B: Backend,
    A: Clone + Into<NdArray<T, B>> + From<NdArray<T, B>>,
{
    let variables = at.map(|value| Var::new(value.clone()));
    let result = function(variables.clone())?;
    let oldest = variables.iter().filter_map(|it| Some(it.node.as_ref()?.id)).min();
    let seed = result.unit("value_and_grad")?.into();
    let all = Gradients { totals: backward::run(&result.node, seed, oldest.unwrap_or(u64::MAX))? };

    let mut gradients = [const { None }; N];
    for (gradient, variable) in gradients.iter_mut().zip(&variables) {
        *gradient = Some(all.of(variable)?.into());
    }
    Ok((result.item()?, gradients.map(|it| it.expect("each has been set"))))
}

/// Compares the gradients of `function` with central differences, for each element of the arrays that it is `at`.
///
/// A result of many elements is summed with seeded weights. Each element moves by a millionth of its magnitude, or
/// of 1 if that is more, so keep clear of kinks and of the ends of a domain. The two must agree to five digits,
/// beyond what rounding the function's values leaves in doubt.
///
/// ```
/// # use nd4j_autodiff::prelude::*;
/// let x = array![0.5, 2.0];
/// check_gradient([&x], |[x]| Ok(x.lgamma() * x.sin()))?;
/// let wrong = |[x]: [Var<f64>; 1]| Ok(Var::custom(x.value().square(), [&x], |g| Ok([g])));
/// assert!(check_gradient([&x], wrong).is_err());
/// # Ok::<(), nd4j_autodiff::Error>(())
/// ```
///
/// # Errors
/// The function fails, or a derivative differs: the text says which, and gives both values.
#[doc(alias("gradcheck", "check_grads"))]
pub fn check_gradient<B, A, const N: usize>(
    at: [&A; N],
    function: impl Fn([Var<f64, B>; N]) -> Result<Var<f64, B>>,
) -> Result<()>
where
    B: Backend,
    A: Clone + Into<NdArray<f64, B>>,
{
    compare(at.map(|value| value.clone().into()), &function)
}

#[allow(clippy::type_complexity)]
fn compare<B: Backend, const N: usize>(
    at: [NdArray<f64, B>; N],
    function: &dyn Fn([Var<f64, B>; N]) -> Result<Var<f64, B>>,
) -> Result<()> {
    const STEP: f64 = 1e-6;
    let values = |at: [NdArray<f64, B>; N]| function(at.map(Var::constant)).map(Var::into_value);
    let result = values(at.clone())?;
    let weights = result.backend().random(result.shape(), 0.5..1.5, &mut Rng::new(0))?;
    let rounding = 64.0 * f64::EPSILON * result.vector_norm(1.0).max(1.0);
    let (_, gradients) =
        value_and_grad(at.each_ref(), |at| Ok(function(at)?.try_mul(&weights)?.sum()))?;

    for (input, (array, gradient)) in at.iter().zip(gradients).enumerate() {
        let elements = array.to_vec();
        for (position, claimed) in gradient.to_vec().into_iter().enumerate() {
            let step = STEP * elements[position].abs().max(1.0);
            let moved = |by: f64| {
                let (mut at, mut elements) = (at.clone(), elements.clone());
                elements[position] += by;
                at[input] = array.backend().from_vec(array.shape(), elements)?;
                values(at)
            };
            let found =
                ((moved(step)?.into_expr() - moved(-step)?) * &weights).sum()? / (2.0 * step);
            let agrees = (claimed - found).abs() <= 1e-5 * found.abs() + rounding / step;
            if !(agrees && found.is_finite()) {
                let place = format!("input {input}, row-major position {position}");
                let text = format!("the gradient is {claimed:e}, but differences give {found:e}");
                return Err(Error::argument("check_gradient", text).at(place));
            }
        }
    }
    Ok(())
}
