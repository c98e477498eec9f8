//! Products of general matrices, on the kernels of `nd4j-cpu`.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};

use super::Native;
use super::vector::combine;
use crate::element::{conj, conj_if, is_complex};
use crate::error::Outcome;
use crate::matrix::{Input, Scratch, conjugate_if, lies_in_rows};
use crate::share::{MOVE, SHARED_WORK};
use crate::strided::{view, view_mut};

/// Whether plain loops would end before the kernels' operands could be described, in about 0.15 µs.
fn is_looped<T: Native>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> bool {
    let most = if is_complex::<T>() { 96 } else { 256 };
    (a.nrows() * b.ncols()).saturating_mul(a.ncols().max(4)) <= most
}

/// A complex 1 would turn the zero part of an infinity into NaN.
#[inline(always)]
fn scaled<T: Native>(factor: T, x: T) -> T {
    if is_complex::<T>() && factor == T::ONE { x } else { factor.times(x) }
}

/// [`gemm`] by plain loops, which keep a few sums in flight along the longer side of `c`.
fn looped<T: Native>(alpha: T, a: Input<'_, T>, b: Input<'_, T>, beta: T, c: MatMut<'_, T>) {
    const SUMS: usize = 4;
    let (a, b, mut c) = match c.ncols() < c.nrows() {
        true => (b.transposed(), a.transposed(), c.transpose_mut()),
        false => (a, b, c),
    };
    let ((m, n), k) = (c.rb().shape(), a.mat.ncols());
    assert!(a.mat.nrows() == m && b.mat.shape() == (k, n));
    for row in 0..m {
        for left in (0..n.div_ceil(SUMS)).map(|group| group * SUMS) {
            let mut sums = [T::ZERO; SUMS];
            for term in 0..k {
                for (col, sum) in sums.iter_mut().enumerate() {
                    let col = (left + col).min(n - 1);
                    // SAFETY: the indices are within the shapes asserted above.
                    let (x, y) = unsafe { (*a.mat.ptr_at(row, term), *b.mat.ptr_at(term, col)) };
                    *sum = sum.plus(conj_if(a.conj, x).times(conj_if(b.conj, y)));
                }
            }
            for (col, &sum) in (left..n).zip(&sums) {
                let (sum, to) = (scaled(alpha, sum), &mut c[(row, col)]);
                *to = if beta == T::ZERO { sum } else { sum.plus(scaled(beta, *to)) };
            }
        }
    }
}

/// `c = alpha a b + beta c`
pub(super) fn multiply<T: Native>(
    alpha: T,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    beta: T,
    c: MatMut<'_, T>,
) {
    if is_looped(a, b) {
        looped(alpha, a.into(), b.into(), beta, c);
    } else if a.ncols() == 1 && beta == T::ONE && c.nrows() * c.ncols() < SHARED_WORK / MOVE {
        // One term is too few to pay for setting up tiles.
        let (x, y, c) = match lies_in_rows(c.rb()) {
            true => (b.row(0).transpose(), a.col(0), c.transpose_mut()),
            false => (a.col(0), b.row(0).transpose(), c),
        };
        for (line, &y) in c.col_iter_mut().zip(y.iter()) {
            let factor = scaled(alpha, y);
            combine(x, line, |x, sum| sum.plus(x.times(factor)));
        }
    } else {
        nd4j_cpu::gemm(alpha, &view(a), &view(b), beta, &mut view_mut(c))
            .expect("the shapes agree");
    }
}

/// The same, for operands that may stand for their conjugates. The kernels take none, so those are
/// copied; or else the others are, and the whole equation is conjugated, if that moves less.
pub(super) fn gemm<T: Native>(
    alpha: T,
    a: Input<'_, T>,
    b: Input<'_, T>,
    beta: T,
    mut c: MatMut<'_, T>,
) -> Outcome {
    if !a.conj && !b.conj {
        multiply(alpha, a.mat, b.mat, beta, c);
        return Ok(());
    }
    if is_looped(a.mat, b.mat) {
        looped(alpha, a, b, beta, c);
        return Ok(());
    }
    let size = |mat: MatRef<'_, T>| mat.nrows().saturating_mul(mat.ncols());
    let copied = |conj| [a, b].iter().filter(|x| x.conj == conj).map(|x| size(x.mat) / 2).sum();
    let flips = size(c.rb()).saturating_add(copied(false)) < copied(true);
    let (mut left, mut right) = (None, None);
    let (a, b) = (resolved(a.conj_if(flips), &mut left)?, resolved(b.conj_if(flips), &mut right)?);
    let [alpha, beta] = [alpha, beta].map(|x| if flips { conj(x) } else { x });
    conjugate_if(flips, c.rb_mut());
    multiply(alpha, a, b, beta, c.rb_mut());
    conjugate_if(flips, c);
    Ok(())
}

/// The matrix that `input` stands for. A conjugate is made in `store`, in the order that it had.
pub(super) fn resolved<'a, T: Native>(
    input: Input<'a, T>,
    store: &'a mut Option<Scratch<T>>,
) -> Outcome<MatRef<'a, T>> {
    Ok(match input.conj {
        false => input.mat,
        true if input.mat.row_stride() == 1 => {
            Scratch::as_ref(store.insert(Scratch::copy_of(input)?))
        }
        true => Scratch::as_ref(store.insert(Scratch::copy_of(input.transposed())?)).transpose(),
    })
}
