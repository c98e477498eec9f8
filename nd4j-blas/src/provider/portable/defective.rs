//! Eigenvectors of repeated eigenvalues.
//!
//! faer's back substitution grows by up to `1/ε` for each repeat and never rescales, and for a real
//! matrix it loses digits on a cluster. So each vector is checked, and one that fails is found again
//! by a step of inverse iteration.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_buffer::{Buffer, Complex64, Element};

use super::product::multiply;
use super::vector::{apply, combine, nrm2};
use super::{Native, lu};
use crate::error::Outcome;
use crate::matrix::{Scratch, writable};

/// The greatest residual that is accepted, relative to the matrix's Frobenius norm.
const TOLERANCE: f64 = 64.0 * f64::EPSILON;

/// Checks and mends `vectors`, for an `a` whose largest element is near 1.
pub(super) fn mend<D: Native>(
    a: MatRef<'_, D>,
    values: &[Complex64],
    mut vectors: MatMut<'_, Complex64>,
) -> Outcome {
    let n = a.nrows();
    let (mut a, mut images) = (Scratch::<Complex64>::map(a, Element::cast)?, Scratch::zeros(n, n)?);
    let limit = TOLERANCE * nrm2(ColRef::from_slice(a.elements()));
    for vector in vectors.rb_mut().col_iter_mut() {
        let length = nrm2(vector.rb());
        apply(vector, |x| x / length);
    }
    multiply(Complex64::ONE, a.as_ref(), vectors.rb(), Complex64::ZERO, images.as_mut());

    let mut latest = None;
    for (col, (&value, mut residual)) in
        values.iter().zip(images.as_mut().col_iter_mut()).enumerate()
    {
        let (done, rest) = vectors.rb_mut().split_at_col_mut(col);
        let vector = rest.col_mut(0);
        combine(vector.rb(), residual.rb_mut(), |x, image| image - value * x);
        let (error, length) = (nrm2(residual.rb()), nrm2(vector.rb()));
        let overflowed = !length.is_normal();
        match latest {
            _ if error <= limit && !overflowed => {}
            // A Jordan block has only the one vector.
            Some(same) if overflowed && values[same] == value => {
                combine(done.rb().col(same), vector, |x, _| x);
            }
            _ => {
                // The two of a conjugate pair start alike, and so end as conjugates.
                null_vector(a.as_ref(), value, col + usize::from(value.im > 0.0), vector)?;
                latest = Some(col);
            }
        }
    }
    Ok(())
}

/// Solves `U x = b` up to scale, for the upper factor of `a - value I`. Each `seed` has its own `b`,
/// so that the vectors of a cluster are independent.
fn null_vector(
    a: MatRef<'_, Complex64>,
    value: Complex64,
    seed: usize,
    mut x: ColMut<'_, Complex64>,
) -> Outcome {
    let n = a.nrows();
    let mut shifted = Scratch::copy_of(a.into())?;
    let mut u = shifted.as_mut();
    (0..n).for_each(|i| u[(i, i)] -= value);
    lu::factor(u.rb_mut(), writable(&mut Buffer::zeros(n)?))?;

    (0..n).for_each(|i| x[i] = (((i + 1) * (seed + 1)) as f64).sin().into());
    for i in (0..n).rev() {
        x[i] /= if u[(i, i)].norm() < f64::EPSILON { f64::EPSILON.into() } else { u[(i, i)] };
        let size = x[i].norm();
        if size > 1.0 {
            apply(x.rb_mut(), |x| x / size);
        }
        let solved = x[i];
        combine(u.rb().get(..i, i), x.rb_mut().get_mut(..i), |u, x| x - u * solved);
    }
    Ok(())
}
