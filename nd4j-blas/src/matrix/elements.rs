//! Reading and changing a matrix's elements where they lie.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColMut, ColRef, MatMut, MatRef};

use super::Mirror;
use crate::element::{abs1, conj, is_complex, is_finite, min_positive, real_part};
use crate::provider::vectorised;
use crate::{BlasElement, LinalgErrorKind, Triangle};

#[inline(always)]
pub(crate) fn as_slice<T>(col: ColRef<'_, T>) -> Option<&[T]> {
    col.try_as_col_major().map(|col| col.as_slice())
}

#[inline(always)]
pub(crate) fn as_slice_mut<T>(col: ColMut<'_, T>) -> Option<&mut [T]> {
    col.try_as_col_major_mut().map(|col| col.as_slice_mut())
}

/// A column of a matrix that is known to be column-major.
#[inline(always)]
pub(crate) fn column<T>(mat: MatRef<'_, T>, index: usize) -> &[T] {
    as_slice(mat.col(index)).expect("the matrix is column-major")
}

/// The same, for writing.
#[inline(always)]
pub(crate) fn column_mut<T>(mat: MatMut<'_, T>, index: usize) -> &mut [T] {
    as_slice_mut(mat.col_mut(index)).expect("the matrix is column-major")
}

/// Replaces each element `x` at `(row, col)` by `f(x, row, col)`.
pub(crate) fn update<T: Copy>(mat: MatMut<'_, T>, f: impl Fn(T, usize, usize) -> T) {
    visit(mat, None, |x, row, col| *x = f(*x, row, col));
}

/// Whether a matrix is better walked a row at a time than a column at a time.
pub(crate) fn lies_in_rows<T>(mat: MatRef<'_, T>) -> bool {
    let is_closer = mat.col_stride().unsigned_abs() < mat.row_stride().unsigned_abs();
    mat.ncols() > 1 && (is_closer || mat.nrows() == 1)
}

/// Visits every element, or those of one triangle, in the order of memory.
#[inline(always)]
fn visit<T>(mat: MatMut<'_, T>, only: Option<Triangle>, f: impl Fn(&mut T, usize, usize)) {
    let by_rows = lies_in_rows(mat.rb());
    let (mut mat, only) =
        if by_rows { (mat.transpose_mut(), only.map(Triangle::transposed)) } else { (mat, only) };
    let (len, lines) = mat.rb().shape();
    for line in 0..if len == 0 { 0 } else { lines } {
        let span = only.map_or(0..len, |triangle| triangle.rows(line, len));
        let mut run = mat.rb_mut().get_mut(span.clone(), line);
        let call = |(x, at): (&mut T, usize)| if by_rows { f(x, line, at) } else { f(x, at, line) };
        match as_slice_mut(run.rb_mut()) {
            Some(run) => run.iter_mut().zip(span).for_each(call),
            None => run.iter_mut().zip(span).for_each(call),
        }
    }
}

/// Exchanges two rows, of which the upper is named first.
#[inline]
pub(crate) fn swap_rows<T: Copy>(mut mat: MatMut<'_, T>, (upper, lower): (usize, usize)) {
    if mat.ncols() >= 8 && mat.col_stride() == 1 {
        let (above, below) = mat.transpose_mut().split_at_col_mut(lower);
        return column_mut(above, upper).swap_with_slice(column_mut(below, 0));
    }
    for col in 0..mat.ncols() {
        (mat[(upper, col)], mat[(lower, col)]) = (mat[(lower, col)], mat[(upper, col)]);
    }
}

pub(crate) fn conjugate_if<T: BlasElement>(wanted: bool, mat: MatMut<'_, T>) {
    if wanted && is_complex::<T>() {
        update(mat, |x, _, _| conj(x));
    }
}

/// Whether the reciprocal of a diagonal element may overflow or underflow. OpenBLAS multiplies by those.
pub(crate) fn has_extreme_pivot<T: BlasElement>(mat: MatRef<'_, T>) -> bool {
    let least = 4.0 * min_positive::<T>();
    let is_extreme = |x: T| x != T::ZERO && (abs1(x) < least || abs1(x) > least.recip());
    (0..mat.nrows().min(mat.ncols())).any(|i| is_extreme(mat[(i, i)]))
}

pub(crate) fn set_diagonal<T: Copy>(mut mat: MatMut<'_, T>, value: T) {
    (0..mat.nrows().min(mat.ncols())).for_each(|i| mat[(i, i)] = value);
}

/// Checks every element, or those of one triangle.
pub(crate) fn check_finite<T: BlasElement>(
    mat: MatRef<'_, T>,
    only: Option<Triangle>,
) -> Result<(), LinalgErrorKind> {
    let (lines, half) = match lies_in_rows(mat) {
        true => (mat.transpose(), only.map(Triangle::transposed)),
        false => (mat, only),
    };
    let span = |half: Option<Triangle>, line, len| half.map_or(0..len, |half| half.rows(line, len));
    // A fold has no early exit, so it vectorises.
    let is_clear = vectorised(
        #[inline(always)]
        || {
            let mut all = true;
            for line in 0..lines.ncols() {
                let run = as_slice(lines.get(span(half, line, lines.nrows()), line));
                all &= run.is_some_and(|run| run.iter().fold(true, |all, &x| all & is_finite(x)));
            }
            all
        },
    );
    if is_clear {
        return Ok(());
    }
    (0..mat.ncols()).try_for_each(|column| {
        let row = span(only, column, mat.nrows()).find(|&row| !is_finite(mat[(row, column)]));
        row.map_or(Ok(()), |row| Err(LinalgErrorKind::NotFinite { row, column }))
    })
}

/// Multiplies `mat`, or the stored half of it, by `beta`. As in BLAS, a factor of 0 clears even NaN.
pub(crate) fn rescale<T: BlasElement>(mut mat: MatMut<'_, T>, half: Option<Mirror>, beta: T) {
    if is_complex::<T>() && half.is_some_and(|half| half.hermitian) {
        (0..mat.nrows()).for_each(|i| mat[(i, i)] = real_part(mat[(i, i)]));
    }
    if beta == T::ONE {
        return;
    }
    let only = half.map(|half| half.triangle);
    visit(mat, only, |x, _, _| *x = if beta == T::ZERO { T::ZERO } else { beta.times(*x) });
}
