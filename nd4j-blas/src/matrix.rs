//! Single matrices, as the providers take them. faer's views carry the pointers and strides.

use faer::reborrow::Reborrow;
use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_buffer::Buffer;

use crate::copy::map_into;
use crate::element::{abs1, conj_if, is_complex, is_finite, min_positive, real_part};
use crate::error::Outcome;
use crate::{BlasElement, Diagonal, LinalgErrorKind, Triangle};

/// A matrix that is read, perhaps as its conjugate.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a, T> {
    pub mat: MatRef<'a, T>,
    /// Never set for a real type.
    pub conj: bool,
}

impl<'a, T> From<MatRef<'a, T>> for Input<'a, T> {
    fn from(mat: MatRef<'a, T>) -> Self {
        Self { mat, conj: false }
    }
}

impl<T: BlasElement> Input<'_, T> {
    pub(crate) fn transposed(self) -> Self {
        Self { mat: self.mat.transpose(), ..self }
    }

    pub(crate) fn conj_if(self, wanted: bool) -> Self {
        Self { conj: self.conj ^ (wanted && is_complex::<T>()), ..self }
    }

    pub(crate) fn adjoint(self) -> Self {
        self.transposed().conj_if(true)
    }

    #[inline(always)]
    pub(crate) fn at(self, row: usize, col: usize) -> T {
        conj_if(self.conj, self.mat[(row, col)])
    }
}

pub(crate) fn adjoint<T: BlasElement>(mat: MatRef<'_, T>) -> Input<'_, T> {
    Input::from(mat).adjoint()
}

/// One triangle of a square matrix, with zeros in the other.
#[derive(Clone, Copy)]
pub(crate) struct Triangular<'a, T> {
    pub input: Input<'a, T>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
}

impl<'a, T: BlasElement> Triangular<'a, T> {
    pub(crate) fn new(mat: MatRef<'a, T>, triangle: Triangle) -> Self {
        Self { input: mat.into(), triangle, diagonal: Diagonal::Stored }
    }

    pub(crate) fn unit_lower(mat: MatRef<'a, T>) -> Self {
        Self { input: mat.into(), triangle: Triangle::Lower, diagonal: Diagonal::Unit }
    }

    pub(crate) fn transposed(self) -> Self {
        Self { input: self.input.transposed(), triangle: self.triangle.transposed(), ..self }
    }

    pub(crate) fn adjoint(self) -> Self {
        Self { input: self.input.conj_if(true), ..self }.transposed()
    }

    /// What is left without the first `start` rows and columns.
    pub(crate) fn trailing(self, start: usize) -> Self {
        Self { input: Input { mat: self.input.mat.get(start.., start..), ..self.input }, ..self }
    }

    pub(crate) fn check_pivots(self) -> Outcome {
        let mat = self.input.mat;
        let pivots = if self.diagonal == Diagonal::Stored { mat.nrows() } else { 0 };
        match (0..pivots).find(|&i| mat[(i, i)] == T::ZERO) {
            Some(pivot) => Err(LinalgErrorKind::Singular { pivot }.into()),
            None => Ok(()),
        }
    }
}

/// How a square matrix follows from one triangle of it.
#[derive(Clone, Copy)]
pub(crate) struct Mirror {
    pub triangle: Triangle,
    /// Whether the other triangle is conjugated, and the diagonal real.
    pub hermitian: bool,
}

/// A column-major matrix in pooled memory.
pub(crate) struct Scratch<T> {
    buffer: Buffer<T>,
    rows: usize,
    cols: usize,
}

impl<T: BlasElement> Scratch<T> {
    pub(crate) fn zeros(rows: usize, cols: usize) -> Outcome<Self> {
        Ok(Self { buffer: Buffer::zeros(rows.saturating_mul(cols))?, rows, cols })
    }

    pub(crate) fn map<U: Copy>(from: MatRef<'_, U>, f: impl Fn(U) -> T) -> Outcome<Self> {
        let mut scratch = Self::zeros(from.nrows(), from.ncols())?;
        map_into(scratch.as_mut(), from, f);
        Ok(scratch)
    }

    pub(crate) fn copy_of(from: Input<'_, T>) -> Outcome<Self> {
        Self::map(from.mat, |x| conj_if(from.conj, x))
    }

    /// A copy whose elements, or those of one triangle, are finite. Copying first also refuses a
    /// broadcast matrix that is too large, before any time is spent on reading it.
    pub(crate) fn finite(from: MatRef<'_, T>, only: Option<Triangle>) -> Outcome<Self> {
        let copy = Self::copy_of(from.into())?;
        check_finite(copy.as_ref(), only)?;
        Ok(copy)
    }

    pub(crate) fn as_ref(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.buffer, self.rows, self.cols)
    }

    pub(crate) fn as_mut(&mut self) -> MatMut<'_, T> {
        let (rows, cols) = (self.rows, self.cols);
        MatMut::from_column_major_slice_mut(self.elements(), rows, cols)
    }

    pub(crate) fn elements(&mut self) -> &mut [T] {
        writable(&mut self.buffer)
    }
}

/// The elements of a buffer that this crate has just made.
pub(crate) fn writable<T: nd4j_buffer::Element>(buffer: &mut Buffer<T>) -> &mut [T] {
    buffer.as_mut_slice().expect("a new buffer is neither constant nor shared")
}

pub(crate) fn as_slice<T>(col: ColRef<'_, T>) -> Option<&[T]> {
    col.try_as_col_major().map(|col| col.as_slice())
}

pub(crate) fn as_slice_mut<T>(col: ColMut<'_, T>) -> Option<&mut [T]> {
    col.try_as_col_major_mut().map(|col| col.as_slice_mut())
}

/// A column of a matrix that is known to be column-major.
pub(crate) fn column<T>(mat: MatRef<'_, T>, index: usize) -> &[T] {
    as_slice(mat.col(index)).expect("the matrix is column-major")
}

/// The same, for writing.
pub(crate) fn column_mut<T>(mat: MatMut<'_, T>, index: usize) -> &mut [T] {
    as_slice_mut(mat.col_mut(index)).expect("the matrix is column-major")
}

/// Replaces each element `x` at `(row, col)` by `f(x, row, col)`.
pub(crate) fn update<T: Copy>(mut mat: MatMut<'_, T>, f: impl Fn(T, usize, usize) -> T) {
    let (rows, cols) = mat.rb().shape();
    let by_rows = mat.col_stride().unsigned_abs() < mat.row_stride().unsigned_abs();
    let mut visit = |row, col| mat[(row, col)] = f(mat[(row, col)], row, col);
    match (rows.min(cols), by_rows) {
        (0, _) => {}
        (_, true) => (0..rows).for_each(|row| (0..cols).for_each(|col| visit(row, col))),
        (_, false) => (0..cols).for_each(|col| (0..rows).for_each(|row| visit(row, col))),
    }
}

/// Whether the reciprocal of a diagonal element may overflow. OpenBLAS multiplies by those.
pub(crate) fn has_subnormal_pivot<T: BlasElement>(mat: MatRef<'_, T>) -> bool {
    let is_subnormal = |x: T| x != T::ZERO && abs1(x) < 2.0 * min_positive::<T>();
    (0..mat.nrows().min(mat.ncols())).any(|i| is_subnormal(mat[(i, i)]))
}

pub(crate) fn set_diagonal<T: Copy>(mut mat: MatMut<'_, T>, value: T) {
    (0..mat.nrows().min(mat.ncols())).for_each(|i| mat[(i, i)] = value);
}

/// Checks every element, or those of one triangle.
pub(crate) fn check_finite<T: BlasElement>(
    mat: MatRef<'_, T>,
    only: Option<Triangle>,
) -> Result<(), LinalgErrorKind> {
    for column in 0..mat.ncols() {
        let mut rows = only.map_or(0..mat.nrows(), |triangle| triangle.rows(column, mat.nrows()));
        let run = as_slice(mat.get(rows.clone(), column));
        // A fold has no early exit, so it vectorises.
        if !run.is_some_and(|run| run.iter().fold(true, |all, &x| all & is_finite(x)))
            && let Some(row) = rows.find(|&row| !is_finite(mat[(row, column)]))
        {
            return Err(LinalgErrorKind::NotFinite { row, column });
        }
    }
    Ok(())
}

/// Multiplies `mat`, or the stored half of it, by `beta`. As in BLAS, a factor of 0 clears even NaN.
pub(crate) fn rescale<T: BlasElement>(mut mat: MatMut<'_, T>, half: Option<Mirror>, beta: T) {
    if half.is_some_and(|half| half.hermitian) {
        (0..mat.nrows()).for_each(|i| mat[(i, i)] = real_part(mat[(i, i)]));
    }
    if beta == T::ONE {
        return;
    }
    let scaled = |x| if beta == T::ZERO { T::ZERO } else { beta * x };
    let Some(Mirror { triangle, .. }) = half else { return update(mat, |x, _, _| scaled(x)) };
    let n = mat.nrows();
    for col in 0..n {
        triangle.rows(col, n).for_each(|row| mat[(row, col)] = scaled(mat[(row, col)]));
    }
}
