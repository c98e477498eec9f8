//! Solvers and decompositions, on the host.

use nd4j_blas::prelude::*;

use super::reductions::products_of_others;
use crate::{Var, VarOperand};

/// Solutions of `A x = b` with `b` a vector, as columns.
fn as_columns<T: Float>(array: Array<T>, is_vector: bool) -> Result<Array<T>> {
    if is_vector { array.into_expanded_dims(-1) } else { Ok(array) }
}

/// One number for each matrix, under axes that broadcast it over that.
fn per_matrix<T: Float>(numbers: Array<T>) -> Result<Array<T>> {
    numbers.into_expanded_dims(-1)?.into_expanded_dims(-1)
}

impl<T: Float + BlasElement> Var<T> {
    /// As the array's [`solve`](Linalg::solve).
    ///
    /// # Errors
    /// As for that.
    pub fn solve(&self, b: impl VarOperand<T, Cpu>) -> Result<Self> {
        let (a, b) = (self.value.clone(), &*b.into_var(&Cpu));
        // The transpose's condition may be estimated a little differently.
        Ok(self.solved(
            b,
            a.solve(&b.value)?,
            move |g| a.mt()?.lu()?.allow_ill_conditioned().solve(g),
            Ok,
        ))
    }

    /// As the array's [`solve_triangular`](Linalg::solve_triangular).
    ///
    /// # Errors
    /// As for that.
    pub fn solve_triangular(
        &self,
        b: impl VarOperand<T, Cpu>,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Result<Self> {
        let (a, b) = (self.value.clone(), &*b.into_var(&Cpu));
        let (is_lower, gap) =
            (triangle == Triangle::Lower, isize::from(diagonal == Diagonal::Unit));
        let other = if is_lower { Triangle::Upper } else { Triangle::Lower };
        Ok(self.solved(
            b,
            a.solve_triangular(&b.value, triangle, diagonal)?,
            move |g| a.mt()?.solve_triangular(g, other, diagonal),
            move |all| if is_lower { all.tril(-gap) } else { all.triu(gap) },
        ))
    }

    /// The solution `x` for `b`, given how to solve with the transpose, and which of the matrix was `read`.
    fn solved(
        &self,
        b: &Self,
        x: Array<T>,
        transposed: impl FnOnce(&Array<T>) -> Result<Array<T>> + Send + 'static,
        read: impl FnOnce(Array<T>) -> Result<Array<T>> + Send + 'static,
    ) -> Self {
        let is_vector = b.rank() == 1;
        Self::computed(x.clone(), [self, b], move |g, sink| {
            let of_b = transposed(&as_columns(g, is_vector)?)?;
            sink.give(0, || read(-of_b.matmul(&as_columns(x, is_vector)?.mt()?)?))?;
            sink.give(1, || if is_vector { of_b.into_squeezed(-1) } else { Ok(of_b) })
        })
    }

    /// As the array's [`inv`](Linalg::inv).
    ///
    /// # Errors
    /// As for that.
    pub fn inv(&self) -> Result<Self> {
        let y = self.value.inv()?;
        Ok(self.then(y.clone(), move |g| Ok(-y.mt()?.matmul(&g)?.matmul(&y.mt()?)?)))
    }

    /// As the array's [`det`](Linalg::det). A singular matrix has a gradient too; one that is not finite has none.
    ///
    /// # Errors
    /// As for that.
    pub fn det(&self) -> Result<Self> {
        let (a, y) = (self.value.clone(), self.value.det()?);
        Ok(self.then(y.clone(), move |g| cofactors(&a, y)?.try_mul(per_matrix(g)?)))
    }

    /// As the array's [`slogdet`](Linalg::slogdet). The signs are constants. A singular matrix has no gradient.
    ///
    /// # Errors
    /// As for that.
    pub fn slogdet(&self) -> Result<(Array<T>, Self)> {
        let (a, (signs, logarithms)) = (self.value.clone(), self.value.slogdet()?);
        let rule =
            move |g| a.lu()?.allow_ill_conditioned().inv()?.into_mt()?.try_mul(per_matrix(g)?);
        Ok((signs, self.then(logarithms, rule)))
    }

    /// As the array's [`cholesky`](Linalg::cholesky). The matrix is taken to be symmetric, and so is its gradient.
    ///
    /// # Errors
    /// As for that.
    pub fn cholesky(&self) -> Result<VarCholesky<T>> {
        let lower = self.value.cholesky()?.into_lower();
        Ok(VarCholesky(self.then(lower.clone(), move |g| {
            let mut inner = lower.mt()?.matmul(&g.tril(0)?)?.tril(0)?;
            inner.diagonal_mut(0)?.mul_in_place(T::of(0.5))?;
            let solve = |b: ArrayView<'_, T>| {
                lower.mt()?.solve_triangular(&b, Triangle::Upper, Diagonal::Stored)
            };
            let half = solve(solve(inner.view())?.mt()?)?;
            ((half.expr() + half.mt()?) * T::of(0.5)).eval()
        })))
    }
}

/// The gradient of each determinant `y`.
fn cofactors<T: Float + BlasElement>(a: &Array<T>, y: Array<T>) -> Result<Array<T>> {
    let are_normal =
        (y.expr().abs().greater_equal(T::MIN_POSITIVE) & y.expr().is_finite()).all()?;
    if are_normal && let Ok(inverse) = a.inv() {
        return inverse.into_mt()?.try_mul(per_matrix(y)?);
    }
    let (u, values, vt) = a.svd()?.into_parts();
    let others = products_of_others(&values, &[values.rank() - 1])?.into_expanded_dims(-2)?;
    let signs = per_matrix(u.det()?.try_mul(vt.det()?)?.sign())?;
    (u.expr() * others * signs).eval()?.matmul(&vt)
}

/// The factor `L` of a [`Var`] that is `L Lᵀ`, with the methods of a [`Cholesky`].
#[derive(Clone)]
pub struct VarCholesky<T>(Var<T>);

impl<T: Float + BlasElement> VarCholesky<T> {
    /// `L`, with zeros above the diagonal.
    pub fn lower(&self) -> &Var<T> {
        &self.0
    }

    /// `L`, by value.
    pub fn into_lower(self) -> Var<T> {
        self.0
    }

    /// The `x` for which `L Lᵀ x = b`.
    ///
    /// # Errors
    /// `b` does not fit the matrix.
    pub fn solve(&self, b: impl VarOperand<T, Cpu>) -> Result<Var<T>> {
        let b = &*b.into_var(&Cpu);
        if b.rank() == 1 {
            return self.solve_matrices(&b.expand_dims(-1)?)?.squeeze(-1);
        }
        self.solve_matrices(b)
    }

    fn solve_matrices(&self, b: &Var<T>) -> Result<Var<T>> {
        let half = self.0.solve_triangular(b, Triangle::Lower, Diagonal::Stored)?;
        self.0.mt()?.solve_triangular(half, Triangle::Upper, Diagonal::Stored)
    }

    /// The logarithm of the determinant of `L Lᵀ`.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn ln_det(&self) -> Result<Var<T>> {
        self.0.diagonal(0)?.log().sum_axis(-1)?.try_mul(T::of(2.0))
    }
}

impl<T: Float> std::fmt::Debug for VarCholesky<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("VarCholesky").field(&self.0).finish()
    }
}
