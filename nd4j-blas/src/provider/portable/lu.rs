//! LU with partial pivoting, by halving the columns.
//!
//! faer's own divides by a zero pivot, which fills the factors of a singular matrix with NaN.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::utils::thread::join_raw;
use faer::{ColRef, MatMut, MatRef, Par};

use super::product::gemm;
use super::resources::vectorised;
use super::vector::iamax;
use super::{Native, triangular};
use crate::matrix::{Triangular, column, column_mut};

/// The most columns that are eliminated without a matrix product.
const PANEL: usize = 8;
/// The most columns that one task updates. From 128 to 512, `inverse_1024` was level.
const UPDATE_COLS: usize = 256;
/// Fewer columns than this are not worth another thread for their swaps.
const TASK_COLS: usize = 64;

pub(super) fn factor<T: Native>(a: MatMut<'_, T>, pivots: &mut [u64], par: Par) {
    let (mut left, mut right) = a.split_at_col_mut(pivots.len());
    factor_tall(left.rb_mut(), pivots, par);
    if right.ncols() > 0 {
        swap_rows(right.rb_mut(), pivots, par);
        triangular::solve(Triangular::unit_lower(left.rb()), right, par);
    }
}

fn factor_tall<T: Native>(a: MatMut<'_, T>, pivots: &mut [u64], par: Par) {
    if a.ncols() <= PANEL {
        return vectorised(
            #[inline(always)]
            || factor_panel(a, pivots),
        );
    }
    let half = (a.ncols() / 2).next_multiple_of(PANEL);
    let (mut left, mut right) = a.split_at_col_mut(half);
    let (early, late) = pivots.split_at_mut(half);
    factor_tall(left.rb_mut(), early, par);
    let (factors, swaps) = (left.rb(), &*early);
    triangular::by_columns(right.rb_mut(), UPDATE_COLS, par, &|rest, par| {
        eliminate(factors, swaps, rest, par)
    });
    factor_tall(right.get_mut(half.., ..), late, par);
    swap_rows(left.get_mut(half.., ..), late, par);
    late.iter_mut().for_each(|pivot| *pivot += half as u64);
}

/// Applies the steps that made `factors` to the columns on their right.
fn eliminate<T: Native>(factors: MatRef<'_, T>, pivots: &[u64], mut rest: MatMut<'_, T>, par: Par) {
    swap_rows(rest.rb_mut(), pivots, par);
    let (square, below) = factors.split_at_row(pivots.len());
    let (mut top, bottom) = rest.split_at_row_mut(pivots.len());
    triangular::solve_rows(Triangular::unit_lower(square), top.rb_mut(), par);
    gemm(-T::ONE, below.into(), top.rb().into(), T::ONE, bottom, par);
}

fn swap_rows<T: Send>(mut a: MatMut<'_, T>, pivots: &[u64], par: Par) {
    let cols = a.ncols();
    if par != Par::Seq && cols >= TASK_COLS {
        let (left, right) = a.split_at_col_mut(cols / 2);
        return join_raw(
            |par| swap_rows(left, pivots, par),
            |par| swap_rows(right, pivots, par),
            par,
        );
    }
    for col in 0..cols {
        let col = column_mut(a.rb_mut(), col);
        pivots.iter().enumerate().for_each(|(row, &pivot)| col.swap(row, pivot as usize));
    }
}

/// Finishes one column at a time, from those on its left.
#[inline(always)]
fn factor_panel<T: Native>(mut a: MatMut<'_, T>, pivots: &mut [u64]) {
    for step in 0..pivots.len() {
        let (done, rest) = a.rb_mut().split_at_col_mut(step);
        let current = column_mut(rest, 0);
        for earlier in 0..step {
            let (factor, multipliers) = (current[earlier], column(done.rb(), earlier));
            for (x, &multiplier) in
                current[earlier + 1..].iter_mut().zip(&multipliers[earlier + 1..])
            {
                *x = x.minus(multiplier.times(factor));
            }
        }
        let row = step + iamax(ColRef::from_slice(&current[step..]));
        pivots[step] = row as u64;
        for col in 0..pivots.len() {
            column_mut(a.rb_mut(), col).swap(step, row);
        }
        let pivot = a[(step, step)];
        // Below a zero pivot there are only zeros, which are already the right multipliers.
        if pivot != T::ZERO {
            for x in &mut column_mut(a.rb_mut(), step)[step + 1..] {
                *x = x.divided_by(pivot);
            }
        }
    }
}
