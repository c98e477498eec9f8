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

/// `c += alpha a b`, where `c` or `a` is a triangle.
fn add_product<T: Native>(
    (c, c_structure): (MatMut<'_, T>, BlockStructure),
    alpha: T,
    (a, a_structure): (Input<'_, T>, BlockStructure),
    b: Input<'_, T>,
) {
    let par = threads(&[c.nrows(), c.ncols(), a.mat.ncols() / 2]);
    triangular::matmul_with_conj(
        c,
        c_structure,
        Accum::Add,
        a.mat,
        a_structure,
        conjugation(a.conj),
        b.mat,
        BlockStructure::Rectangular,
        conjugation(b.conj),
        alpha,
        par,
    );
}

fn structure(triangle: Triangle, diagonal: Diagonal) -> BlockStructure {
    match (triangle, diagonal) {
        (Triangle::Lower, Diagonal::Stored) => BlockStructure::TriangularLower,
        (Triangle::Upper, Diagonal::Stored) => BlockStructure::TriangularUpper,
        (Triangle::Lower, Diagonal::Unit) => BlockStructure::UnitTriangularLower,
        (Triangle::Upper, Diagonal::Unit) => BlockStructure::UnitTriangularUpper,
    }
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
        add_product((c.rb_mut(), BlockStructure::Rectangular), alpha, half, b.into());
    }
}

pub(super) fn syrk<T: Native>(
    mirror: Mirror,
    alpha: T,
    a: Input<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) {
    rescale(c.rb_mut(), Some(mirror), beta);
    let half = (c.rb_mut(), structure(mirror.triangle, Diagonal::Stored));
    let mirrored = a.transposed().conj_if(mirror.hermitian);
    add_product(half, alpha, (a, BlockStructure::Rectangular), mirrored);
    // Fused multiply-adds leave rounding errors in the imaginary parts of the diagonal.
    rescale(c, Some(mirror), T::ONE);
}

pub(super) fn trmm<T: Native>(a: Triangular<'_, T>, mut b: MatMut<'_, T>) -> Outcome {
    let before = Scratch::copy_of(b.rb().into())?;
    rescale(b.rb_mut(), None, T::ZERO);
    let a = (a.input, structure(a.triangle, a.diagonal));
    add_product((b, BlockStructure::Rectangular), T::ONE, a, before.as_ref().into());
    Ok(())
}
