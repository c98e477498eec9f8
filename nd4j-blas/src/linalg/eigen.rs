//! Eigenvalues and eigenvectors.

use std::iter;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_api::Result;
use nd4j_buffer::{Complex64, Element};
use nd4j_cpu::{Array, CpuArray};

use super::condition::{reciprocal, require};
use super::spectrum::{Inverse, Spectra};
use super::{Using, blocks};
use crate::batch::{Maps, Results};
use crate::element::{abs, epsilon, phase, shift};
use crate::error::Outcome;
use crate::matrix::{Scratch, adjoint, column_mut, update};
use crate::provider::{Routines, iamax, mend_eigenvectors};
use crate::strided::{Stack, Strided};
use crate::{BlasElement, LinalgErrorKind, Triangle};

/// `A = V Λ Vᴴ`, for one Hermitian matrix or a batch. [`Linalg::eigh`](crate::Linalg::eigh) makes it.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let eigh = array![[5.0, 0.0], [0.0, -2.0]].eigh()?;
/// assert_eq!(eigh.values(), &array![-2.0, 5.0]);
/// assert_eq!(eigh.vectors().abs(), array![[0.0, 1.0], [1.0, 0.0]]);
/// assert_eq!(eigh.solve(&array![10.0, 6.0])?, array![2.0, -3.0]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Eigh<T: BlasElement> {
    values: Array<T::Real>,
    vectors: Array<T>,
    spectra: Spectra,
    routines: Routines<T>,
}

fn hermitian<'a, T: BlasElement>(
    op: &'static str,
    a: Using<'_, T>,
    vectors: impl Iterator<Item = MatMut<'a, T>> + Send,
) -> Result<(Array<T::Real>, Spectra)> {
    let stack = a.array.squares(op)?;
    let batch = a.batch(op, &stack);
    let spectra = Spectra::find(batch, stack.sides(), vectors, |i, values, vectors| {
        let (copy, excess) = Scratch::tamed(stack.get(i), Some(Triangle::Lower))?;
        a.routines(&stack).0.eigh(copy.as_ref(), values, vectors).map(|()| excess)
    })?;
    Ok((spectra.values(batch)?, spectra))
}

pub(super) fn hermitian_values<T: BlasElement>(a: Using<'_, T>) -> Result<Array<T::Real>> {
    Ok(hermitian("eigvalsh", a, iter::empty())?.0)
}

impl<T: BlasElement> Eigh<T> {
    pub(super) fn new(a: Using<'_, T>) -> Result<Self> {
        let stack = a.array.squares("eigh")?;
        let mut vectors = stack.batch("eigh").results(&stack.sides())?;
        let (values, spectra) = hermitian("eigh", a, vectors.matrices())?;
        Ok(Self { values, vectors: vectors.finish(), spectra, routines: a.routines(&stack) })
    }

    /// The eigenvalues, least first.
    pub fn values(&self) -> &Array<T::Real> {
        &self.values
    }

    /// `V`, whose orthonormal columns are the eigenvectors, in the order of the values.
    pub fn vectors(&self) -> &Array<T> {
        &self.vectors
    }

    /// `(values, vectors)`
    pub fn into_parts(self) -> (Array<T::Real>, Array<T>) {
        (self.values, self.vectors)
    }

    /// The `x` for which `A x = b`, with `b` as [`Linalg`](crate::Linalg) describes it.
    ///
    /// # Errors
    /// `b` does not fit, or an eigenvalue's magnitude is below `n ε` times the greatest.
    pub fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        let stack = Stack::of(&self.vectors);
        let batch = stack.batch("solve").shared(self.routines, stack.sides());
        Maps::solving(batch, &stack.sides()).solve(Strided::of(b), |i, b, x| {
            let (divisors, v) = (self.spectra.get(i), stack.get(i));
            let sizes = || divisors.values.iter().map(|value| value.abs());
            let spread = sizes().fold(0.0, f64::max) / sizes().fold(f64::INFINITY, f64::min);
            require(reciprocal(1.0, spread), v.nrows() as f64 * epsilon::<T>())?;
            Inverse { routines: self.routines, left: adjoint(v), divisors, right: v.into() }
                .solve(b, x)
        })
    }
}

/// `A V = V Λ`, for one square matrix or a batch. [`Linalg::eig`](crate::Linalg::eig) makes it.
///
/// It has no `solve`, because `V` may be singular when `A` is not.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let quarter_turn = array![[0.0_f64, -1.0], [1.0, 0.0]].eig()?;
/// assert_eq!(quarter_turn.values(), &array![Complex::I, -Complex::I]);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Eig<T: BlasElement> {
    values: Array<T::Complex>,
    vectors: Array<T::Complex>,
}

pub(super) fn general<T: BlasElement>(
    op: &'static str,
    a: Using<'_, T>,
    vectors: Option<&mut Results<T::Complex>>,
) -> Result<Array<T::Complex>> {
    let stack = a.array.squares(op)?;
    let n = stack.rows();
    let mut values = stack.batch(op).results(&[n])?;
    let mut vectors = vectors.map(Results::matrices);
    let results = values.runs().map(move |run| (run, vectors.as_mut().and_then(Iterator::next)));
    a.batch(op, &stack).fill(n, results, |i, (values, vectors)| {
        let (copy, excess) = Scratch::tamed(stack.get(i), None)?;
        let (copy, order) = (copy.as_ref(), blocks::order(copy.as_ref()));
        let mut ordered = Scratch::zeros(n, n)?;
        update(ordered.as_mut(), |_, row, col| copy[(order[row], order[col])]);

        let mut scratch = Scratch::zeros(n, if vectors.is_some() { n + 1 } else { 1 })?;
        let (found, mut basis) = scratch.as_mut().split_at_col_mut(1);
        let (found, wanted) = (column_mut(found, 0), vectors.is_some().then(|| basis.rb_mut()));
        checked(a.routines(&stack), ordered.as_ref(), found, wanted)?;
        if let Some(mut vectors) = vectors {
            turn(basis.rb_mut());
            for (&row, from) in order.iter().zip(basis.rb().row_iter()) {
                let to = vectors.rb_mut().row_mut(row).iter_mut();
                to.zip(from.iter()).for_each(|(to, from)| *to = from.cast());
            }
        }
        values
            .iter_mut()
            .zip(found)
            .for_each(|(value, found)| *value = shift(*found, excess).cast());
        Ok(())
    })?;
    Ok(values.finish())
}

/// Finds the eigenvalues, and unit vectors whose residuals are small.
///
/// Balancing saves the digits of small eigenvalues, but now and then it loses more than it saves.
fn checked<T: BlasElement>(
    routines: Routines<T>,
    a: MatRef<'_, T>,
    values: &mut [Complex64],
    vectors: Option<MatMut<'_, Complex64>>,
) -> Outcome {
    let Some(mut vectors) = vectors else { return routines.0.eig(a, values, None, true) };
    let order = a.nrows() as f64;
    for (balanced, slack) in [(true, 32.0 + order), (false, 30.0 * (32.0 + order))] {
        routines.0.eig(a, values, Some(vectors.rb_mut()), balanced)?;
        let wide = Scratch::map(a, Element::cast)?;
        if mend_eigenvectors(wide, values, vectors.rb_mut(), epsilon::<T>(), slack)? {
            return Ok(());
        }
    }
    Err(LinalgErrorKind::NoConvergence.into())
}

/// Makes the largest element of each column real and positive.
fn turn(vectors: MatMut<'_, Complex64>) {
    for mut vector in vectors.col_iter_mut() {
        let largest = iamax(vector.rb());
        let (turn, size) = (phase(vector[largest]).conj(), abs(vector[largest]));
        vector.rb_mut().iter_mut().for_each(|x| *x *= turn);
        vector[largest] = size.into();
    }
}

impl<T: BlasElement> Eig<T> {
    pub(super) fn new(a: Using<'_, T>) -> Result<Self> {
        let stack = a.array.squares("eig")?;
        let mut vectors = stack.batch("eig").results(&stack.sides())?;
        let values = general("eig", a, Some(&mut vectors))?;
        Ok(Self { values, vectors: vectors.finish() })
    }

    /// The eigenvalues, in no set order. A real matrix's complex ones are in adjacent conjugate pairs.
    pub fn values(&self) -> &Array<T::Complex> {
        &self.values
    }

    /// `V`, whose columns are the eigenvectors, in the order of the values. Each has unit length, and
    /// its largest element is real and positive.
    pub fn vectors(&self) -> &Array<T::Complex> {
        &self.vectors
    }

    /// `(values, vectors)`
    pub fn into_parts(self) -> (Array<T::Complex>, Array<T::Complex>) {
        (self.values, self.vectors)
    }
}
