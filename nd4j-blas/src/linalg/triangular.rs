//! Solving with and inverting triangular matrices.

use faer::MatMut;
use faer::reborrow::ReborrowMut;
use nd4j_api::Result;
use nd4j_cpu::Array;

use super::Using;
use crate::batch::Maps;
use crate::error::Outcome;
use crate::matrix::{Triangular, copy, map_into, set_diagonal};
use crate::provider::Routines;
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
    Maps::solving(stack.batch(OP), &stack.sides()).apply(b, |i, b, mut x| {
        let factor = Triangular { input: stack.get(i).into(), triangle, diagonal };
        factor.check_pivots()?;
        copy(x.rb_mut(), b);
        a.routines(&stack).0.trsm(factor, x)
    })
}

/// Writes the inverse of a lower triangular matrix over the zeros of `x`, in a third of the time that
/// solving with the identity would take.
pub(super) fn invert_lower<T: BlasElement>(
    routines: Routines<T>,
    lower: Triangular<'_, T>,
    mut x: MatMut<'_, T>,
) -> Outcome {
    /// Up to this order, the zeros that halving skips are not worth its calls.
    const WHOLE: usize = 64;
    let n = x.nrows();
    if n <= WHOLE {
        set_diagonal(x.rb_mut(), T::ONE);
        return routines.0.trsm(lower, x);
    }
    let (l00, _, l10, l11) = lower.input.mat.split_at(n / 2, n / 2);
    let [l00, l11] = [l00, l11].map(|mat| Triangular { input: mat.into(), ..lower });
    let (x00, _, mut x10, x11) = x.split_at_mut(n / 2, n / 2);
    map_into(x10.rb_mut(), l10, |x| -x);
    routines.0.trsm(l00.transposed(), x10.rb_mut().transpose_mut())?;
    routines.0.trsm(l11, x10)?;
    invert_lower(routines, l00, x00)?;
    invert_lower(routines, l11, x11)
}
