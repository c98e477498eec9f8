//! Determinants, norms, condition numbers and powers, against known values.

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, providers};

use crate::model::{C, Model, epsilon, random, real};

for_every_type!(determinants, estimates_are_close, powers);

#[track_caller]
fn assert_near<T: BlasElement>(got: Array<impl Element>, want: impl Into<C>, units: f64) {
    let (got, want) = (got.item().unwrap().cast::<C>(), want.into());
    assert!((got - want).norm() <= units * epsilon::<T>() * want.norm(), "{got} is not {want}");
}

fn determinants<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for n in [1, 2, 7, 12] {
        // A reflection has determinant -1.
        let pivots: Vec<C> = (0..n).map(|_| random::<T>().cast::<C>() - 2.0).collect();
        let a = (&Model::reflection::<T>(n) * &Model::diagonal(n, n, |i| pivots[i])).array::<T>();
        let (a, det) = (a.using(provider), -pivots.iter().product::<C>());
        assert_near::<T>(a.det()?, det, 50.0);
        let (sign, ln) = a.slogdet()?;
        assert_near::<T>(sign, det / det.norm(), 50.0);
        assert_near::<T>(ln.cast::<f64>().exp(), det.norm(), 100.0);

        let definite = Model::diagonal(n, n, |i| real(i as f64 + 2.0)).array::<T>();
        let factorial: f64 = (2..n + 2).map(|i| i as f64).product();
        assert_near::<T>(definite.using(provider).cholesky()?.ln_det()?, factorial.ln(), 10.0);

        let singular =
            Model::random::<T>(n, n).map(|x, _, j| if j == 0 { C::ZERO } else { x }).array::<T>();
        let (sign, ln) = singular.using(provider).slogdet()?;
        assert_eq!((sign.item()?, ln.item()?), (T::ZERO, real(f64::NEG_INFINITY)));
        assert_eq!(singular.using(provider).det()?.item()?, T::ZERO);
    }
    Ok(())
}

#[test]
fn determinants_overflow_only_at_the_end() -> Result<()> {
    let diagonal = |f: fn(usize) -> f64| Model::diagonal(12, 12, |i| f(i).into()).array::<f64>();
    for &provider in providers() {
        assert_near::<f64>(
            diagonal(|i| if i < 6 { 1e200 } else { 1e-200 }).using(provider).det()?,
            1.0,
            20.0,
        );
        assert_eq!(diagonal(|_| 1e-200).using(provider).det()?.item()?, 0.0);
        let huge = diagonal(|i| if i == 0 { -1e200 } else { 1e200 });
        assert_eq!(huge.using(provider).det()?.item()?, f64::NEG_INFINITY);
        assert_near::<f64>(huge.using(provider).slogdet()?.1, 2400.0 * 10_f64.ln(), 10.0);
        let subnormal = diagonal(|i| [1e-310, 1e300, 1.0][i.min(2)]);
        assert_near::<f64>(subnormal.using(provider).det()?, 1e-310 * 1e300, 10.0);
        let x = subnormal.using(provider).solve_triangular(
            &subnormal,
            Triangle::Upper,
            Diagonal::Stored,
        )?;
        assert_eq!(x, Array::eye(12)?);
    }
    Ok(())
}

/// The expected values are NumPy's.
#[test]
fn norms_and_condition_numbers() -> Result<()> {
    use MatrixNorm::*;
    let a = array![[1.0, -2.0, 0.5], [3.0, 4.0, -1.0], [0.0, 6.0, 2.0]];
    let singular = array![[1.0_f64, 2.0], [0.0, 0.0]];
    for (norm, size, condition) in [
        (Frobenius, 8.440971508067067, 6.6102309385697335),
        (Nuclear, 12.31161711857805, 14.127741762969091),
        (One, 12.0, 13.02857142857143),
        (Two, 7.670408046204318, 5.425215513318566),
        (Infinity, 8.0, 7.771428571428571),
        (NegativeOne, 3.5, 1.2499999999999998),
        (NegativeTwo, 1.413843934379002, 0.1843244747688018),
        (NegativeInfinity, 3.5, 1.05),
    ] {
        assert_near::<f64>(a.matrix_norm(norm)?, size, 20.0);
        assert_near::<f64>(
            (a.cast::<C>() * C::new(0.6, 0.8)).t().dup().t().matrix_norm(norm)?,
            size,
            20.0,
        );
        assert_near::<f64>(a.cond(norm)?, condition, 40.0);
        assert_eq!(
            singular.cond(norm)?.item()?,
            if norm == NegativeTwo { 0.0 } else { f64::INFINITY }
        );
    }
    Ok(())
}

fn estimates_are_close<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let assert_close = |estimate: Array<T::Real>, a: &Array<T>| -> Result<()> {
        let ratio = estimate.item()?.cast::<f64>() * a.cond(MatrixNorm::One)?.item()?.cast::<f64>();
        assert!((0.6..3.0).contains(&ratio), "{provider:?} {}: {ratio}", T::DTYPE);
        Ok(())
    };
    for n in [5, 9, 20, 30] {
        // Elements of one size, and then a unit diagonal, leave nothing to scale.
        let unit =
            Model::random::<T>(n, n).map(|x, i, j| (x + f64::from(i == j)) / x.norm().max(0.9));
        let unit =
            unit.map(|x, i, j| if i == j || x.l1_norm() > 1.0 { x / x.l1_norm() } else { x });
        assert_close(unit.array::<T>().using(provider).lu()?.rcond()?, &unit.array())?;
        let gram = &(&unit * &unit.h()) + &Model::eye(n).scaled(real(0.01));
        let a = gram.map(|x, i, j| x / (gram[(i, i)].re * gram[(j, j)].re).sqrt()).array::<T>();
        assert_close(a.using(provider).cholesky()?.rcond()?, &a)?;
    }
    Ok(())
}

fn powers<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let a = Model::with_singular_values::<T>(10, 10, |i| 1.0 + i as f64 / 50.0);
    let (array, mut power) = (a.array::<T>(), Model::eye(10));
    for exponent in 0..8 {
        Model::of(&array.using(provider).matrix_power(exponent)?).assert_near::<T>(&power, 50.0);
        let inverse = Model::of(&array.using(provider).matrix_power(-exponent)?);
        (&inverse * &power).assert_near::<T>(&Model::eye(10), 100.0);
        power = &power * &a;
    }
    let swap = array![[T::ZERO, T::ONE], [T::ONE, T::ZERO]];
    assert_eq!(
        (swap.matrix_power(i64::MAX)?, swap.matrix_power(i64::MIN)?),
        (swap, Array::eye(2)?)
    );
    Ok(())
}
