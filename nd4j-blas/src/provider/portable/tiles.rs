//! Solving and multiplying with a triangle so small that a tile of the right-hand side fits in L1.
//!
//! Solves divide by the diagonal. Reciprocals would overflow for tiny pivots, and miss answers that
//! are exact.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};

use super::Native;
use super::resources::vectorised;
use crate::copy::copy;
use crate::element::{is_complex, real_part, unscale};
use crate::matrix::{Action, column, column_mut};
use crate::share::BAND_UNIT;
use crate::{Diagonal, Triangle};

/// The most rows that are taken without a matrix product.
pub(super) const TILE_ROWS: usize = 16;
/// The columns that are taken side by side.
const TILE_COLS: usize = BAND_UNIT;

/// A triangle of at most [`TILE_ROWS`], and what is to be done with it.
#[derive(Clone, Copy)]
pub(super) struct Tiles<'a, T> {
    pub action: Action,
    /// Its lower triangle is read: an upper one has been turned half round.
    pub a: MatRef<'a, T>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
}

impl<T: Native> Tiles<'_, T> {
    pub(super) fn cover(self, b: MatMut<'_, T>) {
        let (n, cols) = b.shape();
        let (mut wide, rest) = b.split_at_col_mut(cols - cols % TILE_COLS);
        for left in (0..wide.ncols()).step_by(TILE_COLS) {
            let mut block = wide.rb_mut().subcols_mut(left, TILE_COLS);
            vectorised(
                #[inline(always)]
                || {
                    let tile = &mut [[T::ZERO; TILE_COLS]; TILE_ROWS][..n];
                    load(tile, block.rb());
                    self.on_tile(tile, self.triangle == Triangle::Upper);
                    store(block.rb_mut(), tile);
                },
            );
        }
        let rest = if self.triangle == Triangle::Upper { rest.reverse_rows_mut() } else { rest };
        self.on_narrow::<1>(self.on_narrow::<4>(rest));
    }

    /// Takes `COLS` columns at a time, and returns those left over.
    #[inline(always)]
    fn on_narrow<'b, const COLS: usize>(self, mut b: MatMut<'b, T>) -> MatMut<'b, T> {
        while b.ncols() >= COLS {
            let (mut block, rest) = b.split_at_col_mut(COLS);
            let tile = &mut [[T::ZERO; COLS]; TILE_ROWS][..block.nrows()];
            for (index, row) in tile.iter_mut().enumerate() {
                (0..COLS).for_each(|col| row[col] = block[(index, col)]);
            }
            self.on_tile(tile, false);
            for (index, row) in tile.iter().enumerate() {
                (0..COLS).for_each(|col| block[(index, col)] = row[col]);
            }
            b = rest;
        }
        b
    }

    #[inline(always)]
    fn on_tile<const COLS: usize>(self, rows: &mut [[T; COLS]], is_reversed: bool) {
        let (n, is_stored) = (rows.len(), self.diagonal == Diagonal::Stored);
        assert!(self.a.shape() == (n, n));
        let place = |i: usize| if is_reversed { n - 1 - i } else { i };
        // SAFETY: both indices are always below `n`, which was asserted to be the order.
        let at = |i: usize, j: usize| unsafe { *self.a.ptr_at(i, j) };
        if self.action == Action::Solve {
            for i in 0..n {
                let mut row = rows[place(i)];
                for j in 0..i {
                    let (factor, other) = (at(i, j), &rows[place(j)]);
                    for col in 0..COLS {
                        row[col] = row[col].minus(factor.times(other[col]));
                    }
                }
                if is_stored {
                    divide(&mut row, at(i, i));
                }
                rows[place(i)] = row;
            }
            return;
        }
        // From the last row up, since each needs the earlier ones as they were.
        for i in (0..n).rev() {
            let mut row = rows[place(i)];
            if is_stored {
                let pivot = at(i, i);
                for x in &mut row {
                    *x = x.times(pivot);
                }
            }
            for j in 0..i {
                let (factor, other) = (at(i, j), &rows[place(j)]);
                for col in 0..COLS {
                    row[col] = row[col].plus(factor.times(other[col]));
                }
            }
            rows[place(i)] = row;
        }
    }
}

/// A complex division is slow, and the pivots of Cholesky's and of Householder's factors are real.
#[inline(always)]
fn divide<T: Native, const COLS: usize>(row: &mut [T; COLS], pivot: T) {
    if is_complex::<T>() && pivot == real_part(pivot) {
        row.iter_mut().for_each(|x| *x = unscale(*x, pivot.cast()));
    } else {
        row.iter_mut().for_each(|x| *x = x.divided_by(pivot));
    }
}

#[inline(always)]
fn load<T: Native>(tile: &mut [[T; TILE_COLS]], block: MatRef<'_, T>) {
    if block.col_stride() != 1 {
        let n = tile.len();
        return copy(
            MatMut::from_row_major_slice_mut(tile.as_flattened_mut(), n, TILE_COLS),
            block,
        );
    }
    for (index, row) in tile.iter_mut().enumerate() {
        *row = *column(block.transpose(), index).first_chunk().expect("the block is that wide");
    }
}

#[inline(always)]
fn store<T: Native>(mut block: MatMut<'_, T>, tile: &[[T; TILE_COLS]]) {
    if block.col_stride() != 1 {
        return copy(
            block,
            MatRef::from_row_major_slice(tile.as_flattened(), tile.len(), TILE_COLS),
        );
    }
    for (index, row) in tile.iter().enumerate() {
        let to = column_mut(block.rb_mut().transpose_mut(), index);
        *to.first_chunk_mut().expect("the block is that wide") = *row;
    }
}
