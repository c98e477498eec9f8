//! Singular values and eigenvalues, in double precision, from a copy whose largest element is near 1.
//!
//! faer reduces the matrix to a [`Band`](band::Band), which is solved here. Its own divide and
//! conquer gives wrong values and vectors on matrices of low rank.

mod balance;
mod band;
mod divide;
mod general;
mod hermitian;
mod iteration;
mod mend;
mod merge;
mod rotation;
mod secular;
mod sequence;
mod singular;

use faer::{MatMut, MatRef};

pub(super) use general::{Double, eig};
pub(super) use hermitian::eigh;
pub(crate) use mend::mend_eigenvectors;
pub(super) use singular::svd;

use super::Native;
use crate::element::{abs1, power_of_two, scale, unscale};
use crate::matrix::update;

/// Divides by the power of two that brings the largest element near 1, and returns that.
fn normalise<D: Native>(elements: &mut [D]) -> f64 {
    let largest = elements.iter().map(|&x| abs1(x)).fold(0.0, f64::max);
    let unit = power_of_two(largest.min(f64::MAX));
    elements.iter_mut().for_each(|x| *x = unscale(*x, unit));
    unit
}

/// `to = diag(phases) basis`
fn with_phases<D: Double>(to: MatMut<'_, D>, phases: &[D], basis: MatRef<'_, f64>) {
    update(to, |_, row, col| scale(phases[row], basis[(row, col)]));
}
