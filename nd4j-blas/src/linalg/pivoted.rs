//! The factors of partial pivoting, as they are stored, and substitution with them.

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use nd4j_api::Result;
use nd4j_buffer::Buffer;
use nd4j_cpu::Array;

use super::determinant::Determinant;
use super::units::Units;
use crate::batch::Batch;
use crate::copy::pack;
use crate::error::Outcome;
use crate::matrix::{Triangular, column_mut, has_extreme_pivot, swap_rows};
use crate::provider::{Routines, portable};
use crate::share::{MOVE, for_each_band};
use crate::strided::Stack;
use crate::{BlasElement, Triangle};

/// `P A = L U`, for each matrix of a batch.
#[derive(Clone, Debug)]
pub(super) struct Pivoted<T: BlasElement> {
    /// `U`, and below its diagonal `L`.
    pub packed: Array<T>,
    pivots: Buffer<u64>,
    pub routines: Routines<T>,
}

impl<T: BlasElement> Pivoted<T> {
    /// `prepare` is given a row-major copy of each matrix, and its share of `notes`. It returns the
    /// units that it has put the copy in, or `None` for one that is not finite.
    pub(super) fn new<'a, Notes>(
        batch: Batch<'_>,
        stack: Stack<'_, T>,
        routines: Routines<T>,
        mut notes: impl Iterator<Item = Notes> + Send,
        prepare: impl Fn(MatMut<'_, T>, Notes) -> Outcome<Option<Units<'a>>> + Sync,
    ) -> Result<Self> {
        let [m, n] = stack.sides();
        let (mut packed, mut pivots) = (batch.results(&[m, n])?, batch.runs(m.min(n))?);
        let results = packed.matrices().zip(pivots.each()).map(move |both| (both, notes.next()));
        batch.fill(m * n, results, |i, ((mut work, pivots), notes)| {
            pack(work.rb_mut(), stack.get(i));
            if let Some(units) = prepare(work.rb_mut(), notes.expect("each matrix has notes"))? {
                routines.0.lu(work.rb_mut(), pivots)?;
                if !has_extreme_pivot(work.rb()) {
                    return Ok(());
                }
                pack(work.rb_mut(), stack.get(i));
                units.apply(work.rb_mut());
            }
            portable().0.lu(work, pivots)
        })?;
        Ok(Self { packed: packed.finish(), pivots: pivots.buffer, routines })
    }

    pub(super) fn stack(&self) -> Stack<'_, T> {
        Stack::of(&self.packed)
    }

    pub(super) fn steps(&self) -> usize {
        self.stack().rows().min(self.stack().cols())
    }

    fn factors(&self, i: usize) -> (Triangular<'_, T>, Triangular<'_, T>) {
        let packed = self.stack().get(i);
        (Triangular::unit_lower(packed), Triangular::new(packed, Triangle::Upper))
    }

    pub(super) fn check_pivots(&self, i: usize) -> Outcome {
        self.factors(i).1.check_pivots()
    }

    /// The pairs of rows that were exchanged, in order.
    pub(super) fn swaps(
        &self,
        i: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, usize)> + Clone {
        let pivots = &self.pivots[i * self.steps()..][..self.steps()];
        pivots.iter().map(|&pivot| pivot as usize).enumerate().filter(|(a, b)| a != b)
    }

    pub(super) fn determinant(&self, i: usize) -> Determinant<T> {
        let packed = self.stack().get(i);
        let sign = if self.swaps(i).count().is_multiple_of(2) { T::ONE } else { -T::ONE };
        Determinant::of((0..packed.nrows()).map(|i| packed[(i, i)]).chain([sign]))
    }

    /// Multiplies `x` by `A⁻¹`, or by its adjoint.
    pub(super) fn substitute(&self, i: usize, mut x: MatMut<'_, T>, adjoint: bool) -> Outcome {
        let (lower, upper) = self.factors(i);
        if adjoint {
            self.routines.0.trsm(upper.adjoint(), x.rb_mut())?;
            self.routines.0.trsm(lower.adjoint(), x.rb_mut())?;
            self.swaps(i).rev().for_each(|pair| swap_rows(x.rb_mut(), pair));
            return Ok(());
        }
        self.swaps(i).for_each(|pair| swap_rows(x.rb_mut(), pair));
        self.routines.0.trsm(lower, x.rb_mut())?;
        self.routines.0.trsm(upper, x)
    }

    /// Writes `U⁻¹ L⁻¹ P` over the zeros of a row-major `x`.
    pub(super) fn invert(&self, i: usize, mut x: MatMut<'_, T>) -> Outcome {
        let (lower, upper) = self.factors(i);
        upper.check_pivots()?;
        self.routines.0.invert(lower, upper, x.rb_mut())?;
        let swaps = self.swaps(i).rev();
        if swaps.clone().next().is_some() {
            for_each_band(x.transpose_mut(), MOVE * self.steps(), &|_, mut rows| {
                for row in 0..rows.ncols() {
                    let row = column_mut(rows.rb_mut(), row);
                    swaps.clone().for_each(|(a, b)| row.swap(a, b));
                }
            });
        }
        Ok(())
    }
}
