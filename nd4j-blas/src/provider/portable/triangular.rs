//! Triangular solves, by halving until a tile fits in registers and L1.
//!
//! Tiles divide by the diagonal. faer's own solver multiplies by reciprocals, which overflow for
//! tiny pivots and miss answers that are exact.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::utils::thread::join_raw;
use faer::{MatMut, MatRef, Par};

use super::Native;
use super::product::gemm;
use super::resources::vectorised;
use crate::matrix::{Input, Triangular, copy};
use crate::{Diagonal, Triangle};

/// The most rows that are solved for without a matrix product.
const TILE_ROWS: usize = 16;
/// The columns that are solved for side by side.
const TILE_COLS: usize = 16;
/// The most columns in one thread's task. Each task reads the whole triangle again.
const TASK_COLS: usize = 128;

/// `b = a⁻¹ b`
pub(super) fn solve<T: Native>(a: Triangular<'_, T>, b: MatMut<'_, T>, par: Par) {
    let cols = b.ncols();
    if cols <= TASK_COLS {
        return solve_rows(a, b, par);
    }
    let (left, right) = b.split_at_col_mut((cols / 2).next_multiple_of(TILE_COLS));
    join_raw(|par| solve(a, left, par), |par| solve(a, right, par), par);
}

fn solve_rows<T: Native>(a: Triangular<'_, T>, b: MatMut<'_, T>, par: Par) {
    let n = b.nrows();
    if n <= TILE_ROWS {
        return solve_tiles(a, b);
    }
    let half = (n / 2).next_multiple_of(TILE_ROWS / 2);
    let (a00, a01, a10, a11) = a.input.mat.split_at(half, half);
    let (b0, b1) = b.split_at_row_mut(half);
    let ((first, mut solved), coupling, (second, mut rest)) = match a.triangle {
        Triangle::Lower => ((a00, b0), a10, (a11, b1)),
        Triangle::Upper => ((a11, b1), a01, (a00, b0)),
    };
    let part = |mat| Input { mat, ..a.input };
    solve_rows(Triangular { input: part(first), ..a }, solved.rb_mut(), par);
    gemm(-T::ONE, part(coupling), solved.rb().into(), T::ONE, rest.rb_mut(), par);
    solve_rows(Triangular { input: part(second), ..a }, rest, par);
}

fn solve_tiles<T: Native>(mut a: Triangular<'_, T>, mut b: MatMut<'_, T>) {
    if a.triangle == Triangle::Upper {
        (a.input.mat, b) = (a.input.mat.reverse_rows_and_cols(), b.reverse_rows_mut());
    }
    let (n, cols) = b.shape();
    let tiled = cols - cols % TILE_COLS;
    for left in (0..tiled).step_by(TILE_COLS) {
        let mut block = b.rb_mut().subcols_mut(left, TILE_COLS);
        let mut tile = [[T::ZERO; TILE_COLS]; TILE_ROWS];
        copy(
            MatMut::from_row_major_slice_mut(tile[..n].as_flattened_mut(), n, TILE_COLS),
            block.rb(),
        );
        vectorised(
            #[inline(always)]
            || substitute(a, &mut tile[..n]),
        );
        copy(block.rb_mut(), MatRef::from_row_major_slice(tile[..n].as_flattened(), n, TILE_COLS));
    }
    for col in tiled..cols {
        let mut tile = [[T::ZERO]; TILE_ROWS];
        (0..n).for_each(|row| tile[row] = [b[(row, col)]]);
        substitute(a, &mut tile[..n]);
        (0..n).for_each(|row| [b[(row, col)]] = tile[row]);
    }
}

/// Forward substitution with the lower triangle of `a`.
#[inline(always)]
fn substitute<T: Native, const COLS: usize>(a: Triangular<'_, T>, rows: &mut [[T; COLS]]) {
    for i in 0..rows.len() {
        let mut row = rows[i];
        for (j, solved) in rows[..i].iter().enumerate() {
            let factor = a.input.at(i, j);
            for col in 0..COLS {
                row[col] = row[col].minus(factor.times(solved[col]));
            }
        }
        if a.diagonal == Diagonal::Stored {
            let pivot = a.input.at(i, i);
            for x in &mut row {
                *x = x.divided_by(pivot);
            }
        }
        rows[i] = row;
    }
}
