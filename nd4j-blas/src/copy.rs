//! Copies between matrices of any strides.

use std::array;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_api::INDArrayMut;
use nd4j_buffer::Element;

use crate::Triangle;
use crate::matrix::{column, column_mut, lies_in_rows};
use crate::share::{MOVE, for_each_band};
use crate::strided::{view, view_mut};

/// Eight lines of one cache set are what L1 holds, and a stride of 4 KiB puts all in one.
const TILE: usize = 8;

/// Sets `to[i, j]` to `f(from[i, j])`, in tiles, so that a change of order stays in the cache.
pub(crate) fn map_into<T, U: Copy>(
    mut to: MatMut<'_, T>,
    mut from: MatRef<'_, U>,
    f: impl Fn(U) -> T,
) {
    assert!(to.shape() == from.shape());
    if lies_in_rows(to.rb()) {
        (to, from) = (to.transpose_mut(), from.transpose());
    }
    let (rows, cols) = to.shape();
    if rows == 0 {
        return;
    }
    if to.row_stride() == 1 && from.row_stride() == 1 {
        for col in 0..cols {
            let pairs = column_mut(to.rb_mut(), col).iter_mut().zip(column(from, col));
            pairs.for_each(|(to, &from)| *to = f(from));
        }
        return;
    }
    let is_transpose = to.row_stride() == 1 && from.col_stride() == 1;
    for left in (0..cols).step_by(TILE) {
        for top in (0..rows).step_by(TILE) {
            if is_transpose && top + TILE <= rows && left + TILE <= cols {
                // SAFETY: the tile is within both, and its rows in `from` are contiguous.
                let tile: [[U; TILE]; TILE] = array::from_fn(|row| unsafe {
                    from.ptr_at(top + row, left).cast::<[U; TILE]>().read()
                });
                for col in 0..TILE {
                    let run = tile.map(|row| f(row[col]));
                    // SAFETY: so are its columns in `to`.
                    unsafe {
                        to.rb_mut().ptr_at_mut(top, left + col).cast::<[T; TILE]>().write(run)
                    };
                }
                continue;
            }
            for col in left..cols.min(left + TILE) {
                (top..rows.min(top + TILE)).for_each(|row| to[(row, col)] = f(from[(row, col)]));
            }
        }
    }
}

pub(crate) fn copy<T: Copy>(to: MatMut<'_, T>, from: MatRef<'_, T>) {
    map_into(to, from, |x| x);
}

/// A copy that, if it is large, gets the array kernels and their threads. They transpose 1024 × 1024
/// in a quarter of the time.
pub(crate) fn pack<T: Element>(to: MatMut<'_, T>, from: MatRef<'_, T>) {
    const LARGE: usize = 128 * 128;
    if from.nrows() * from.ncols() < LARGE {
        return copy(to, from);
    }
    view_mut(to).assign(view(from)).expect("the shapes are equal");
}

/// The same, for one triangle of a square matrix. `to` is column-major.
pub(crate) fn pack_triangle<T: Element>(
    to: MatMut<'_, T>,
    from: MatRef<'_, T>,
    triangle: Triangle,
) {
    let n = from.nrows();
    for_each_band(to, MOVE / 2 * n, &|start, mut band| {
        let span = start..start + band.ncols();
        let (to, from) = (band.rb_mut(), from.get(.., span.clone()));
        let (square, stored) = (to.get_mut(span.clone(), ..), from.get(span.clone(), ..));
        let rest = match triangle {
            Triangle::Lower => {
                copy_lower(square, stored);
                span.end..n
            }
            Triangle::Upper => {
                copy_lower(square.transpose_mut(), stored.transpose());
                0..start
            }
        };
        pack(band.get_mut(rest.clone(), ..), from.get(rest, ..));
    });
}

/// Copies the diagonal and what lies below it. `from` is at least as tall as it is wide.
pub(crate) fn copy_lower<T: Copy>(mut to: MatMut<'_, T>, from: MatRef<'_, T>) {
    let cols = from.ncols();
    for left in (0..cols).step_by(TILE) {
        let right = cols.min(left + TILE);
        for col in left..right {
            (col..right).for_each(|row| to[(row, col)] = from[(row, col)]);
        }
        copy(to.rb_mut().get_mut(right.., left..right), from.get(right.., left..right));
    }
}
