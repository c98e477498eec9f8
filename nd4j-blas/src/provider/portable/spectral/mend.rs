//! Checking eigenvectors, and finding again those that fail, by inverse iteration.
//!
//! Undoing a balance can magnify their errors. Besides, faer's back substitution overflows on a
//! repeated eigenvalue, and loses digits on a cluster and on eigenvalues far below the norm.

use faer::linalg::evd::hessenberg::{hessenberg_in_place, hessenberg_in_place_scratch};
use faer::reborrow::{IntoConst, Reborrow, ReborrowMut};
use faer::{ColMut, ColRef, Conj, MatMut, MatRef};
use nd4j_api::Number;
use nd4j_buffer::{Complex64, Element};
use smallvec::SmallVec;

use super::normalise;
use super::sequence::Sequence;
use crate::copy::copy;
use crate::element::{abs1, conj, unscale};
use crate::error::Outcome;
use crate::matrix::{Scratch, update};
use crate::provider::SMALL;
use crate::provider::portable::product::multiply;
use crate::provider::portable::resources::with_resources;
use crate::provider::portable::vector::{apply, combine, exchange, nrm2};

/// A vector is found again if its residual is above this, in epsilons of the matrix's Frobenius norm.
const TOLERANCE: f64 = 24.0;

/// Gives `vectors` unit length and the least residuals that `values` allow, and says whether those are
/// all within `slack` epsilons of the norm of `a`.
pub(crate) fn mend_eigenvectors(
    mut a: Scratch<Complex64>,
    values: &[Complex64],
    mut vectors: MatMut<'_, Complex64>,
    epsilon: f64,
    slack: f64,
) -> Outcome<bool> {
    let (n, unit) = (values.len(), normalise(a.elements()));
    let rounding = epsilon * nrm2(ColRef::from_slice(a.elements()));
    let limit = TOLERANCE * rounding;
    let is_real = a.elements().iter().all(|x| x.im == 0.0);
    let value = |col: usize| unscale(values[col], unit);
    // The second vector of a real matrix's conjugate pair follows from the first.
    let is_second =
        |col: usize| is_real && values[col].im < 0.0 && values[col] == values[col - 1].conj();

    vectors.rb_mut().col_iter_mut().for_each(to_unit_length);
    let mut images = Scratch::zeros(n, n)?;
    multiply(Complex64::ONE, a.as_ref(), vectors.rb(), Complex64::ZERO, images.as_mut());
    let mut failed = SmallVec::<[usize; SMALL]>::new();
    for col in 0..n {
        let error = residual(images.as_mut().col_mut(col), value(col), vectors.rb().col(col));
        let follows = failed.last().is_some_and(|&last| last + 1 == col && is_second(col));
        if !follows && (error.is_nan() || error > limit) {
            failed.push(col);
        }
    }
    if failed.is_empty() {
        return Ok(true);
    }

    let (mut blocks, mut found) = (Sequence::blocks(n, n - 1)?, Scratch::zeros(n, failed.len())?);
    let (side, mut is_mended) = (blocks.as_ref().nrows(), true);
    let need = |par| {
        let reduction = hessenberg_in_place_scratch::<Complex64>(n, side, par, Default::default());
        reduction.or(Sequence::<Complex64>::need(n, n))
    };
    with_resources(&[n, n, n / 8], need, |par, stack| {
        hessenberg_in_place(a.as_mut(), blocks.as_mut(), par, stack, Default::default());
        let mut h = Scratch::copy_of(a.as_ref().into())?;
        update(h.as_mut(), |x, row, col| if row <= col + 1 { x } else { Complex64::ZERO });
        for (&col, x) in failed.iter().zip(found.as_mut().col_iter_mut()) {
            let shifted = Shifted::factor(h.as_ref(), value(col), images.as_mut());
            is_mended &= shifted.null_vector(col, limit, x)? <= slack * rounding;
        }
        let vectors = a.as_ref().get(1.., ..n - 1);
        let target = found.as_mut().get_mut(1.., ..);
        Sequence { vectors, blocks: blocks.as_ref() }.apply(Conj::No, target, par, stack);
        Ok(())
    })?;
    for (&col, x) in failed.iter().zip(found.as_ref().col_iter()) {
        combine(x, vectors.rb_mut().col_mut(col), |x, _| x);
        if col + 1 < n && is_second(col + 1) {
            combine(x, vectors.rb_mut().col_mut(col + 1), |x, _| conj(x));
        }
    }
    Ok(is_mended)
}

/// One that has no direction becomes NaN.
fn to_unit_length(x: ColMut<'_, Complex64>) {
    let length = Some(nrm2(x.rb())).filter(|length| length.is_normal()).unwrap_or(f64::NAN);
    apply(x, |x| x / length);
}

/// The length of `image - value x`, which is left in `image`.
fn residual(mut image: ColMut<'_, Complex64>, value: Complex64, x: ColRef<'_, Complex64>) -> f64 {
    combine(x, image.rb_mut(), |x, image| image - value * x);
    nrm2(image.rb())
}

/// `(H - value I) E = U`, for a Hessenberg `H`.
struct Shifted<'a> {
    h: MatRef<'a, Complex64>,
    value: Complex64,
    upper: MatRef<'a, Complex64>,
    /// `E`, from the last pair of columns to the first: whether they were swapped, and the multiplier.
    steps: SmallVec<[(bool, Complex64); SMALL]>,
}

impl<'a> Shifted<'a> {
    fn factor(h: MatRef<'a, Complex64>, value: Complex64, mut u: MatMut<'a, Complex64>) -> Self {
        let n = h.nrows();
        copy(u.rb_mut(), h);
        (0..n).for_each(|i| u[(i, i)] -= value);
        let eliminate = |i: usize| {
            let (mut left, mut right) = u.rb_mut().get_mut(..i + 1, ..).two_cols_mut(i - 1, i);
            let is_swapped = abs1(left[i]) > abs1(right[i]);
            if is_swapped {
                exchange(left.rb_mut(), right.rb_mut(), |x, y| (y, x));
            }
            let multiplier = left[i].divided_by(pivot(right[i]));
            combine(right.rb(), left, |right, left| left - multiplier * right);
            (is_swapped, multiplier)
        };
        let steps = (1..n).rev().map(eliminate).collect();
        Self { h, value, upper: u.into_const(), steps }
    }

    /// Finds a unit `x`, if it can with a residual within `limit`, and returns that. Each `seed` starts
    /// from a vector of its own, so that those of a cluster are independent.
    fn null_vector(&self, seed: usize, limit: f64, mut x: ColMut<'_, Complex64>) -> Outcome<f64> {
        let (mut image, mut error) = (Scratch::zeros(x.nrows(), 1)?, 0.0);
        for is_aimed in [false, true] {
            (0..x.nrows()).for_each(|i| x[i] = (((i + 1) * (seed + 1)) as f64).sin().cast());
            // The start that grows most is the left null vector.
            if is_aimed {
                let turned = self.upper.transpose().reverse_rows_and_cols();
                substitute(turned, x.rb_mut().reverse_rows_mut());
                apply(x.rb_mut(), conj);
            }
            substitute(self.upper, x.rb_mut());
            for (i, &(is_swapped, multiplier)) in self.steps.iter().rev().enumerate() {
                let pair = (x[i], x[i + 1] - multiplier * x[i]);
                (x[i], x[i + 1]) = if is_swapped { (pair.1, pair.0) } else { pair };
            }
            to_unit_length(x.rb_mut());
            multiply(Complex64::ONE, self.h, x.rb().as_mat(), Complex64::ZERO, image.as_mut());
            error = residual(image.as_mut().col_mut(0), self.value, x.rb());
            if error <= limit {
                break;
            }
        }
        Ok(error)
    }
}

/// `x`, or ε if it is below that.
fn pivot(x: Complex64) -> Complex64 {
    if abs1(x) < f64::EPSILON { f64::EPSILON.into() } else { x }
}

/// Replaces `x` by a multiple of `upper⁻¹ x` that does not overflow.
fn substitute(upper: MatRef<'_, Complex64>, mut x: ColMut<'_, Complex64>) {
    for i in (0..x.nrows()).rev() {
        x[i] /= pivot(upper[(i, i)]);
        let size = abs1(x[i]);
        if size > 1e100 {
            apply(x.rb_mut(), |x| x / size);
        }
        let solved = x[i];
        combine(upper.get(..i, i), x.rb_mut().get_mut(..i), |u, x| x - u * solved);
    }
}
