//! Products that read or write one triangle of a symmetric or Hermitian matrix.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{ColRef, MatMut, MatRef};

use super::Native;
use super::halving::{Step, steps};
use super::product::{multiply, resolved};
use super::vector::combine;
use crate::Triangle;
use crate::element::{conj_if, is_complex, real_part};
use crate::error::Outcome;
use crate::matrix::{Input, Mirror, conjugate_if, lies_in_rows, rescale};
use crate::provider::SMALL;
use crate::share::SHARED_WORK;

/// The longest side of a square on the diagonal that is handled whole, though half of it is stored.
const SQUARE: usize = 32;

/// The side of a square on the diagonal that is one thread's task. Products share out the rest.
const TASK: usize = 128;

/// Lends `body` the elements of a matrix of order `n <= SQUARE`, on the stack.
fn with_square<T: Native>(n: usize, body: impl FnOnce(&mut [T])) {
    let elements: &mut [T] =
        if n <= SMALL { &mut [T::ZERO; SMALL * SMALL] } else { &mut [T::ZERO; SQUARE * SQUARE] };
    body(&mut elements[..n * n]);
}

/// The whole of a matrix of which `stored` has one triangle, written to `elements`.
fn mirrored<'a, T: Native>(
    elements: &'a mut [T],
    stored: MatRef<'_, T>,
    triangle: Triangle,
    hermitian: bool,
) -> MatRef<'a, T> {
    let n = stored.nrows();
    let lower = if triangle == Triangle::Lower { stored } else { stored.transpose() };
    for col in 0..n {
        for (row, &x) in (col..n).zip(lower.get(col.., col).iter()) {
            let x = if hermitian && row == col { real_part(x) } else { x };
            (elements[row * n + col], elements[col * n + row]) = (conj_if(hermitian, x), x);
        }
    }
    let whole = MatRef::from_column_major_slice(elements, n, n);
    // A symmetric matrix is its own transpose, and products prefer rows.
    if triangle == Triangle::Lower && hermitian { whole } else { whole.transpose() }
}

pub(super) fn symm<T: Native>(
    Mirror { triangle, hermitian }: Mirror,
    alpha: T,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) -> Outcome {
    // The mirrored half is conjugated by conjugating all else in its products.
    let (flips, mut store) = (hermitian && is_complex::<T>(), None);
    let flipped = resolved(Input::from(b).conj_if(flips), &mut store)?;
    rescale(c.rb_mut(), None, beta);
    for Step { square, rest, done } in steps(triangle, a.nrows(), SQUARE) {
        let stored = a.get(square.clone(), square.clone());
        with_square(square.len(), |elements| {
            let whole = mirrored(elements, stored, triangle, flips);
            let sums = c.rb_mut().get_mut(square.clone(), ..);
            multiply(alpha, whole, b.get(square, ..), T::ONE, sums);
        });
        if rest.is_empty() {
            break;
        }
        let (coupling, sums) =
            (a.get(rest.clone(), done.clone()), c.rb_mut().get_mut(rest.clone(), ..));
        multiply(alpha, coupling, b.get(done.clone(), ..), T::ONE, sums);

        let (alpha, mut sums) = (conj_if(flips, alpha), c.rb_mut().get_mut(done, ..));
        conjugate_if(flips, sums.rb_mut());
        multiply(alpha, coupling.transpose(), flipped.get(rest, ..), T::ONE, sums.rb_mut());
        conjugate_if(flips, sums);
    }
    Ok(())
}

pub(super) fn syrk<T: Native>(
    mirror: Mirror,
    alpha: T,
    a: Input<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) -> Outcome {
    let (mut first, mut second) = (None, None);
    let (a, b) = (resolved(a, &mut first)?, resolved(a.conj_if(mirror.hermitian), &mut second)?);
    rescale(c.rb_mut(), Some(mirror), beta);
    match mirror.triangle {
        Triangle::Lower => add_lower(c.rb_mut(), alpha, a, b),
        Triangle::Upper => add_lower(c.rb_mut().transpose_mut(), alpha, b, a),
    }
    // Fused multiply-adds leave rounding errors in the imaginary parts of the diagonal.
    rescale(c, Some(mirror), T::ONE);
    Ok(())
}

/// The lower triangle of `c += alpha a bᵀ`.
fn add_lower<T: Native>(mut c: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    let n = c.nrows();
    if n <= SQUARE {
        return with_square(n, |elements| {
            let whole = MatMut::from_row_major_slice_mut(elements, n, n);
            // The rows of the square are to lie as the lines of `c` do.
            let by_rows = lies_in_rows(c.rb());
            let (a, b, c) = if by_rows { (a, b, c.transpose_mut()) } else { (b, a, c) };
            multiply(alpha, a, b.transpose(), T::ZERO, whole);
            for (index, line) in c.col_iter_mut().enumerate() {
                let span = if by_rows { 0..index + 1 } else { index..n };
                let terms = ColRef::from_slice(&elements[index * n..][span.clone()]);
                combine(terms, line.get_mut(span), T::plus);
            }
        });
    }
    let side = if n > TASK { TASK } else { SQUARE };
    for Step { rest, done, .. } in steps(Triangle::Lower, n, side) {
        let (a, b) = (a.get(rest.clone(), ..), b.get(done.clone(), ..));
        multiply(alpha, a, b.transpose(), T::ONE, c.rb_mut().get_mut(rest, done));
    }
    let mut unclaimed = Some(c);
    let squares = (0..n).step_by(side).map(move |start| {
        let (rest, len) =
            (unclaimed.take().expect("each square leaves the rest"), side.min(n - start));
        let (square, _, _, rest) = rest.split_at_mut(len, len);
        unclaimed = Some(rest);
        (square, a.subrows(start, len), b.subrows(start, len))
    });
    let add = |(square, a, b)| add_lower(square, alpha, a, b);
    match n.saturating_mul(side).saturating_mul(a.ncols()) < SHARED_WORK {
        true => squares.for_each(add),
        false => nd4j_cpu::par_for_each(squares, add),
    }
}
