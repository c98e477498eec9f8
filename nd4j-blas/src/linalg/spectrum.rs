//! Singular values and real eigenvalues, which may overflow when the elements do not.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_api::Result;
use nd4j_buffer::{Buffer, Element};
use nd4j_cpu::Array;

use crate::BlasElement;
use crate::batch::Batch;
use crate::element::{shift, unscale};
use crate::error::Outcome;
use crate::matrix::{Input, Scratch, shifted, update};
use crate::provider::Routines;

/// The values of each matrix of a batch, as they were found for its [tamed](Scratch::tamed) copy.
#[derive(Clone, Debug)]
pub(super) struct Spectra {
    /// For each matrix, its values and then its excess.
    numbers: Buffer<f64>,
    len: usize,
}

/// Those of one matrix.
#[derive(Clone, Copy)]
pub(super) struct Spectrum<'a> {
    pub values: &'a [f64],
    pub excess: i32,
}

impl Spectra {
    /// Has `find` fill in `len` values for each position and its share of `others`, and return the
    /// excess. `size` is as for [`Batch::fill`].
    pub(super) fn find<Other>(
        batch: Batch<'_>,
        [len, size]: [usize; 2],
        mut others: impl Iterator<Item = Other> + Send,
        find: impl Fn(usize, &mut [f64], Option<Other>) -> Outcome<i32> + Sync,
    ) -> Result<Self> {
        let mut numbers = batch.runs(if len == 0 { 0 } else { len + 1 })?;
        let results = numbers.each().map(move |numbers| (numbers, others.next()));
        batch.fill(size, results, |i, (numbers, other)| {
            let (values, excess) = numbers.split_at_mut(len);
            find(i, values, other).map(|found| excess.fill(found.into()))
        })?;
        Ok(Self { numbers: numbers.buffer, len })
    }

    pub(super) fn get(&self, position: usize) -> Spectrum<'_> {
        if self.len == 0 {
            return Spectrum { values: &[], excess: 0 };
        }
        let (values, rest) = self.numbers[position * (self.len + 1)..].split_at(self.len);
        Spectrum { values, excess: rest[0] as i32 }
    }

    /// The values of the matrices themselves.
    pub(super) fn values<R: Element>(&self, batch: Batch<'_>) -> Result<Array<R>> {
        Batch { work: 0, ..batch }.vectors(self.len, |i, rounded: &mut [R]| {
            let Spectrum { values, excess } = self.get(i);
            rounded
                .iter_mut()
                .zip(values)
                .for_each(|(to, &value)| *to = shift(value, excess).cast());
            Ok(())
        })
    }
}

/// `right · diag(divisors)⁻¹ · left`, the inverse of a tamed matrix.
pub(super) struct Inverse<'a, T: 'static> {
    pub routines: Routines<T>,
    pub left: Input<'a, T>,
    pub divisors: Spectrum<'a>,
    pub right: Input<'a, T>,
}

impl<T: BlasElement> Inverse<'_, T> {
    /// Sets `x` to the product of `b` and the inverse of the matrix itself.
    pub(super) fn solve(&self, b: MatRef<'_, T>, x: MatMut<'_, T>) -> Outcome {
        let (mut weights, mut store) = (Scratch::zeros(self.left.mat.nrows(), b.ncols())?, None);
        let b = shifted(b, -self.divisors.excess, &mut store)?;
        self.routines.multiply(self.left, b, weights.as_mut())?;
        self.combine(weights.as_mut(), x)
    }

    /// `x = right · diag(divisors)⁻¹ · weights`
    pub(super) fn combine(&self, mut weights: MatMut<'_, T>, x: MatMut<'_, T>) -> Outcome {
        update(weights.rb_mut(), |weight, row, _| unscale(weight, self.divisors.values[row]));
        self.routines.multiply(self.right, weights.rb(), x)
    }
}
