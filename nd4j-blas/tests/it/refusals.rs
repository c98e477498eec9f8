//! Bad input gets an error that says why, and changes nothing.

use std::fmt::Debug;

use nd4j_blas::prelude::*;
use nd4j_blas::{ErrorKind, Layout, Result, providers};

use crate::batches::{OPERATIONS, SOLVERS};
use crate::model::{C, Model, epsilon, real};

for_every_type!(indefinite_matrices, singular_matrices);

#[track_caller]
pub(crate) fn kind(result: Result<impl Debug>) -> LinalgErrorKind {
    result.unwrap_err().downcast_ref::<LinalgError>().unwrap().kind()
}

#[track_caller]
fn assert_says(result: Result<impl Debug>, text: &str) {
    assert_eq!(result.unwrap_err().to_string(), text);
}

#[test]
fn shapes_are_named() -> Result<()> {
    let (a, v, square) = (Array::<f64>::ones([2, 3])?, Array::ones([3])?, Array::eye(2)?);
    assert_says(a.inv(), "inv: shape [2, 3]: the matrix is not square");
    assert_says(a.det(), "det: shape [2, 3]: the matrix is not square");
    assert_says(a.lu()?.solve(&square), "solve: shape [2, 3]: the matrix is not square");
    assert_says(v.svd(), "svd: shape [3]: expected a matrix, or a batch of them");
    assert_says(
        square.solve(&v),
        "solve: shapes [2, 2] and [3]: the second needs 2 rows, and has 3",
    );
    assert_says(a.lstsq(&Array::scalar(1.0)), "lstsq: shape []: expected a vector or a matrix");
    assert_says(
        a.qr()?.solve(&square),
        "solve: shape [2, 3]: there are more unknowns than equations, which needs `lstsq`",
    );
    assert_says(
        square.broadcast_to([3, 2, 2])?.solve(&square.broadcast_to([4, 2, 2])?),
        "solve: shapes [3, 2, 2] and [4, 2, 2]: the batches do not broadcast",
    );
    assert_says(a.svd()?.with_rtol(f64::NAN), "with_rtol: the tolerance NaN is not 0 or more");

    let mut c = square.clone();
    assert_says(Portable.dot(&v, &a), "dot: shape [2, 3]: expected a vector");
    assert_says(
        Portable.axpy(1.0, &v, &mut c.row_mut(0)?),
        "axpy: shapes [3] and [2]: the lengths differ",
    );
    assert_says(
        Portable.gemm(1.0, &a, &a, 0.0, &mut c),
        "gemm: shapes [2, 3] and [2, 3]: inner sizes 3 and 2 differ",
    );
    assert_says(
        Portable.gemm(1.0, &a.t(), &a, 0.0, &mut c),
        "gemm: shapes [3, 2] and [2, 3]: their product is [3, 3], but the destination is [2, 2]",
    );
    assert_says(
        Portable.symm(Side::Left, Triangle::Lower, 1.0, &a, &a.t(), 0.0, &mut c),
        "symm: shape [2, 3]: the matrix is not square",
    );
    assert_says(
        Portable.trsm(
            Side::Right,
            Triangle::Lower,
            Diagonal::Stored,
            2.0,
            &array![[1.0, 1.0], [1.0, 0.0]],
            &mut c,
        ),
        "trsm: the matrix is singular: pivot 1 is zero",
    );
    assert_eq!(c, square);
    Ok(())
}

#[test]
fn nan_is_refused_or_propagated() -> Result<()> {
    for (&provider, n) in providers().iter().flat_map(|provider| [(provider, 3), (provider, 20)]) {
        for bad in [C::new(f64::NAN, 0.0), C::new(0.0, f64::NEG_INFINITY)] {
            let mut batch = Array::<C>::eye(n)?.broadcast_to([2, 3, n, n])?.dup();
            batch[[1, 2, 2, 1]] = bad;
            let (refusing, propagating) = OPERATIONS.split_at(23);
            for (name, operation) in refusing {
                let text = format!(
                    "{name}: matrix [1, 2] of the batch holds NaN or an infinity at [2, 1]"
                );
                assert_says(operation(batch.using(provider)), &text);
            }
            for (name, operation) in propagating.iter().filter(|_| bad.is_nan()) {
                let result = operation(batch.using(provider))?;
                assert!(
                    result[[1, 2]].is_nan() && result[[1, 1]].is_finite(),
                    "{name}: {result:?}"
                );
            }
        }
        let b = Array::full([n], C::new(f64::NAN, 0.0))?;
        for solve in SOLVERS {
            assert!(solve(Array::eye(n)?.using(provider), &b.view())?.iter().all(|x| x.is_nan()));
        }
    }
    Ok(())
}

fn indefinite_matrices<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for (n, pivot, value) in [(1, 0, -1.0), (5, 3, 0.0), (20, 11, -2.0), (150, 140, 0.0)] {
        let a = Model::diagonal(n, n, |i| real(if i == pivot { value } else { 4.0 })).array::<T>();
        assert_eq!(
            kind(a.using(provider).cholesky()),
            LinalgErrorKind::NotPositiveDefinite { pivot }
        );
    }
    // The first column of the factor overflows.
    let size = if epsilon::<T>() > 1e-10 { 1e30 } else { 1e300 };
    let a = Model::eye(12)
        .map(|x, i, j| if j == 0 { real(if i == 0 { 1.0 / size } else { size }) } else { x });
    assert_eq!(
        kind(a.array::<T>().using(provider).cholesky()),
        LinalgErrorKind::NotPositiveDefinite { pivot: 1 }
    );
    Ok(())
}

fn singular_matrices<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for n in [2, 20] {
        let (ones, b) = (Array::<T>::ones([n, n])?, Array::ones([n])?);
        let ones = ones.using(provider);
        for result in [ones.inv(), ones.solve(&b), ones.lu()?.allow_ill_conditioned().inv()] {
            assert_eq!(kind(result), LinalgErrorKind::Singular { pivot: 1 });
        }
        assert_eq!(ones.lu()?.rcond()?.item()?, real(0.0));
        assert!(matches!(
            kind(ones.eigh()?.solve(&b)),
            LinalgErrorKind::NumericallySingular { .. }
        ));

        let mut nearly = Array::<T>::eye(n)?;
        nearly.slice_mut(s![..2, ..2])?.fill(T::ONE);
        nearly[[1, 1]] = real(1.0 + epsilon::<T>());
        let (lu, cholesky) = (nearly.using(provider).lu()?, nearly.using(provider).cholesky()?);
        for result in [lu.inv(), lu.solve(&b), cholesky.inv(), cholesky.solve(&b)] {
            assert!(matches!(kind(result), LinalgErrorKind::NumericallySingular { .. }));
        }
        assert_eq!(lu.allow_ill_conditioned().inv()?[[1, 1]], real(1.0 / epsilon::<T>()));
        assert_eq!(cholesky.allow_ill_conditioned().solve(&b)?[[0]], T::ONE);
    }
    Ok(())
}

#[test]
fn sizes_beyond_32_bits() -> Result<()> {
    const LONG: usize = (1 << 31) + 1;
    let one = Array::scalar(C::ONE);
    for &provider in providers() {
        let huge = one.broadcast_to([LONG, LONG])?;
        // The two norms that are left out need no memory, only as long as a sum would take.
        for (name, operation) in &OPERATIONS[..25] {
            let error = operation(huge.using(provider)).unwrap_err();
            assert!(error.op() == *name && matches!(error.kind(), ErrorKind::Memory(_)), "{error}");
        }
        let (nothing, mut none) = (one.broadcast_to([LONG, 0])?, Array::zeros([0, 0])?);
        provider.gemm(C::ONE, &nothing.t(), &nothing, C::ZERO, &mut none)?;
        assert_eq!(nothing.using(provider).pinv()?.shape(), [0, LONG]);
        assert_eq!(nothing.t().using(provider).matrix_norm(MatrixNorm::One)?.item()?, 0.0);
        let many = one.broadcast_to([LONG, LONG, 0, 0])?;
        assert_eq!(many.using(provider).inv()?.shape(), many.shape());
        assert_eq!(many.using(provider).cholesky()?.solve(&many)?.shape(), many.shape());

        // A stride that is never stepped along can be anything.
        let elements = [2.0; 12];
        let row = ArrayView::from_layout(Layout::new([1, 12], &[isize::MAX, 1], 0)?, &elements)?;
        assert_eq!(row.using(provider).matmul(&row.t())?.item()?, 48.0);
    }
    Ok(())
}
