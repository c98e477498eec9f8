//! Views, as the pointers and integers that BLAS takes.
//!
//! These types hold no lifetime: each is used within the call that borrows its view.

use cblas_sys::{
    CBLAS_LAYOUT, CBLAS_TRANSPOSE, CblasColMajor, CblasConjTrans, CblasNoTrans, CblasRowMajor,
    CblasTrans,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColMut, ColRef, MatMut, MatRef};

use crate::BlasElement;
use crate::buffer_util::leading_dimension;
use crate::copy::copy;
use crate::error::Outcome;
use crate::matrix::{Input, Scratch};

/// A side, which [`Table::select`](crate::provider::Table::select) has checked.
pub(super) fn int(side: usize) -> i32 {
    side.try_into().expect("longer sides go to the portable kernels")
}

/// A vector. For a negative increment, `ptr` is its last element, which is the lowest in memory.
#[derive(Clone, Copy)]
pub(super) struct Vector<T> {
    pub len: i32,
    pub ptr: *mut T,
    pub inc: i32,
}

impl<T> Vector<T> {
    /// `None` for a stride of 0, or if BLAS's own `2 * len * inc` would overflow.
    pub(super) fn of(x: ColRef<'_, T>) -> Option<Self> {
        let len = i32::try_from(x.nrows()).ok()?;
        let inc = if len > 1 { i32::try_from(x.row_stride()).ok()? } else { 1 };
        let reach = len.checked_mul(inc)?.checked_mul(2)?;
        let ptr = x.as_ptr().wrapping_offset(((len - 1) * inc.min(0)) as isize).cast_mut();
        (reach != 0).then_some(Self { len, ptr, inc })
    }

    /// The same, for a vector that BLAS may write.
    pub(super) fn of_mut(x: ColMut<'_, T>) -> Option<Self> {
        Self::of(x.rb())
    }

    /// The same elements in the order of memory, for the routines that ignore negative increments.
    pub(super) fn forwards(self) -> Self {
        Self { inc: self.inc.abs(), ..self }
    }
}

/// A matrix, in the order of the call that it is part of.
#[derive(Clone, Copy)]
pub(super) struct Matrix<T> {
    pub ptr: *mut T,
    pub ld: i32,
    pub transpose: CBLAS_TRANSPOSE,
}

impl<T: BlasElement> Matrix<T> {
    /// `mat`, if it lies in `order`.
    pub(super) fn of(mat: MatRef<'_, T>, order: CBLAS_LAYOUT) -> Option<Self> {
        let mat = if matches!(order, CblasColMajor) { mat } else { mat.transpose() };
        let ld = leading_dimension(mat.shape().into(), [mat.row_stride(), mat.col_stride()])?;
        Some(Self {
            ptr: mat.as_ptr().cast_mut(),
            ld: ld.try_into().ok()?,
            transpose: CblasNoTrans,
        })
    }

    pub(super) fn is_transposed(&self) -> bool {
        !matches!(self.transpose, CblasNoTrans)
    }
}

/// The order in which `a` needs no copy, if there is one. BLAS conjugates only what it transposes.
pub(super) fn natural_order<T: BlasElement>(a: Input<'_, T>) -> CBLAS_LAYOUT {
    let stored = if a.conj { a.mat.transpose() } else { a.mat };
    if Matrix::of(stored, CblasColMajor).is_some() { CblasColMajor } else { CblasRowMajor }
}

/// Calls `body` with `a` in `order`: in place if it can be, as a transpose if `may_transpose`, or else
/// packed.
pub(super) fn with_input<T: BlasElement>(
    a: Input<'_, T>,
    order: CBLAS_LAYOUT,
    may_transpose: bool,
    body: impl FnOnce(Matrix<T>) -> Outcome,
) -> Outcome {
    if let (Some(direct), false) = (Matrix::of(a.mat, order), a.conj) {
        return body(direct);
    }
    if let (Some(stored), true) = (Matrix::of(a.mat.transpose(), order), may_transpose) {
        return body(Matrix {
            transpose: if a.conj { CblasConjTrans } else { CblasTrans },
            ..stored
        });
    }
    let packed = Scratch::copy_of(if matches!(order, CblasColMajor) { a } else { a.transposed() })?;
    body(Matrix::of(packed.as_ref(), CblasColMajor).expect("scratch is dense"))
}

/// Calls `body` with `c` in its own order, or else with a packed copy that is then written back.
pub(super) fn with_output<T: BlasElement>(
    mut c: MatMut<'_, T>,
    body: impl FnOnce(CBLAS_LAYOUT, Matrix<T>) -> Outcome,
) -> Outcome {
    let order = natural_order(c.rb().into());
    if let Some(direct) = Matrix::of(c.rb(), order) {
        return body(order, direct);
    }
    let mut packed = Scratch::copy_of(c.rb().into())?;
    body(
        CblasColMajor,
        Matrix::of(packed.as_mut().rb(), CblasColMajor).expect("scratch is dense"),
    )?;
    copy(c.rb_mut(), packed.as_ref());
    Ok(())
}
