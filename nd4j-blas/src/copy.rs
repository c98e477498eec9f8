//! Copies between matrices of any strides.

use std::array;

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use nd4j_api::{INDArrayMut, Layout};
use nd4j_buffer::Element;
use nd4j_cpu::{ArrayView, ArrayViewMut};

use crate::matrix::{column, column_mut};

/// Eight lines of one cache set are what L1 holds, and a stride of 4 KiB puts all in one.
const TILE: usize = 8;

/// Sets `to[i, j]` to `f(from[i, j])`, in tiles, so that a change of order stays in the cache.
pub(crate) fn map_into<T, U: Copy>(
    mut to: MatMut<'_, T>,
    mut from: MatRef<'_, U>,
    f: impl Fn(U) -> T,
) {
    assert!(to.shape() == from.shape());
    if to.ncols() > 1 && to.col_stride().unsigned_abs() < to.row_stride().unsigned_abs() {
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
    let shape = [from.nrows(), from.ncols()];
    let layout = |strides: [isize; 2]| Layout::new(shape, &strides, 0).ok();
    let layouts = || {
        layout([to.row_stride(), to.col_stride()])
            .zip(layout([from.row_stride(), from.col_stride()]))
    };
    let is_large = shape[0] * shape[1] >= LARGE && to.shape() == from.shape();
    // A negative stride would need an offset, and has no layout here.
    let Some((to_layout, from_layout)) = is_large.then(layouts).flatten() else {
        return copy(to, from);
    };
    // SAFETY: these are the two borrowed matrices, each from its first element.
    let (mut to, from) = unsafe {
        (
            ArrayViewMut::from_raw_parts(to_layout, to.as_ptr_mut()),
            ArrayView::from_raw_parts(from_layout, from.as_ptr()),
        )
    };
    to.assign(from).expect("the shapes are equal");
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
