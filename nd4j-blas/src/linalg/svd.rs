//! The singular value decomposition, and what follows from it.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_api::{Error, Result};
use nd4j_buffer::Element;
use nd4j_cpu::{Array, CpuArray};

use super::{Extent, Using};
use crate::BlasElement;
use crate::batch::{Batch, Maps, run_of};
use crate::element::{epsilon, unscale};
use crate::error::Outcome;
use crate::matrix::{Input, Scratch, adjoint, set_diagonal, update};
use crate::provider::{Routines, SingularVectors};
use crate::strided::{Stack, Strided};

/// `A = U S Vᴴ`, for one `m` × `n` matrix or a batch. [`Linalg::svd`](crate::Linalg::svd) makes it.
///
/// [`solve`](Self::solve), [`pinv`](Self::pinv) and [`rank`](Self::rank) count a singular value as
/// zero if it is at most `rtol` times the largest. `rtol` starts as `max(m, n) ε`.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let svd = array![[0.0, 2.0], [0.25, 0.0], [0.0, 0.0]].svd()?;
/// assert_eq!(svd.s(), &array![2.0, 0.25]);
/// assert_eq!(svd.rank()?.item()?, 2);
/// assert_eq!(svd.with_rtol(0.2)?.rank()?.item()?, 1);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Svd<T: BlasElement> {
    u: Array<T>,
    s: Array<T::Real>,
    vh: Array<T>,
    rtol: f64,
    routines: Routines<T>,
}

fn default_rtol<T: BlasElement>([m, n]: [usize; 2]) -> f64 {
    m.max(n) as f64 * epsilon::<T>()
}

/// How many of the descending `values` exceed `rtol` times the first.
fn count_above<R: Element>(values: &[R], rtol: f64) -> usize {
    values.iter().take_while(|value| value.cast::<f64>() > rtol * values[0].cast::<f64>()).count()
}

/// Has `find` fill as many `f64` as there are `values`, and rounds them into those.
pub(super) fn find_real<R: Element>(
    values: &mut [R],
    find: impl FnOnce(&mut [f64]) -> Outcome,
) -> Outcome {
    let mut found = Scratch::zeros(values.len(), 1)?;
    find(found.elements())?;
    values.iter_mut().zip(found.elements()).for_each(|(value, found)| *value = found.cast());
    Ok(())
}

/// Decomposes one matrix that is not empty. A wide one is done as its transpose.
fn decompose<T: BlasElement>(
    routines: Routines<T>,
    a: MatRef<'_, T>,
    values: &mut [T::Real],
    vectors: Option<SingularVectors<'_, T>>,
) -> Outcome {
    let a = Scratch::finite(a, None)?;
    let a = a.as_ref();
    let (a, vectors) = match a.nrows() < a.ncols() {
        true => (a.transpose(), vectors.map(|(u, vh)| (vh.transpose_mut(), u.transpose_mut()))),
        false => (a, vectors),
    };
    find_real(values, |found| routines.0.svd(a, found, vectors))
}

pub(super) fn values<T: BlasElement>(op: &'static str, a: Using<'_, T>) -> Result<Array<T::Real>> {
    let stack = a.array.stack(op)?;
    let count = stack.rows().min(stack.cols());
    a.batch(op, &stack).vectors(count, |i, s| decompose(a.routines(&stack), stack.get(i), s, None))
}

pub(super) fn rank<T: BlasElement>(a: Using<'_, T>) -> Result<Array<i64>> {
    const OP: &str = "matrix_rank";
    let (stack, s) = (a.array.stack(OP)?, values(OP, a)?);
    stack.batch(OP).map(|i| Ok(count_above(run_of(&s, i), default_rtol::<T>(stack.sides())) as i64))
}

/// `x = right · diag(values)⁻¹ · weights`
pub(super) fn combine<T: BlasElement>(
    routines: Routines<T>,
    right: Input<'_, T>,
    values: &[T::Real],
    mut weights: MatMut<'_, T>,
    x: MatMut<'_, T>,
) -> Outcome {
    update(weights.rb_mut(), |weight, row, _| unscale(weight, values[row].cast()));
    routines.multiply(right, weights.rb(), x)
}

impl<T: BlasElement> Svd<T> {
    pub(super) fn new(op: &'static str, a: Using<'_, T>, extent: Extent) -> Result<Self> {
        let stack = a.array.stack(op)?;
        let (batch, [m, n], routines) = (a.batch(op, &stack), stack.sides(), a.routines(&stack));
        let [left, right] = if extent == Extent::Full { [m, n] } else { [m.min(n); 2] };
        let (mut u, mut vh) = (batch.results(&[m, left])?, batch.results(&[right, n])?);
        let mut s = batch.results(&[m.min(n)])?;
        let results = s.runs().zip(u.matrices().zip(vh.matrices()));
        batch.fill(left.max(right), results, |i, (s, (u, vh))| {
            if m.min(n) == 0 {
                set_diagonal(if n == 0 { u } else { vh }, T::ONE);
                return Ok(());
            }
            decompose(routines, stack.get(i), s, Some((u, vh)))
        })?;
        Ok(Self {
            u: u.finish(),
            s: s.finish(),
            vh: vh.finish(),
            rtol: default_rtol::<T>([m, n]),
            routines,
        })
    }

    /// Sets the fraction of the largest singular value at or below which one counts as zero.
    ///
    /// # Errors
    /// `rtol` is negative or NaN.
    #[doc(alias = "rcond")]
    pub fn with_rtol(self, rtol: f64) -> Result<Self> {
        match rtol >= 0.0 {
            true => Ok(Self { rtol, ..self }),
            false => {
                Err(Error::argument("with_rtol", format!("the tolerance {rtol} is not 0 or more")))
            }
        }
    }

    /// `U`, whose columns are the left singular vectors.
    pub fn u(&self) -> &Array<T> {
        &self.u
    }

    /// The `min(m, n)` singular values, largest first.
    pub fn s(&self) -> &Array<T::Real> {
        &self.s
    }

    /// `Vᴴ`, whose rows are the conjugates of the right singular vectors.
    #[doc(alias = "vt")]
    pub fn vh(&self) -> &Array<T> {
        &self.vh
    }

    /// `(U, S, Vᴴ)`
    pub fn into_parts(self) -> (Array<T>, Array<T::Real>, Array<T>) {
        (self.u, self.s, self.vh)
    }

    /// How many singular values are not counted as zero.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn rank(&self) -> Result<Array<i64>> {
        Stack::of(&self.u)
            .batch("rank")
            .map(|i| Ok(count_above(run_of(&self.s, i), self.rtol) as i64))
    }

    /// The shortest `x` that minimises `‖A x - b‖`, with `b` as [`Linalg`](crate::Linalg) describes it.
    ///
    /// # Errors
    /// `b` does not fit.
    pub fn solve(&self, b: &impl CpuArray<T>) -> Result<Array<T>> {
        Maps::solving(self.batch("solve"), &self.sides()).apply(Strided::of(b), |i, b, x| {
            let (uh, s, v) = self.inverse_factors(i);
            let mut weights = Scratch::zeros(s.len(), b.ncols())?;
            self.routines.multiply(uh, b, weights.as_mut())?;
            combine(self.routines, v, s, weights.as_mut(), x)
        })
    }

    /// The Moore-Penrose pseudo-inverse, which is `n` × `m`.
    ///
    /// # Errors
    /// There is not the memory.
    pub fn pinv(&self) -> Result<Array<T>> {
        let [m, n] = self.sides();
        self.batch("pinv").matrices([n, m], |i, inverse| {
            let (uh, s, v) = self.inverse_factors(i);
            combine(self.routines, v, s, Scratch::copy_of(uh)?.as_mut(), inverse)
        })
    }

    fn batch(&self, op: &'static str) -> Batch<'_> {
        Stack::of(&self.u).batch(op).shared(self.routines, self.sides())
    }

    fn sides(&self) -> [usize; 2] {
        [Stack::of(&self.u).rows(), Stack::of(&self.vh).cols()]
    }

    /// `Uᴴ`, `S` and `V`, without the values that count as zero.
    fn inverse_factors(&self, i: usize) -> (Input<'_, T>, &[T::Real], Input<'_, T>) {
        let s = run_of(&self.s, i);
        let rank = count_above(s, self.rtol);
        let (u, vh) = (Stack::of(&self.u).get(i), Stack::of(&self.vh).get(i));
        (adjoint(u.subcols(0, rank)), &s[..rank], adjoint(vh.subrows(0, rank)))
    }
}
