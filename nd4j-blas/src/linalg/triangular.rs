//! Solving with a batch of triangular matrices.

use faer::reborrow::ReborrowMut;
use nd4j_api::Result;
use nd4j_cpu::Array;

use super::Using;
use crate::batch::Maps;
use crate::copy::copy;
use crate::matrix::Triangular;
use crate::strided::Strided;
use crate::{BlasElement, Diagonal, Triangle};

pub(super) fn solve<T: BlasElement>(
    a: Using<'_, T>,
    b: Strided<'_, T>,
    triangle: Triangle,
    diagonal: Diagonal,
) -> Result<Array<T>> {
    const OP: &str = "solve_triangular";
    let stack = a.array.squares(OP)?;
    Maps::solving(a.batch(OP, &stack), &stack.sides()).solve(b, |i, b, mut x| {
        let factor = Triangular { input: stack.get(i).into(), triangle, diagonal };
        factor.check_pivots()?;
        copy(x.rb_mut(), b);
        a.routines(&stack).0.trsm(factor, x)
    })
}
