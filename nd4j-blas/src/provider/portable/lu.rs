//! LU with partial pivoting, by halving the columns.
//!
//! faer's own divides by a zero pivot, which fills the factors of a singular matrix with NaN.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColRef, MatMut, MatRef};

use super::product::multiply;
use super::resources::vectorised;
use super::vector::iamax;
use super::{Native, triangular};
use crate::copy::copy;
use crate::error::Outcome;
use crate::matrix::{Action, Scratch, Triangular, column, column_mut, swap_rows};
use crate::share::for_each_band;

/// The most columns that are eliminated without a matrix product.
const LEAF: usize = 8;
/// The most columns of a row-major matrix that are factorised in a column-major copy. Rows suit the
/// swaps and the products, and columns the search for pivots.
const PANEL: usize = 32;

/// `a` is row-major or column-major.
pub(super) fn factor<T: Native>(a: MatMut<'_, T>, pivots: &mut [u64]) -> Outcome {
    // The extra rows keep the columns out of each other's cache sets.
    let rows = if a.nrows() > PANEL { a.nrows().next_multiple_of(8) | 8 } else { a.nrows() };
    let mut panel = Scratch::zeros(rows, pivots.len().min(PANEL))?;
    let (mut left, right) = a.split_at_col_mut(pivots.len());
    factor_tall(left.rb_mut(), pivots, Some(panel.as_mut()));
    if right.ncols() > 0 {
        eliminate(left.rb(), pivots, right);
    }
    Ok(())
}

/// `panel` is room for the copy, and `None` within it.
fn factor_tall<T: Native>(
    mut a: MatMut<'_, T>,
    pivots: &mut [u64],
    mut panel: Option<MatMut<'_, T>>,
) {
    let (rows, cols) = a.rb().shape();
    if let Some(panel) = panel.take_if(|_| cols <= PANEL) {
        let mut panel = panel.get_mut(..rows, ..cols);
        copy(panel.rb_mut(), a.rb());
        factor_tall(panel.rb_mut(), pivots, None);
        return copy(a, panel.rb());
    }
    if cols <= LEAF {
        return vectorised(
            #[inline(always)]
            || factor_leaf(a.rb_mut(), pivots),
        );
    }
    let half = (cols / 2).next_multiple_of(if cols > PANEL { PANEL } else { LEAF });
    let (mut left, mut right) = a.split_at_col_mut(half);
    let (early, late) = pivots.split_at_mut(half);
    factor_tall(left.rb_mut(), early, panel.rb_mut());
    eliminate(left.rb(), early, right.rb_mut());
    factor_tall(right.get_mut(half.., ..), late, panel);
    permute(left.get_mut(half.., ..), late);
    late.iter_mut().for_each(|pivot| *pivot += half as u64);
}

/// Applies the steps that made `factors` to the columns on their right.
fn eliminate<T: Native>(factors: MatRef<'_, T>, pivots: &[u64], mut rest: MatMut<'_, T>) {
    let steps = pivots.len();
    let (square, below) = factors.split_at_row(steps);
    for_each_band(rest.rb_mut(), triangular::work(steps), &|_, mut band| {
        permute(band.rb_mut(), pivots);
        let top = band.get_mut(..steps, ..);
        triangular::apply_to_band(Action::Solve, Triangular::unit_lower(square), top);
    });
    let (top, bottom) = rest.split_at_row_mut(steps);
    multiply(-T::ONE, below, top.rb(), T::ONE, bottom);
}

fn permute<T: Copy>(mut a: MatMut<'_, T>, pivots: &[u64]) {
    let swaps = pivots.iter().map(|&pivot| pivot as usize).enumerate().filter(|(a, b)| a != b);
    if a.col_stride() == 1 {
        return swaps.for_each(|pair| swap_rows(a.rb_mut(), pair));
    }
    for col in 0..a.ncols() {
        let col = column_mut(a.rb_mut(), col);
        swaps.clone().for_each(|(a, b)| col.swap(a, b));
    }
}

/// Finishes one column at a time, from those on its left.
#[inline(always)]
fn factor_leaf<T: Native>(mut a: MatMut<'_, T>, pivots: &mut [u64]) {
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
