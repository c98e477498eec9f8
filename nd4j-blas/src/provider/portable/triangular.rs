//! Triangular solves, by halving until a tile fits in registers and L1.
//!
//! Tiles divide by the diagonal. faer's own solver multiplies by reciprocals, which overflow for
//! tiny pivots and miss answers that are exact.

use std::sync::{Mutex, PoisonError};

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::utils::thread::join_raw;
use faer::{MatMut, MatRef, Par};
use rayon::iter::ParallelIterator;

use super::Native;
use super::product::gemm;
use super::resources::{threads, vectorised, with_threads};
use crate::copy::{copy, pack};
use crate::error::Outcome;
use crate::matrix::{Input, Scratch, Triangular, column_mut, set_diagonal};
use crate::{Diagonal, Triangle};

/// The most rows that are solved for without a matrix product.
const TILE_ROWS: usize = 16;
/// The columns that are solved for side by side.
const TILE_COLS: usize = 16;
/// The most columns in one thread's task. Each task reads the whole triangle again.
const TASK_COLS: usize = 128;

/// `b = a⁻¹ b`
pub(super) fn trsm<T: Native>(a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
    // For a row-major `b`, faer's product reads the rows of `a` in place, so they should be contiguous.
    let (n, cols) = b.shape();
    let mut rows;
    let mut a = a;
    if n.min(cols) >= TASK_COLS && b.col_stride() == 1 && a.input.mat.col_stride() != 1 {
        rows = Scratch::zeros(n, n)?;
        pack(rows.as_mut(), a.input.mat.transpose());
        a.input.mat = rows.as_ref().transpose();
    }
    with_threads(&[n, n, cols], |par| solve(a, b, par));
    Ok(())
}

/// The same, on the given threads.
pub(super) fn solve<T: Native>(a: Triangular<'_, T>, b: MatMut<'_, T>, par: Par) {
    by_columns(b, TASK_COLS, par, &|b, par| solve_rows(a, b, par));
}

/// `x = upper⁻¹ lower⁻¹`. Each thread takes a band of columns at a time through both solves, in a
/// column-major panel of its own, so the threads meet only at the end.
pub(super) fn invert<T: Native>(
    lower: Triangular<'_, T>,
    upper: Triangular<'_, T>,
    x: MatMut<'_, T>,
) -> Outcome {
    let n = x.nrows();
    let workers = threads(&[n, n, n]).degree();
    let width = n.div_ceil(workers).next_multiple_of(TILE_COLS).min(TASK_COLS).min(n);
    // The extra rows keep the columns out of each other's cache sets.
    let mut panels = Scratch::zeros(n | 8, width * workers)?;
    let mut unclaimed = Some(x);
    let bands = Mutex::new((0..n).step_by(width).filter_map(|start| {
        let (band, rest) = unclaimed.take()?.split_at_col_mut(width.min(n - start));
        unclaimed = Some(rest);
        Some((start, band))
    }));
    let claim = || bands.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = |mut panel: MatMut<'_, T>| {
        while let Some((start, band)) = claim() {
            let mut panel = panel.rb_mut().get_mut(..n, ..band.ncols());
            (0..band.ncols()).for_each(|col| column_mut(panel.rb_mut(), col).fill(T::ZERO));
            set_diagonal(panel.rb_mut().get_mut(start.., ..), T::ONE);
            solve_rows(lower.trailing(start), panel.rb_mut().get_mut(start.., ..), Par::Seq);
            solve_rows(upper, panel.rb_mut(), Par::Seq);
            copy(band, panel.rb());
        }
    };
    match workers {
        1 => work(panels.as_mut()),
        _ => panels.as_mut().par_col_chunks_mut(width).for_each(work),
    }
    Ok(())
}

/// Shares out pieces of at most `widest` columns, and at least two unless `mat` is narrow.
pub(super) fn by_columns<T: Send>(
    mat: MatMut<'_, T>,
    widest: usize,
    par: Par,
    body: &(dyn Fn(MatMut<'_, T>, Par) + Sync),
) {
    let cols = mat.ncols();
    if cols < 4 * TILE_COLS {
        return body(mat, par);
    }
    let (left, right) = mat.split_at_col_mut((cols / 2).next_multiple_of(TILE_COLS));
    let run = |half: MatMut<'_, T>, par| {
        if half.ncols() > widest { by_columns(half, widest, par, body) } else { body(half, par) }
    };
    join_raw(|par| run(left, par), |par| run(right, par), par);
}

pub(super) fn solve_rows<T: Native>(a: Triangular<'_, T>, b: MatMut<'_, T>, par: Par) {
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
        a.input.mat = a.input.mat.reverse_rows_and_cols();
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

/// Substitutes with the lower triangle of `a`, which for an upper one has been turned half round.
#[inline(always)]
fn substitute<T: Native, const COLS: usize>(a: Triangular<'_, T>, rows: &mut [[T; COLS]]) {
    let last = rows.len() - 1;
    let place = |i: usize| if a.triangle == Triangle::Upper { last - i } else { i };
    for i in 0..rows.len() {
        let mut row = rows[place(i)];
        for j in 0..i {
            let (factor, solved) = (a.input.at(i, j), &rows[place(j)]);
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
        rows[place(i)] = row;
    }
}
