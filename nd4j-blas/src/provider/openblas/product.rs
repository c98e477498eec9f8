//! Levels 2 and 3. A product with one column or one term goes to the level-2 routine.

use cblas_sys::{CBLAS_DIAG, CBLAS_UPLO, CblasLower, CblasNonUnit, CblasUnit, CblasUpper};
use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};

use super::cblas::Cblas;
use super::operands::{Matrix, Vector, int, natural_order, with_input, with_output};
use crate::element::is_complex;
use crate::error::Outcome;
use crate::matrix::{Input, Mirror, Triangular, rescale};
use crate::{Diagonal, Triangle};

/// The half that `triangle` is of the matrix as it is stored.
fn uplo(triangle: Triangle, is_transposed: bool) -> CBLAS_UPLO {
    if (triangle == Triangle::Lower) != is_transposed { CblasLower } else { CblasUpper }
}

fn diag(diagonal: Diagonal) -> CBLAS_DIAG {
    if diagonal == Diagonal::Unit { CblasUnit } else { CblasNonUnit }
}

/// `x` as a vector, if it is one column that BLAS can read in place.
fn as_vector<T>(x: Input<'_, T>) -> Option<Vector<T>> {
    (x.mat.ncols() == 1 && !x.conj).then(|| Vector::of(x.mat.col(0)))?
}

fn as_vector_mut<T>(x: MatMut<'_, T>) -> Option<Vector<T>> {
    (x.ncols() == 1).then(|| Vector::of_mut(x.col_mut(0)))?
}

/// The two vectors of a level-2 product. `y` is scaled here, since some versions of OpenBLAS would
/// keep its NaN when `beta` is 0.
fn level_2<T: Cblas>(
    x: Input<'_, T>,
    beta: T,
    mut y: MatMut<'_, T>,
    call: impl FnOnce(Vector<T>, Vector<T>),
) {
    rescale(y.rb_mut(), None, beta);
    let (x, y) = as_vector(x).zip(as_vector_mut(y)).expect("the caller has checked both");
    call(x, y);
}

fn are_vectors<T>(x: Input<'_, T>, y: MatMut<'_, T>) -> bool {
    as_vector(x).is_some() && as_vector_mut(y).is_some()
}

pub(super) fn gemm<T: Cblas>(
    alpha: T,
    a: Input<'_, T>,
    b: Input<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) -> Outcome {
    assert!(a.mat.ncols() == b.mat.nrows() && c.shape() == (a.mat.nrows(), b.mat.ncols()));
    let [m, n, k] = [c.nrows(), c.ncols(), a.mat.ncols()].map(int);
    if m == 1 && n > 1 {
        return gemm(alpha, b.transposed(), a.transposed(), beta, c.transpose_mut());
    }
    if are_vectors(b, c.rb_mut()) {
        let order = natural_order(a);
        return with_input(a, order, true, |a| {
            let stored = if a.is_transposed() { [k, m] } else { [m, k] };
            // SAFETY: the operands are borrowed, and have the shapes asserted above.
            level_2(b, beta, c, |x, y| unsafe { T::gemv(order, stored, alpha, a, x, y) });
            Ok(())
        });
    }
    let outer = as_vector(a).zip(as_vector(b.mat.transpose().into())).filter(|_| beta == T::ONE);
    with_output(c, |order, c| match outer {
        Some((x, y)) => {
            // SAFETY: as above.
            unsafe { T::ger(order, alpha, x, y, b.conj, c) };
            Ok(())
        }
        None => with_input(a, order, true, |a| {
            with_input(b, order, true, |b| {
                // SAFETY: as above.
                unsafe { T::gemm(order, [m, n, k], alpha, a, b, beta, c) };
                Ok(())
            })
        }),
    })
}

pub(super) fn symm<T: Cblas>(
    mirror: Mirror,
    alpha: T,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) -> Outcome {
    assert!(a.shape() == (c.nrows(), c.nrows()) && b.shape() == c.shape());
    let sides = [c.nrows(), c.ncols()].map(int);
    // CBLAS has no `symv` for complex types.
    let is_own_transpose = !(mirror.hermitian && is_complex::<T>());
    if (mirror.hermitian || !is_complex::<T>()) && are_vectors(b.into(), c.rb_mut()) {
        let order = natural_order(a.into());
        return with_input(a.into(), order, false, |a| {
            let half = uplo(mirror.triangle, false);
            // SAFETY: the operands are borrowed, and have the shapes asserted above.
            level_2(b.into(), beta, c, |x, y| unsafe { T::hemv(order, half, alpha, a, x, y) });
            Ok(())
        });
    }
    with_output(c, |order, c| {
        with_input(a.into(), order, is_own_transpose, |a| {
            with_input(b.into(), order, false, |b| {
                let half = uplo(mirror.triangle, a.is_transposed());
                // SAFETY: as above.
                unsafe { T::symm(mirror.hermitian, order, half, sides, alpha, [a, b, c], beta) };
                Ok(())
            })
        })
    })
}

pub(super) fn syrk<T: Cblas>(
    mirror: Mirror,
    alpha: T,
    a: Input<'_, T>,
    beta: T,
    c: MatMut<'_, T>,
) -> Outcome {
    assert!(c.shape() == (a.mat.nrows(), a.mat.nrows()));
    let sides = [a.mat.nrows(), a.mat.ncols()].map(int);
    // `herk` transposes only with a conjugate, and `syrk` only without.
    let may_transpose = a.conj == (mirror.hermitian && is_complex::<T>());
    with_output(c, |order, c: Matrix<T>| {
        with_input(a, order, may_transpose, |a| {
            let half = uplo(mirror.triangle, false);
            // SAFETY: the operands are borrowed, and have the shapes asserted above.
            unsafe { T::syrk(mirror.hermitian, order, half, sides, alpha, [a, c], beta) };
            Ok(())
        })
    })
}

/// `b = a⁻¹ b` if `solve` is set, and otherwise `b = a b`.
pub(super) fn triangular<T: Cblas>(
    a: Triangular<'_, T>,
    mut b: MatMut<'_, T>,
    solve: bool,
) -> Outcome {
    assert!(a.input.mat.shape() == (b.nrows(), b.nrows()));
    let sides = [b.nrows(), b.ncols()].map(int);
    let form = |stored: Matrix<T>| (uplo(a.triangle, stored.is_transposed()), diag(a.diagonal));
    if let Some(x) = as_vector_mut(b.rb_mut()) {
        let order = natural_order(a.input);
        return with_input(a.input, order, true, |a| {
            // SAFETY: the operands are borrowed, and have the shapes asserted above.
            unsafe { T::trmv(solve, order, form(a), a, x) };
            Ok(())
        });
    }
    with_output(b, |order, b| {
        with_input(a.input, order, true, |a| {
            // SAFETY: as above.
            unsafe { T::trmm(solve, order, form(a), sides, a, b) };
            Ok(())
        })
    })
}
