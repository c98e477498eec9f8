//! The general eigenproblem, which faer solves once the matrix is balanced.

use faer::diag::DiagMut;
use faer::dyn_stack::MemStack;
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError};
use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef, Par};
use nd4j_buffer::{Buffer, Complex64, Element};

use super::balance::balance;
use super::normalise;
use crate::LinalgErrorKind::NoConvergence;
use crate::element::abs1;
use crate::error::Outcome;
use crate::matrix::{Scratch, update, writable};
use crate::provider::portable::Native;
use crate::provider::portable::resources::with_resources;
use crate::provider::portable::vector::{dot, nrm2};

/// `f64` and `Complex64`.
pub(in super::super) trait Double: Native {
    /// Finds the eigenvalues of `a`, and its right eigenvectors.
    fn eig(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
    ) -> Outcome;
}

pub(in super::super) fn eig<T: Native>(
    a: MatRef<'_, T>,
    values: &mut [Complex64],
    mut vectors: Option<MatMut<'_, Complex64>>,
    balanced: bool,
) -> Outcome {
    let mut work = Scratch::<T::Double>::map(a, Element::cast)?;
    let mut scales = Buffer::full(a.nrows(), 1.0)?;
    if balanced {
        balance(work.as_mut(), writable(&mut scales));
    }
    let unit = normalise(work.elements());
    if !balanced {
        dither(work.as_mut());
    }
    Double::eig(work.as_ref(), values, vectors.as_mut().map(ReborrowMut::rb_mut))?;
    if !has_traces(work.as_ref(), values) {
        return if balanced { eig(a, values, vectors, false) } else { Err(NoConvergence.into()) };
    }
    if let Some(vectors) = vectors {
        update(vectors, |x, row, _| x * scales[row]);
    }
    values.iter_mut().for_each(|value| *value *= unit);
    Ok(())
}

/// Changes the last bits of a normalised matrix, so that nothing in it is exactly regular or very small.
fn dither<D: Double>(a: MatMut<'_, D>) {
    let (cols, floor) = (a.ncols(), 1.0 / (a.nrows() * a.ncols()) as f64);
    update(a, |x, row, col| {
        let noise = ((row * cols + col + 1) as f64).powi(2).sin() * f64::EPSILON;
        x + (noise * (abs1(x) + floor)).cast::<D>()
    });
}

/// Whether the values and their squares add up to the traces of `a` and `a²`, as they do to within
/// rounding however ill conditioned they are. faer does not report an iteration that has given up.
fn has_traces<D: Double>(a: MatRef<'_, D>, values: &[Complex64]) -> bool {
    let (mut first, mut second, mut squares) = (Complex64::ZERO, Complex64::ZERO, 0.0);
    for (i, value) in values.iter().enumerate() {
        first += value - a[(i, i)].cast::<Complex64>();
        second += value * value - dot(a.row(i).transpose(), a.col(i), false).cast::<Complex64>();
        squares += nrm2(a.col(i)).powi(2);
    }
    let slack = (1000 + 30 * values.len()) as f64 * f64::EPSILON;
    first.norm() <= slack * squares.sqrt() && second.norm() <= slack * squares
}

fn diagonal<T>(values: &mut [T]) -> DiagMut<'_, T> {
    faer::ColMut::from_slice_mut(values).as_diagonal_mut()
}

fn wanted(vectors: bool) -> ComputeEigenvectors {
    if vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

/// Lends `body` what faer's general eigensolver needs.
fn with_eig_resources<D: Double>(
    n: usize,
    vectors: bool,
    body: impl FnOnce(Par, &mut MemStack) -> Result<(), EvdError> + Send,
) -> Outcome {
    let need =
        |par| evd::evd_scratch::<D>(n, wanted(false), wanted(vectors), par, Default::default());
    // Its sweeps are short, and at order 256 threads still slow them down.
    with_resources(&[n, n, n / 32], need, |par, stack| {
        body(par, stack).map_err(|_| NoConvergence.into())
    })
}

impl Double for Complex64 {
    fn eig(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
    ) -> Outcome {
        with_eig_resources::<Self>(a.nrows(), vectors.is_some(), |par, stack| {
            evd::evd_cplx(a, diagonal(values), None, vectors, par, stack, Default::default())
        })
    }
}

impl Double for f64 {
    fn eig(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
    ) -> Outcome {
        let n = a.nrows();
        let mut parts = Scratch::zeros(n, 2)?;
        let (re, im) = parts.elements().split_at_mut(n);
        let mut packed = vectors.as_ref().map(|_| Scratch::zeros(n, n)).transpose()?;
        with_eig_resources::<Self>(n, packed.is_some(), |par, stack| {
            let right = packed.as_mut().map(Scratch::as_mut);
            evd::evd_real(
                a,
                diagonal(re),
                diagonal(im),
                None,
                right,
                par,
                stack,
                Default::default(),
            )
        })?;
        (0..n).for_each(|i| values[i] = Complex64::new(re[i], im[i]));

        // A conjugate pair shares two columns: the real and imaginary parts of its first vector.
        let Some((mut vectors, packed)) = vectors.zip(packed) else { return Ok(()) };
        let (packed, mut col) = (packed.as_ref(), 0);
        while col < n {
            let is_pair = im[col] != 0.0;
            for row in 0..n {
                vectors[(row, col)] = packed[(row, col)].into();
                if is_pair {
                    vectors[(row, col)].im = packed[(row, col + 1)];
                    vectors[(row, col + 1)] = vectors[(row, col)].conj();
                }
            }
            col += 1 + usize::from(is_pair);
        }
        Ok(())
    }
}
