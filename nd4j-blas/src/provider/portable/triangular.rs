//! Solving and multiplying with a triangle, by halving it down to [`Tiles`].

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};

use super::Native;
use super::halving::{Step, steps};
use super::product::multiply;
use super::tiles::{TILE_ROWS, Tiles};
use crate::Triangle;
use crate::copy::pack_triangle;
use crate::error::Outcome;
use crate::matrix::{Action, Input, Scratch, Triangular, conjugate_if, set_diagonal};
use crate::share::{MOVE, for_each_band};

/// From this many rows and columns, a copy of the triangle costs less than it saves.
const REORDERED: usize = 128;

/// `b = a⁻¹ b`
pub(super) fn trsm<T: Native>(a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
    apply(Action::Solve, a, b)
}

/// `b = a⁻¹ b` or `b = a b`
pub(super) fn apply<T: Native>(action: Action, a: Triangular<'_, T>, b: MatMut<'_, T>) -> Outcome {
    let ((n, cols), mut store) = (b.shape(), None);
    let a = if b.col_stride() == 1 { by_rows(a, cols, &mut store)? } else { a };
    for_each_band(b, work(n), &|_, band| apply_to_band(action, a, band));
    Ok(())
}

/// `x = upper⁻¹ lower⁻¹`. A band of the identity's columns stays zero above its ones, which saves a
/// third of the work.
pub(super) fn invert<T: Native>(
    lower: Triangular<'_, T>,
    upper: Triangular<'_, T>,
    x: MatMut<'_, T>,
) -> Outcome {
    let (n, mut store) = (x.nrows(), None);
    let lower = by_rows(lower, n, &mut store)?;
    for_each_band(x, 2 * work(n), &|start, mut band| {
        let mut below = band.rb_mut().get_mut(start.., ..);
        set_diagonal(below.rb_mut(), T::ONE);
        apply_to_band(Action::Solve, lower.trailing(start), below);
        apply_to_band(Action::Solve, upper, band);
    });
    Ok(())
}

/// What one column costs with a triangle of order `n`, for [`for_each_band`].
pub(super) fn work(n: usize) -> usize {
    n.saturating_mul(n / 2 + 2 * MOVE)
}

/// `a` with contiguous rows, if that pays for `cols` row-major columns: products then read it in place.
fn by_rows<'a, T: Native>(
    a: Triangular<'a, T>,
    cols: usize,
    store: &'a mut Option<Scratch<T>>,
) -> Outcome<Triangular<'a, T>> {
    let (mat, n) = (a.input.mat, a.input.mat.nrows());
    if n.min(cols) < REORDERED || mat.col_stride() == 1 {
        return Ok(a);
    }
    let rows = store.insert(Scratch::zeros(n, n)?);
    pack_triangle(rows.as_mut(), mat.transpose(), a.triangle.transposed());
    Ok(Triangular { input: Input { mat: Scratch::as_ref(rows).transpose(), ..a.input }, ..a })
}

/// [`apply`], with no threads but those of its products.
pub(super) fn apply_to_band<T: Native>(action: Action, a: Triangular<'_, T>, mut b: MatMut<'_, T>) {
    let Triangular { input: Input { mat, conj }, triangle, diagonal } = a;
    let on_square = |b: MatMut<'_, T>, Step { square, .. }: &Step| {
        let a = mat.get(square.clone(), square.clone());
        let a = if triangle == Triangle::Upper { a.reverse_rows_and_cols() } else { a };
        Tiles { action, a, triangle, diagonal }.cover(b.get_mut(square.clone(), ..));
    };
    let couple = |b: MatMut<'_, T>, sign: T, Step { rest, done, .. }: &Step| {
        if rest.is_empty() {
            return;
        }
        let (above, below) = b.split_at_row_mut(rest.start.max(done.start));
        let (from, to) = match triangle {
            Triangle::Lower => (above.get_mut(done.clone(), ..), below.get_mut(..rest.len(), ..)),
            Triangle::Upper => (below.get_mut(..done.len(), ..), above.get_mut(rest.clone(), ..)),
        };
        multiply(sign, mat.get(rest.clone(), done.clone()), from.rb(), T::ONE, to);
    };
    conjugate_if(conj, b.rb_mut());
    let steps = steps(triangle, b.nrows(), TILE_ROWS);
    match action {
        Action::Solve => steps.for_each(|step| {
            on_square(b.rb_mut(), &step);
            couple(b.rb_mut(), -T::ONE, &step);
        }),
        Action::Multiply => steps.rev().for_each(|step| {
            couple(b.rb_mut(), T::ONE, &step);
            on_square(b.rb_mut(), &step);
        }),
    }
    conjugate_if(conj, b);
}
