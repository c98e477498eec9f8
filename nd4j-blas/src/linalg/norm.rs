//! Matrix norms and condition numbers.

use faer::MatRef;
use faer::reborrow::{Reborrow, ReborrowMut};
use nd4j_api::{Error, Ordered, Result};
use nd4j_buffer::Element;
use nd4j_cpu::Array;

use super::spectrum::Spectrum;
use super::{Lu, Using, svd};
use crate::BlasElement;
use crate::batch::elements;
use crate::copy::pack;
use crate::element::{abs, shift};
use crate::error::Fault;
use crate::matrix::{check_finite, excess, rescale, shift_all};
use crate::provider::portable;
use crate::strided::Strided;

/// A measure of a matrix's size: NumPy's `ord`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of the squared magnitudes.
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// The greatest sum of a column's magnitudes.
    One,
    /// The largest singular value.
    Two,
    /// The greatest sum of a row's magnitudes.
    Infinity,
    /// The least sum of a column's magnitudes.
    NegativeOne,
    /// The least singular value.
    NegativeTwo,
    /// The least sum of a row's magnitudes.
    NegativeInfinity,
}

use MatrixNorm::*;

impl MatrixNorm {
    fn is_minimum(self) -> bool {
        matches!(self, NegativeOne | NegativeTwo | NegativeInfinity)
    }

    /// Folds what the norm measures in each line, or the singular values.
    fn combine(self, parts: impl Iterator<Item = f64>) -> f64 {
        match self {
            // `hypot` would let an infinity hide a NaN.
            Frobenius => {
                parts.fold(0.0, |a, b| if (a + b).is_nan() { f64::NAN } else { a.hypot(b) })
            }
            Nuclear => parts.fold(0.0, |a, b| a + b),
            One | Two | Infinity => parts.fold(0.0, Ordered::larger),
            NegativeOne | NegativeTwo | NegativeInfinity => {
                parts.fold(f64::INFINITY, Ordered::smaller)
            }
        }
    }

    fn of_elements<T: BlasElement>(self, a: MatRef<'_, T>) -> f64 {
        let by_rows = match self {
            _ if a.nrows().min(a.ncols()) == 0 => return 0.0,
            Frobenius => a.col_stride() == 1 && a.ncols() > 1,
            _ => matches!(self, Infinity | NegativeInfinity),
        };
        self.combine(if by_rows { a.transpose() } else { a }.col_iter().map(|line| match self {
            Frobenius => portable().0.nrm2(line),
            _ => line.iter().map(|&x| abs(x)).sum(),
        }))
    }
}

pub(super) fn of_each<T: BlasElement>(
    op: &'static str,
    a: Using<'_, T>,
    norm: MatrixNorm,
) -> Result<Array<T::Real>> {
    let stack = a.array.stack(op)?;
    if norm.is_minimum() && stack.sides().contains(&0) {
        return Err(Error::shape(
            op,
            a.array.shape,
            format!("an empty matrix has no {norm:?} norm"),
        ));
    }
    if !matches!(norm, Nuclear | Two | NegativeTwo) {
        return stack.batch(op).map(|i| Ok(norm.of_elements(stack.get(i)).cast()));
    }
    let spectra = svd::spectra(op, a)?;
    stack.batch(op).map(|i| {
        let Spectrum { values, excess } = spectra.get(i);
        Ok(shift(norm.combine(values.iter().copied()), excess).cast())
    })
}

pub(super) fn condition<T: BlasElement>(
    a: Using<'_, T>,
    norm: MatrixNorm,
) -> Result<Array<T::Real>> {
    const OP: &str = "cond";
    let stack = a.array.stack(OP)?;
    let batch = stack.batch(OP);
    if stack.sides().contains(&0) {
        return Err(Error::shape(OP, a.array.shape, "an empty matrix has no condition number"));
    }
    let finish = |ratio: f64| Ok(if ratio.is_nan() { f64::INFINITY } else { ratio }.cast());
    if matches!(norm, Two | NegativeTwo) {
        let spectra = svd::spectra(OP, a)?;
        return batch.map(|i| {
            let s = spectra.get(i).values;
            let [most, least] = [s[0], s[s.len() - 1]];
            finish(if norm == Two { most / least } else { least / most })
        });
    }
    // The condition does not depend on the scale, which could put either norm out of range.
    let tamed = a.batch(OP, &stack).matrices(a.array.squares(OP)?.sides(), |i, mut tamed| {
        pack(tamed.rb_mut(), stack.get(i));
        excess(tamed.rb(), None).map(|excess| shift_all(tamed, -excess))
    })?;
    let a = Using { array: Strided::of(&tamed), ..a };
    // A matrix with no finite inverse is left with a zero one, which no other matrix has.
    let lu = Lu::square(OP, a)?;
    let inverses = a.batch(OP, &stack).matrices(stack.sides(), |i, mut inverse| {
        if let Err(fault @ Fault::Memory(_)) = lu.invert(i, inverse.rb_mut()) {
            return Err(fault);
        }
        if check_finite(inverse.rb(), None).is_err() {
            rescale(inverse, None, T::ZERO);
        }
        Ok(())
    })?;
    let forward = of_each(OP, a, norm)?;
    let backward = of_each(OP, Using { array: Strided::of(&inverses), ..a }, norm)?;
    batch.map(|i| {
        let [forward, backward] =
            [&forward, &backward].map(|norms| elements(norms)[i].cast::<f64>());
        finish(if backward == 0.0 { f64::INFINITY } else { forward * backward })
    })
}
