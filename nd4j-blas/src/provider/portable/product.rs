//! Products of general, symmetric and triangular matrices.

use faer::linalg::matmul::matmul_with_conj;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Conj, MatMut, MatRef, Par};

use super::Native;
use super::resources::threads;
use crate::element::real_part;
use crate::error::Outcome;
use crate::matrix::{Input, Mirror, Scratch, Triangular, rescale, update};
use crate::{Diagonal, Triangle};

pub(super) fn conjugation(wanted: bool) -> Conj {
    if wanted { Conj::Yes } else { Conj::No }
}

/// `c = alpha a b + beta c`
pub(super) fn gemm<T: Native>(
    alpha: T,
    a: Input<'_, T>,
    b: Input<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
    par: Par,
) {
    let accum = if beta == T::ZERO { Accum::Replace } else { Accum::Add };
    if accum == Accum::Add {
        rescale(c.rb_mut(), None, beta);
    }
    matmul_with_conj(c, accum, a.mat, conjugation(a.conj), b.mat, conjugation(b.conj), alpha, par);
}

/// `c += alpha a b`, for a triangle of `a`.
fn add_product<T: Native>(
    c: MatMut<'_, T>,
    alpha: T,
    (a, half): (Input<'_, T>, BlockStructure),
    b: MatRef<'_, T>,
) {
    let (par, whole) =
        (threads(&[c.nrows(), c.ncols(), a.mat.ncols() / 2]), BlockStructure::Rectangular);
    triangular::matmul_with_conj(
        c,
        whole,
        Accum::Add,
        a.mat,
        half,
        conjugation(a.conj),
        b,
        whole,
        Conj::No,
        alpha,
        par,
    );
}

pub(super) fn symm<T: Native>(
    mirror: Mirror,
    alpha: T,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) {
    rescale(c.rb_mut(), None, beta);
    let diagonal = |i| if mirror.hermitian { real_part(a[(i, i)]) } else { a[(i, i)] };
    update(c.rb_mut(), |c, row, col| c + alpha * diagonal(row) * b[(row, col)]);

    let stored = match mirror.triangle {
        Triangle::Lower => BlockStructure::StrictTriangularLower,
        Triangle::Upper => BlockStructure::StrictTriangularUpper,
    };
    let mirrored = Input::from(a).transposed().conj_if(mirror.hermitian);
    for half in [(a.into(), stored), (mirrored, stored.transpose())] {
        add_product(c.rb_mut(), alpha, half, b);
    }
}

pub(super) fn syrk<T: Native>(
    mirror: Mirror,
    alpha: T,
    a: Input<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) -> Outcome {
    let side = c.nrows().min(DIAGONAL_BLOCK);
    let mut block = Scratch::zeros(side, side)?;
    rescale(c.rb_mut(), Some(mirror), beta);
    let b = a.transposed().conj_if(mirror.hermitian);
    match mirror.triangle {
        Triangle::Lower => add_lower(c.rb_mut(), alpha, a, b, block.as_mut()),
        Triangle::Upper => add_lower(
            c.rb_mut().transpose_mut(),
            alpha,
            b.transposed(),
            a.transposed(),
            block.as_mut(),
        ),
    }
    // Fused multiply-adds leave rounding errors in the imaginary parts of the diagonal.
    rescale(c, Some(mirror), T::ONE);
    Ok(())
}

/// The longest side of a square on the diagonal that is computed whole, though half is wanted.
const DIAGONAL_BLOCK: usize = 64;

/// The lower triangle of `c += alpha a b`. faer has a routine for this, which gives wrong answers for
/// some layouts of a complex `c`.
fn add_lower<T: Native>(
    mut c: MatMut<'_, T>,
    alpha: T,
    a: Input<'_, T>,
    b: Input<'_, T>,
    mut block: MatMut<'_, T>,
) {
    let n = c.nrows();
    let par = threads(&[n, n, a.mat.ncols()]);
    if n <= DIAGONAL_BLOCK {
        let mut block = block.get_mut(..n, ..n);
        gemm(alpha, a, b, T::ZERO, block.rb_mut(), par);
        return (0..n).for_each(|col| (col..n).for_each(|row| c[(row, col)] += block[(row, col)]));
    }
    let (c00, _, c10, c11) = c.split_at_mut(n / 2, n / 2);
    let [a0, a1] = <[_; 2]>::from(a.mat.split_at_row(n / 2)).map(|mat| Input { mat, ..a });
    let [b0, b1] = <[_; 2]>::from(b.mat.split_at_col(n / 2)).map(|mat| Input { mat, ..b });
    add_lower(c00, alpha, a0, b0, block.rb_mut());
    gemm(alpha, a1, b0, T::ONE, c10, par);
    add_lower(c11, alpha, a1, b1, block);
}

pub(super) fn trmm<T: Native>(a: Triangular<'_, T>, mut b: MatMut<'_, T>) -> Outcome {
    let half = match (a.triangle, a.diagonal) {
        (Triangle::Lower, Diagonal::Stored) => BlockStructure::TriangularLower,
        (Triangle::Upper, Diagonal::Stored) => BlockStructure::TriangularUpper,
        (Triangle::Lower, Diagonal::Unit) => BlockStructure::UnitTriangularLower,
        (Triangle::Upper, Diagonal::Unit) => BlockStructure::UnitTriangularUpper,
    };
    let before = Scratch::copy_of(b.rb().into())?;
    rescale(b.rb_mut(), None, T::ZERO);
    add_product(b, T::ONE, (a.input, half), before.as_ref());
    Ok(())
}
