//! Rows of very different sizes, and elements at the ends of the range.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::model::{C, Model, epsilon, real};

for_every_type!(
    uneven_rows,
    uneven_columns,
    norms_that_overflow,
    subnormal_elements,
    sums_that_overflow
);

#[track_caller]
fn assert_all<T: BlasElement>(found: Array<impl Element>, exact: f64) {
    let is_near = |x: C| (x / exact - 1.0).norm() < 200.0 * epsilon::<T>();
    assert!(found.iter().all(|x| is_near(x.cast())), "{found:?} is not {exact}");
}

/// `corner`, and then the identity, so that every provider is reached.
fn padded<const N: usize>(corner: [[f64; N]; N]) -> Model {
    Model::eye(12).map(|x, i, j| if i.max(j) < N { corner[i][j].into() } else { x })
}

fn uneven_rows<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let big = if epsilon::<T>() > 1e-10 { 2e9 } else { 2e20 };
    let a = padded([[2.0, big], [1.0, 1.0]]);
    let b = (&a * &Model::new(12, 1, |_, _| C::ONE)).array::<T>();
    let array = a.array::<T>();
    let (using, lu) = (array.using(provider), array.using(provider).lu()?);
    for x in [using.solve(&b)?, lu.solve(&b)?, lu.clone().allow_ill_conditioned().solve(&b)?] {
        assert_all::<T>(x, 1.0);
    }
    for inverse in [using.inv()?, lu.inv()?, using.matrix_power(-1)?] {
        assert_all::<T>(Array::scalar(inverse[[0, 0]]), -1.0 / big);
    }
    // The factors that are shown are still those of the matrix as it is.
    assert_eq!(lu.lower()?[[1, 0]], real(0.5));

    // In a batch, the matrices that need no scaling get none.
    let even = Model::random::<T>(12, 12).array::<T>();
    let batch = Array::from_vec([2, 12, 12], [even.to_vec(), array.to_vec()].concat())?;
    let x = batch.using(provider).solve(&b)?;
    assert_eq!(x.slice(s![0])?, even.using(provider).solve(&b)?);
    assert_all::<T>(x.slice(s![1])?.dup(), 1.0);

    let a = padded([[2.0, big, big], [1.0, 1.0, 2.0], [1.0, 2.0, 1.0]]).array::<T>();
    assert_all::<T>(a.using(provider).det()?, 2.0 * big - 6.0);
    Ok(())
}

/// Scaling the rows first would make this matrix look singular.
fn uneven_columns<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let unit = |j: usize| 2_f64.powi(10 * j as i32 - 60);
    let band = Model::new(12, 12, |i, j| real([4.0, 1.0, 0.0][i.abs_diff(j).min(2)]));
    let (a, b) = (band.map(|x, _, j| x * unit(j)), &band * &Model::new(12, 1, |_, _| C::ONE));
    let x = Model::of(&a.array::<T>().using(provider).solve(&b.array())?);
    assert_all::<T>(x.map(|x, i, _| x * unit(i)).array::<C>(), 1.0);
    Ok(())
}

/// Every routine whose answer does not depend on the scale, for `size (I + fill 1 1ᵀ)` of order 20.
fn check_at_scale<T: BlasElement>(provider: &dyn Provider, size: f64, fill: f64) -> Result<()> {
    let a = Model::eye(20).map(|x, _, _| (x + fill) * size).array::<T>();
    let (a, b, top) = (a.using(provider), Array::full([20], real::<T>(size))?, 1.0 + 20.0 * fill);
    for x in [a.solve(&b), a.lu()?.solve(&b), a.lstsq(&b), a.qr()?.solve(&b), a.eigh()?.solve(&b)] {
        assert_all::<T>(x?, 1.0 / top);
    }
    assert_eq!(a.matrix_rank()?.item()?, 20);
    assert_all::<T>(a.cond(MatrixNorm::Two)?, top);
    assert_all::<T>(a.cond(MatrixNorm::One)?, 1.0 + 38.0 * fill);
    assert_all::<T>(a.slogdet()?.1, 20.0 * size.ln() + top.ln());
    if size > 1.0 {
        assert_all::<T>(a.cholesky()?.solve(&b)?, 1.0 / top);
        for inverse in [a.inv()?, a.pinv()?, a.cholesky()?.inv()?] {
            assert_all::<T>(Array::scalar(inverse[[3, 3]].cast::<C>() * size), 1.0 - fill / top);
        }
    }
    Ok(())
}

fn norms_that_overflow<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let size = if epsilon::<T>() > 1e-10 { 2e38 } else { 1e308 };
    [0.01, 0.5].into_iter().try_for_each(|fill| check_at_scale::<T>(provider, size, fill))
}

/// The solution is `[4, -3, 0, …]`, and four times the matrix's first column is out of range.
fn sums_that_overflow<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let size = real::<C>(if epsilon::<T>() > 1e-10 { 2e38 } else { 1e308 });
    let a = padded([[1.0, 1.0], [0.0, 0.25]]).scaled(size).array::<T>();
    let b = Model::new(12, 1, |i, _| size * [1.0, -0.75, 0.0][i.min(2)]).array::<T>();
    let x = a.using(provider).solve_triangular(&b, Triangle::Upper, Diagonal::Stored)?;
    assert_all::<T>(Array::scalar(x[[0, 0]]), 4.0);
    Ok(())
}

fn subnormal_elements<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let exponent = if epsilon::<T>() > 1e-10 { -70 } else { -530 };
    check_at_scale::<T>(provider, 2_f64.powi(exponent).powi(2), 0.5)
}
