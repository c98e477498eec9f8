//! Householder QR, with LAPACK's signs.
//!
//! faer's own skips a column whose remainder is below `16 m ε` of its length. That is a visible
//! error in a tall `f32` matrix, and every column once `m` passes half a million.
//!
//! Reflection `j` is `I - v vᴴ / dⱼ`. A run of them is `I - V T⁻¹ Vᴴ`, where `T` has the divisors `d`
//! on its diagonal and the elements of `Vᴴ V` above it.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColMut, MatMut, MatRef};

use super::product::{gemm, multiply};
use super::vector::{apply, combine, nrm2};
use super::{Native, triangular};
use crate::Triangle;
use crate::copy::copy_lower;
use crate::element::{epsilon, min_positive, real_part, scale};
use crate::error::Outcome;
use crate::matrix::{Scratch, Triangular, adjoint, set_diagonal};

/// Reflections are applied in runs of this many, each found in runs an eighth as long.
const RUN: usize = 64;

/// `q` may have no columns, if only `r` is wanted.
pub(super) fn factor<T: Native>(
    a: MatRef<'_, T>,
    mut q: MatMut<'_, T>,
    r: MatMut<'_, T>,
) -> Outcome {
    let (m, steps) = (a.nrows(), a.nrows().min(a.ncols()));
    let mut work = Scratch::copy_of(a.into())?;
    let (mut vectors, mut divisors) = (Scratch::zeros(m, steps)?, Scratch::zeros(steps, 1)?);
    let divisors = divisors.elements();
    triangulate(work.as_mut(), vectors.as_mut(), divisors, RUN)?;
    copy_lower(r.get_mut(..steps, ..).transpose_mut(), work.as_ref().get(..steps, ..).transpose());

    set_diagonal(q.rb_mut(), T::ONE);
    for start in (0..steps.min(q.ncols())).step_by(RUN).rev() {
        let run = start..steps.min(start + RUN);
        let target = q.rb_mut().get_mut(start.., start..);
        reflect(vectors.as_ref().get(start.., run.clone()), &divisors[run], false, target)?;
    }
    Ok(())
}

/// Makes `a` upper triangular, `width` columns at a time. What is left below the diagonal is junk.
fn triangulate<T: Native>(
    mut a: MatMut<'_, T>,
    mut vectors: MatMut<'_, T>,
    divisors: &mut [T],
    width: usize,
) -> Outcome {
    for (start, divisors) in (0..).step_by(width).zip(divisors.chunks_mut(width)) {
        let (panel, rest) = a.rb_mut().get_mut(start.., start..).split_at_col_mut(divisors.len());
        let mut vectors = vectors.rb_mut().get_mut(start.., start..start + divisors.len());
        if width == 1 {
            divisors[0] = find_reflection(panel.col_mut(0), vectors.rb_mut().col_mut(0));
        } else {
            triangulate(panel, vectors.rb_mut(), divisors, width / 8)?;
        }
        reflect(vectors.rb(), divisors, true, rest)?;
    }
    Ok(())
}

/// Finds the reflection that makes `x` a real multiple of the first axis, puts that multiple in
/// `x[0]` and returns the divisor. `vector` arrives zeroed, and stays so if nothing need be done.
fn find_reflection<T: Native>(mut x: ColMut<'_, T>, mut vector: ColMut<'_, T>) -> T {
    if x[0] == real_part(x[0]) && x.rb().iter().skip(1).all(|&x| x == T::ZERO) {
        return T::ONE;
    }
    // A subnormal length has too few digits to give a unit vector, and twice a huge one overflows.
    let (mut length, mut unit) = (nrm2(x.rb()), 1.0);
    let tiny = min_positive::<T>() / epsilon::<T>();
    if length < tiny || length > 1.0 / tiny {
        unit = if length < tiny { tiny } else { 1.0 / tiny };
        apply(x.rb_mut(), |x| scale(x, 1.0 / unit));
        length = nrm2(x.rb());
    }
    let image: T = nd4j_buffer::Element::cast(-length.copysign(x[0].cast()));
    let gap = x[0] - image;
    combine(x.rb(), vector.rb_mut(), |x, _| x.divided_by(gap));
    (x[0], vector[0]) = (scale(image, unit), T::ONE);
    -image.divided_by(gap)
}

/// Multiplies `target` on the left by a run of reflections, or by its inverse.
fn reflect<T: Native>(
    vectors: MatRef<'_, T>,
    divisors: &[T],
    inverse: bool,
    target: MatMut<'_, T>,
) -> Outcome {
    let (cols, count) = (target.ncols(), divisors.len());
    if cols == 0 {
        return Ok(());
    }
    let mut scratch = Scratch::zeros(count, count + cols)?;
    let (mut t, mut weights) = scratch.as_mut().split_at_col_mut(count);
    if count > 1 {
        gemm(T::ONE, adjoint(vectors), vectors.into(), T::ZERO, t.rb_mut())?;
    }
    (0..count).for_each(|i| t[(i, i)] = divisors[i]);
    let t = Triangular::new(t.rb(), Triangle::Upper);

    gemm(T::ONE, adjoint(vectors), target.rb().into(), T::ZERO, weights.rb_mut())?;
    triangular::trsm(if inverse { t.adjoint() } else { t }, weights.rb_mut())?;
    multiply(-T::ONE, vectors, weights.rb(), T::ONE, target);
    Ok(())
}
