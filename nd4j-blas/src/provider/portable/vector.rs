//! Level 1.

use faer::linalg::matmul::dot::inner_prod;
use faer::reborrow::ReborrowMut;
use faer::{ColMut, ColRef, Conj};
use nd4j_buffer::Complex64;

use super::Native;
use super::resources::vectorised;
use crate::BlasElement;
use crate::element::{abs1, is_complex, power_of_two, unscale};
use crate::matrix::{as_slice, as_slice_mut};

/// Longer sums are halved, so that their rounding errors grow with the logarithm of the length.
const RUN: usize = 2048;

pub(super) fn dot<T: Native>(x: ColRef<'_, T>, y: ColRef<'_, T>, conj: bool) -> T {
    if x.nrows() <= RUN {
        return inner_prod(x.transpose(), if conj { Conj::Yes } else { Conj::No }, y, Conj::No);
    }
    let ((x0, x1), (y0, y1)) = (x.split_at_row(x.nrows() / 2), y.split_at_row(x.nrows() / 2));
    dot(x0, y0, conj) + dot(x1, y1, conj)
}

/// `Σ term(xᵢ)`, in several lanes so that it vectorises.
fn sum<T: Copy>(x: ColRef<'_, T>, term: impl Fn(T) -> f64 + Copy) -> f64 {
    if x.nrows() > RUN {
        let (head, tail) = x.split_at_row(x.nrows() / 2);
        return sum(head, term) + sum(tail, term);
    }
    let Some(run) = as_slice(x) else { return x.iter().map(|&x| term(x)).sum() };
    let (chunks, rest) = run.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &x)| *lane += term(x));
    }
    lanes.into_iter().chain(rest.iter().map(|&x| term(x))).sum()
}

pub(super) fn asum<T: BlasElement>(x: ColRef<'_, T>) -> f64 {
    sum(x, abs1)
}

pub(super) fn nrm2<T: BlasElement>(x: ColRef<'_, T>) -> f64 {
    let square = |x: T| {
        let z = x.cast::<Complex64>();
        if is_complex::<T>() { z.norm_sqr() } else { z.re * z.re }
    };
    let squares = sum(x, square);
    // Within these bounds no square has overflowed, and none that matters has underflowed.
    if squares.is_nan() || (1e-250..f64::INFINITY).contains(&squares) {
        return squares.sqrt();
    }
    let largest = x.iter().map(|&x| abs1(x)).fold(0.0, f64::max);
    let unit = power_of_two(largest.min(f64::MAX));
    sum(x, |x| square(unscale(x, unit))).sqrt() * unit
}

/// The position of the first NaN, or else of the first element with the greatest `|re| + |im|`.
pub(crate) fn iamax<T: BlasElement>(x: ColRef<'_, T>) -> usize {
    // The bits of magnitudes are in their order, with NaN at the top.
    let key = |&x: &T| abs1(x).to_bits().min(f64::INFINITY.to_bits() + 1);
    let mut best = (0, 0);
    for (index, key) in x.iter().map(key).enumerate() {
        if key > best.1 {
            best = (index, key);
        }
    }
    best.0
}

/// `x = f(x)`
pub(super) fn apply<T: Copy>(mut x: ColMut<'_, T>, f: impl Fn(T) -> T) {
    let step = |x: &mut T| *x = f(*x);
    match as_slice_mut(x.rb_mut()) {
        Some(run) => run.iter_mut().for_each(step),
        None => x.iter_mut().for_each(step),
    }
}

/// `y = f(x, y)`
pub(super) fn combine<T: Copy>(x: ColRef<'_, T>, mut y: ColMut<'_, T>, f: impl Fn(T, T) -> T) {
    let step = |(x, y): (&T, &mut T)| *y = f(*x, *y);
    match (as_slice(x), as_slice_mut(y.rb_mut())) {
        (Some(x), Some(y)) => vectorised(
            #[inline(always)]
            || x.iter().zip(y).for_each(step),
        ),
        _ => x.iter().zip(y.iter_mut()).for_each(step),
    }
}

/// `(x, y) = f(x, y)`
pub(super) fn exchange<T: Copy>(
    mut x: ColMut<'_, T>,
    mut y: ColMut<'_, T>,
    f: impl Fn(T, T) -> (T, T),
) {
    let step = |(x, y): (&mut T, &mut T)| (*x, *y) = f(*x, *y);
    match (as_slice_mut(x.rb_mut()), as_slice_mut(y.rb_mut())) {
        (Some(x), Some(y)) => x.iter_mut().zip(y).for_each(step),
        _ => x.iter_mut().zip(y.iter_mut()).for_each(step),
    }
}
