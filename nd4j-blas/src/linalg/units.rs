//! Changing the units of a square system's equations and unknowns, by powers of two and so exactly.
//!
//! Partial pivoting compares the elements of different rows, which means nothing unless the rows are
//! of one size.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_buffer::Buffer;

use crate::BlasElement;
use crate::element::{NO_EXPONENT, exponent, max_exponent, shift};
use crate::error::Outcome;
use crate::matrix::{column, peak, update, writable};
use crate::provider::vectorised;

/// Rows within this factor of each other are left as they are.
const EVEN: f64 = 64.0;

/// How the rows of a matrix compare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rows {
    /// They are of one size, and that is far from the ends of the type's range.
    Even,
    Uneven,
    NotFinite,
}

impl Rows {
    /// Those of a row-major `a`.
    pub(super) fn of<T: BlasElement>(a: MatRef<'_, T>) -> Self {
        let (mut least, mut most) = (f64::INFINITY, 0.0);
        vectorised(
            #[inline(always)]
            || {
                for row in 0..a.nrows() {
                    let size = peak(column(a.transpose(), row));
                    (least, most) = (least.min(size), peak(&[most, size]));
                }
            },
        );
        Self::between::<T>(least, most)
    }

    /// Those whose least and greatest sizes are these.
    #[inline(always)]
    pub(super) fn between<T: BlasElement>(least: f64, most: f64) -> Self {
        match most <= EVEN * least && is_moderate::<T>(most) {
            _ if !most.is_finite() => Self::NotFinite,
            true => Self::Even,
            false => Self::Uneven,
        }
    }
}

/// Whether a product of three such magnitudes is within the range of `T`.
pub(super) fn is_moderate<T: BlasElement>(size: f64) -> bool {
    exponent(size).abs() < max_exponent::<T>() / 4
}

/// The exponents of the powers of two by which a matrix's rows and columns are divided.
#[derive(Clone, Copy)]
pub(super) struct Units<'a> {
    rows: &'a [i32],
    cols: &'a [i32],
}

impl<'a> Units<'a> {
    /// Reads what [`choose`](Self::choose) wrote, or the zeros that it did not.
    pub(super) fn stored(exponents: &'a [i32]) -> Self {
        let (rows, cols) = exponents.split_at(exponents.len() / 2);
        Self { rows, cols }
    }

    /// Replaces zeros by units in which the largest element of every row and column is near 1.
    ///
    /// Scaling the rows first suits some matrices, and the columns first others: the better way leaves
    /// the larger determinant. If they are level, each may hold a large element that is a poor pivot,
    /// and the units halfway between hold neither.
    pub(super) fn choose<T: BlasElement>(a: MatRef<'_, T>, exponents: &mut [i32]) -> Outcome {
        /// The bits by which determinants that are level may differ.
        const LEVEL: i64 = 4;
        let settle = |exponents: &mut [i32], rows_first: bool| {
            let (rows, cols) = exponents.split_at_mut(a.nrows());
            let (a, first, second) =
                if rows_first { (a, rows, cols) } else { (a.transpose(), cols, rows) };
            fit(a, first, second);
            fit(a.transpose(), second, first);
        };
        let mut other = Buffer::zeros(exponents.len())?;
        let other = writable(&mut other);
        settle(exponents, true);
        settle(other, false);
        let gain = Units::stored(exponents).total() - Units::stored(other).total();
        if gain > LEVEL {
            exponents.copy_from_slice(other);
        } else if gain >= -LEVEL {
            exponents.iter_mut().zip(other).for_each(|(one, other)| *one = one.midpoint(*other));
            settle(exponents, true);
        }
        Ok(())
    }

    pub(super) fn are_unchanged(self) -> bool {
        self.rows.iter().chain(self.cols).all(|&exponent| exponent == 0)
    }

    /// The exponent by which the determinant has been divided.
    pub(super) fn total(self) -> i64 {
        self.rows.iter().chain(self.cols).map(|&exponent| i64::from(exponent)).sum()
    }

    /// Puts a matrix in these units.
    pub(super) fn apply<T: BlasElement>(self, a: MatMut<'_, T>) {
        if !self.are_unchanged() {
            update(a, |x, row, col| shift(x, -self.rows[row] - self.cols[col]));
        }
    }

    /// Takes the inverse of that matrix out of them.
    pub(super) fn restore_inverse<T: BlasElement>(self, inverse: MatMut<'_, T>) {
        self.apply(inverse.transpose_mut());
    }

    /// Replaces right-hand sides by their solutions, given what does so in these units.
    pub(super) fn solve<T: BlasElement>(
        self,
        mut b: MatMut<'_, T>,
        solve: impl FnOnce(MatMut<'_, T>) -> Outcome,
    ) -> Outcome {
        // Each right-hand side has a unit of its own, if it would be too small or too large in these.
        let mut own = Buffer::zeros(b.ncols())?;
        let own = writable(&mut own);
        fit(b.rb().transpose(), own, self.rows);
        own.iter_mut().for_each(|own| *own -= (*own).clamp(0, max_exponent::<T>() / 2));
        update(b.rb_mut(), |x, row, col| shift(x, -self.rows[row] - own[col]));
        solve(b.rb_mut())?;
        update(b, |x, row, col| shift(x, own[col] - self.cols[row]));
        Ok(())
    }
}

/// Sets `rows` to the exponent of each row's largest element, once the columns are divided by `cols`.
/// A row of zeros gets 0.
fn fit<T: BlasElement>(a: MatRef<'_, T>, rows: &mut [i32], cols: &[i32]) {
    let size = |x: &T, unit: i32| exponent(*x) - unit;
    rows.fill(NO_EXPONENT);
    if a.col_stride() == 1 {
        for (most, row) in rows.iter_mut().zip(a.row_iter()) {
            *most = row.iter().zip(cols).fold(*most, |most, (x, &unit)| most.max(size(x, unit)));
        }
    } else {
        for (col, &unit) in a.col_iter().zip(cols) {
            rows.iter_mut().zip(col.iter()).for_each(|(most, x)| *most = size(x, unit).max(*most));
        }
    }
    rows.iter_mut().filter(|most| **most < NO_EXPONENT / 2).for_each(|most| *most = 0);
}
