//! Singular values and eigenvalues. faer finds them, in double precision, from a copy that is scaled
//! so that no square overflows.

use faer::diag::DiagMut;
use faer::dyn_stack::MemStack;
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef, Par};
use nd4j_buffer::{Complex64, Element};

use super::product::multiply;
use super::resources::{threads, with_stack};
use super::{Native, defective, qr};
use crate::LinalgErrorKind::NoConvergence;
use crate::copy::{copy, map_into};
use crate::element::{abs1, conj, power_of_two, real_part, scale, unscale};
use crate::error::Outcome;
use crate::matrix::{Scratch, update, writable};
use crate::provider::SingularVectors;

/// `f64` and `Complex64`.
pub(super) trait Double: Native {
    /// Finds the eigenvalues of `a`, and its right eigenvectors.
    fn eig(
        a: MatRef<'_, Self>,
        values: &mut [Complex64],
        vectors: Option<MatMut<'_, Complex64>>,
    ) -> Outcome;
}

/// A copy whose largest element is near 1, and the power of two that it was divided by.
fn normalised<T: Native>(
    a: MatRef<'_, T>,
    keep: impl Fn(T::Double, usize, usize) -> T::Double,
) -> Outcome<(Scratch<T::Double>, f64)> {
    let mut work = Scratch::map(a, Element::cast)?;
    update(work.as_mut(), keep);
    let unit = normalise(work.elements());
    Ok((work, unit))
}

fn normalise<D: Double>(elements: &mut [D]) -> f64 {
    let largest = elements.iter().map(|&x| abs1(x)).fold(0.0, f64::max);
    let unit = power_of_two(largest.min(f64::MAX));
    elements.iter_mut().for_each(|x| *x = unscale(*x, unit));
    unit
}

fn diagonal<T>(values: &mut [T]) -> DiagMut<'_, T> {
    faer::ColMut::from_slice_mut(values).as_diagonal_mut()
}

fn store_real<D: Double>(values: &mut [f64], found: &[D], unit: f64) {
    values.iter_mut().zip(found).for_each(|(value, found)| *value = found.cast::<f64>() * unit);
}

fn wanted(vectors: bool) -> ComputeEigenvectors {
    if vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

pub(super) fn svd<T: Native>(
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<SingularVectors<'_, T>>,
) -> Outcome {
    let (work, unit) = normalised(a, |x, _, _| x)?;
    let mut found = Scratch::zeros(values.len(), 1)?;
    if let Some((u, vh)) = vectors {
        let mut left = Scratch::zeros(u.nrows(), u.ncols())?;
        let mut right = Scratch::zeros(vh.nrows(), vh.ncols())?;
        tall_svd(work.as_ref(), found.elements(), Some((left.as_mut(), right.as_mut())))?;
        map_into(u, left.as_ref(), Element::cast);
        map_into(vh, right.as_ref().transpose(), |x| conj(x).cast());
    } else {
        tall_svd(work.as_ref(), found.elements(), None)?;
    }
    store_real(values, found.elements(), unit);
    Ok(())
}

/// Finds `u` and `v`. A matrix so tall that faer would begin with its own [`qr`] gets ours instead.
fn tall_svd<D: Double>(
    a: MatRef<'_, D>,
    values: &mut [D],
    vectors: Option<(MatMut<'_, D>, MatMut<'_, D>)>,
) -> Outcome {
    let (m, n) = a.shape();
    if 2 * m <= 3 * n {
        let par = threads(&[m, n, n / 8]);
        let mode = if vectors.is_some() { ComputeSvdVectors::Full } else { ComputeSvdVectors::No };
        let (u, v) = vectors.unzip();
        return with_stack(
            svd::svd_scratch::<D>(m, n, mode, mode, par, Default::default()),
            |stack| {
                svd::svd(a, diagonal(values), u, v, par, stack, Default::default())
                    .map_err(|_| NoConvergence.into())
            },
        );
    }
    let mut r = Scratch::zeros(n, n)?;
    let Some((mut u, v)) = vectors else {
        qr::factor(a, Scratch::zeros(m, 0)?.as_mut(), r.as_mut())?;
        return tall_svd(r.as_ref(), values, None);
    };
    let (mut inner, mut product) = (Scratch::zeros(n, n)?, Scratch::zeros(m, n)?);
    qr::factor(a, u.rb_mut(), r.as_mut())?;
    tall_svd(r.as_ref(), values, Some((inner.as_mut(), v)))?;
    let thin = u.subcols_mut(0, n);
    multiply(D::ONE, thin.rb(), inner.as_ref(), D::ZERO, product.as_mut());
    copy(thin, product.as_ref());
    Ok(())
}

pub(super) fn eigh<T: Native>(
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<MatMut<'_, T>>,
) -> Outcome {
    let n = a.nrows();
    let (work, unit) = normalised(a, |x, row, col| match row.cmp(&col) {
        std::cmp::Ordering::Less => Element::ZERO,
        std::cmp::Ordering::Equal => real_part(x),
        std::cmp::Ordering::Greater => x,
    })?;
    let mut found = Scratch::<T::Double>::zeros(n, 1)?;
    let mut basis = vectors.as_ref().map(|_| Scratch::zeros(n, n)).transpose()?;
    hermitian_eig(work.as_ref(), found.elements(), basis.as_mut().map(Scratch::as_mut))?;
    store_real(values, found.elements(), unit);
    if let Some((vectors, basis)) = vectors.zip(basis) {
        map_into(vectors, basis.as_ref(), Element::cast);
    }
    Ok(())
}

fn hermitian_eig<D: Double>(
    a: MatRef<'_, D>,
    values: &mut [D],
    vectors: Option<MatMut<'_, D>>,
) -> Outcome {
    let n = a.nrows();
    let par = threads(&[n, n, n / 8]);
    let need =
        evd::self_adjoint_evd_scratch::<D>(n, wanted(vectors.is_some()), par, Default::default());
    with_stack(need, |stack| {
        evd::self_adjoint_evd(a, diagonal(values), vectors, par, stack, Default::default())
            .map_err(|_| NoConvergence.into())
    })
}

pub(super) fn eig<T: Native>(
    a: MatRef<'_, T>,
    values: &mut [Complex64],
    mut vectors: Option<MatMut<'_, Complex64>>,
) -> Outcome {
    let mut work = Scratch::<T::Double>::map(a, Element::cast)?;
    let mut scales = nd4j_buffer::Buffer::full(a.nrows(), 1.0)?;
    balance(work.as_mut(), writable(&mut scales));
    let unit = normalise(work.elements());
    Double::eig(work.as_ref(), values, vectors.as_mut().map(ReborrowMut::rb_mut))?;

    if let Some(mut vectors) = vectors {
        defective::mend(work.as_ref(), values, vectors.rb_mut())?;
        update(vectors, |x, row, _| x * scales[row]);
    }
    values.iter_mut().for_each(|value| *value *= unit);
    Ok(())
}

/// Replaces `a` by `D⁻¹ a D`, for the diagonal `D` of powers of two that evens out each row and its
/// column. The eigenvalues stay, and small ones are no longer lost beside large elements.
fn balance<D: Double>(mut a: MatMut<'_, D>, scales: &mut [f64]) {
    /// Keeps the scales and their ratios finite, and so bounds the passes.
    const LIMIT: f64 = 1e140;
    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for (i, total) in scales.iter_mut().enumerate() {
            let column = super::vector::nrm2(a.rb().col(i));
            let row = super::vector::nrm2(a.rb().row(i).transpose());
            let factor = power_of_two(row.sqrt() / column.sqrt());
            let allowed = (1.0 / LIMIT..LIMIT).contains(&(*total * factor));
            if allowed && column * factor + row / factor < 0.95 * (column + row) {
                for j in (0..a.nrows()).filter(|&j| j != i) {
                    (a[(j, i)], a[(i, j)]) = (scale(a[(j, i)], factor), unscale(a[(i, j)], factor));
                }
                (*total, settled) = (*total * factor, false);
            }
        }
    }
}

/// Lends `body` what faer's general eigensolver needs.
fn with_eig_resources<D: Double>(
    n: usize,
    vectors: bool,
    body: impl FnOnce(Par, &mut MemStack) -> Result<(), EvdError>,
) -> Outcome {
    let par = threads(&[n, n, n / 8]);
    let need = evd::evd_scratch::<D>(n, wanted(false), wanted(vectors), par, Default::default());
    with_stack(need, |stack| body(par, stack).map_err(|_| NoConvergence.into()))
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
