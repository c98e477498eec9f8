//! Eigenvalues and eigenvectors.

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use nd4j_api::Result;
use nd4j_buffer::{Complex64, Element};
use nd4j_cpu::{Array, CpuArray};

use super::Using;
use super::condition::{reciprocal, require};
use super::svd::{combine, find_real};
use crate::batch::{Maps, Results, run_of};
use crate::copy::map_into;
use crate::element::{abs, epsilon, phase};
use crate::error::Outcome;
use crate::matrix::{Scratch, adjoint, column_mut};
use crate::provider::{Routines, iamax, portable};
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
    routines: Routines<T>,
}

/// The values at each position, with the vectors if those are wanted.
fn paired<'a, V: Element, T: Element>(
    values: &'a mut Results<V>,
    vectors: Option<&'a mut Results<T>>,
) -> impl ExactSizeIterator<Item = (&'a mut [V], Option<MatMut<'a, T>>)> + Send {
    let mut vectors = vectors.map(Results::matrices);
    values.runs().map(move |values| (values, vectors.as_mut().and_then(Iterator::next)))
}

pub(super) fn hermitian<T: BlasElement>(
    op: &'static str,
    a: Using<'_, T>,
    vectors: Option<&mut Results<T>>,
) -> Result<Array<T::Real>> {
    let stack = a.array.squares(op)?;
    let mut values = stack.batch(op).results(&[stack.rows()])?;
    a.batch(op, &stack).fill(
        stack.rows(),
        paired(&mut values, vectors),
        |i, (values, vectors)| {
            let copy = Scratch::finite(stack.get(i), Some(Triangle::Lower))?;
            find_real(values, |found| a.routines(&stack).0.eigh(copy.as_ref(), found, vectors))
        },
    )?;
    Ok(values.finish())
}

impl<T: BlasElement> Eigh<T> {
    pub(super) fn new(a: Using<'_, T>) -> Result<Self> {
        let stack = a.array.squares("eigh")?;
        let mut vectors = stack.batch("eigh").results(&stack.sides())?;
        let values = hermitian("eigh", a, Some(&mut vectors))?;
        Ok(Self { values, vectors: vectors.finish(), routines: a.routines(&stack) })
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
        Maps::solving(batch, &stack.sides()).apply(Strided::of(b), |i, b, x| {
            let (values, v) = (run_of(&self.values, i), stack.get(i));
            let sizes = || values.iter().map(|value| value.cast::<f64>().abs());
            let spread = sizes().fold(0.0, f64::max) / sizes().fold(f64::INFINITY, f64::min);
            require(reciprocal(1.0, spread), values.len() as f64 * epsilon::<T>())?;
            let mut weights = Scratch::zeros(b.nrows(), b.ncols())?;
            self.routines.multiply(adjoint(v), b, weights.as_mut())?;
            combine(self.routines, v.into(), values, weights.as_mut(), x)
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
    a.batch(op, &stack).fill(n, paired(&mut values, vectors), |i, (values, vectors)| {
        let copy = Scratch::finite(stack.get(i), None)?;
        let mut scratch = Scratch::zeros(n, if vectors.is_some() { n + 1 } else { 1 })?;
        let (found, mut basis) = scratch.as_mut().split_at_col_mut(1);
        let found = column_mut(found, 0);
        a.routines(&stack).0.eig(
            copy.as_ref(),
            found,
            vectors.is_some().then(|| basis.rb_mut()),
        )?;
        values.iter_mut().zip(found).for_each(|(value, found)| *value = found.cast());
        if let Some(vectors) = vectors {
            normalise(basis.rb_mut())?;
            map_into(vectors, basis.rb(), Element::cast);
        }
        Ok(())
    })?;
    Ok(values.finish())
}

/// Gives each column unit length, and makes its largest element real and positive.
fn normalise(mut vectors: MatMut<'_, Complex64>) -> Outcome {
    for mut vector in vectors.rb_mut().col_iter_mut() {
        let (length, largest) = (portable().0.nrm2(vector.rb()), iamax(vector.rb()));
        if !length.is_normal() {
            return Err(LinalgErrorKind::NoConvergence.into());
        }
        let (turn, size) = (phase(vector[largest]).conj(), abs(vector[largest]));
        vector.rb_mut().iter_mut().for_each(|x| *x = *x * turn / length);
        vector[largest] = (size / length).into();
    }
    Ok(())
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
