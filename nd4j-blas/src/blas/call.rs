//! One call of a routine: its checks, and the cases that never reach a provider.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_api::{Error, Result};
use nd4j_cpu::{CpuArray, CpuArrayMut};

use crate::error::Outcome;
use crate::matrix::{Action, Input, Mirror, Triangular, rescale};
use crate::provider::{Routines, Table};
use crate::strided::{Strided, StridedMut};
use crate::{BlasElement, Provider, Side};

#[derive(Clone, Copy)]
pub(super) struct Call {
    op: &'static str,
    table: &'static Table,
}

impl Call {
    pub(super) fn new(op: &'static str, provider: &(impl Provider + ?Sized)) -> Self {
        Self { op, table: provider.table() }
    }

    pub(super) fn vector<T: BlasElement>(self, x: &impl CpuArray<T>) -> Result<ColRef<'_, T>> {
        Strided::of(x).vector(self.op)
    }

    pub(super) fn vector_mut<T: BlasElement>(
        self,
        x: &mut impl CpuArrayMut<T>,
    ) -> Result<ColMut<'_, T>> {
        StridedMut::of(self.op, x)?.vector(self.op)
    }

    pub(super) fn matrix<T: BlasElement>(self, a: &impl CpuArray<T>) -> Result<MatRef<'_, T>> {
        Strided::of(a).matrix(self.op)
    }

    pub(super) fn matrix_mut<T: BlasElement>(
        self,
        a: &mut impl CpuArrayMut<T>,
    ) -> Result<MatMut<'_, T>> {
        StridedMut::of(self.op, a)?.matrix(self.op)
    }

    pub(super) fn operand<T: BlasElement>(
        self,
        a: &impl super::MatrixOperand<T>,
    ) -> Result<Input<'_, T>> {
        super::operand::input(self.op, a)
    }

    /// The routines for two vectors, which must be equally long.
    pub(super) fn pair<T: BlasElement>(
        self,
        x: ColRef<'_, T>,
        y: ColRef<'_, T>,
    ) -> Result<Routines<T>> {
        match x.nrows() == y.nrows() {
            true => Ok(self.table.select(&[x.nrows()])),
            false => {
                Err(Error::mismatch(self.op, &[x.nrows()], &[y.nrows()], "the lengths differ"))
            }
        }
    }

    pub(super) fn single<T: BlasElement>(self, x: ColRef<'_, T>) -> Routines<T> {
        self.table.select(&[x.nrows()])
    }

    fn finish(self, outcome: Outcome) -> Result<()> {
        outcome.map_err(|fault| fault.of(self.op))
    }

    /// Checks that `left · right` has the shape of `result`, and selects the routines for it.
    fn product<T: BlasElement>(
        self,
        left: MatRef<'_, T>,
        right: MatRef<'_, T>,
        result: MatRef<'_, T>,
    ) -> Result<Routines<T>> {
        let [left, right, result] =
            [left, right, result].map(|mat| <[usize; 2]>::from(mat.shape()));
        let product = [left[0], right[1]];
        let rule = if left[1] != right[0] {
            format!("inner sizes {} and {} differ", left[1], right[0])
        } else if result != product {
            format!("their product is {product:?}, but the destination is {result:?}")
        } else {
            return Ok(self.table.select(&[left[0], left[1], right[1]]));
        };
        Err(Error::mismatch(self.op, &left, &right, rule))
    }

    /// The same, for a square `a` on one side of `b`.
    fn sided_product<T: BlasElement>(
        self,
        side: Side,
        a: MatRef<'_, T>,
        b: MatRef<'_, T>,
        result: MatRef<'_, T>,
    ) -> Result<Routines<T>> {
        match side {
            _ if a.nrows() != a.ncols() => {
                Err(Error::shape(self.op, &[a.nrows(), a.ncols()], "the matrix is not square"))
            }
            Side::Left => self.product(a, b, result),
            Side::Right => self.product(b, a, result),
        }
    }

    pub(super) fn gemm<T: BlasElement>(
        self,
        alpha: T,
        a: Input<'_, T>,
        b: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Result<()> {
        self.finish(self.product(a.mat, b.mat, c.rb())?.gemm(alpha, a, b, beta, c))
    }

    pub(super) fn symm<T: BlasElement>(
        self,
        (side, mirror): (Side, Mirror),
        alpha: T,
        a: MatRef<'_, T>,
        b: MatRef<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Result<()> {
        let routines = self.sided_product(side, a, b, c.rb())?;
        if alpha == T::ZERO || is_empty(b) {
            rescale(c, None, beta);
            return Ok(());
        }
        self.finish(match side {
            Side::Left => routines.0.symm(mirror, alpha, a, b, beta, c),
            Side::Right => {
                let mirror = Mirror { triangle: mirror.triangle.transposed(), ..mirror };
                routines.0.symm(
                    mirror,
                    alpha,
                    a.transpose(),
                    b.transpose(),
                    beta,
                    c.transpose_mut(),
                )
            }
        })
    }

    pub(super) fn syrk<T: BlasElement>(
        self,
        mirror: Mirror,
        alpha: T,
        a: Input<'_, T>,
        beta: T,
        c: MatMut<'_, T>,
    ) -> Result<()> {
        let routines = self.product(a.mat, a.mat.transpose(), c.rb())?;
        if alpha == T::ZERO || is_empty(a.mat) {
            rescale(c, Some(mirror), beta);
            return Ok(());
        }
        self.finish(routines.0.syrk(mirror, alpha, a, beta, c))
    }

    /// Multiplies `b` by `alpha` and, on one side, by `a` or its inverse.
    pub(super) fn triangular<T: BlasElement>(
        self,
        action: Action,
        side: Side,
        alpha: T,
        a: Triangular<'_, T>,
        b: MatMut<'_, T>,
    ) -> Result<()> {
        let routines = self.sided_product(side, a.input.mat, b.rb(), b.rb())?;
        let (a, mut b) =
            if side == Side::Left { (a, b) } else { (a.transposed(), b.transpose_mut()) };
        if alpha != T::ZERO && !is_empty(b.rb()) {
            self.finish(match action {
                Action::Multiply => routines.0.trmm(a, b.rb_mut()),
                Action::Solve => a.check_pivots().and_then(|()| routines.0.trsm(a, b.rb_mut())),
            })?;
        }
        rescale(b, None, alpha);
        Ok(())
    }
}

fn is_empty<T>(mat: MatRef<'_, T>) -> bool {
    mat.nrows() == 0 || mat.ncols() == 0
}
