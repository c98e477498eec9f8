//! The real band to which a matrix has been reduced, and the blocks into which that falls.

use std::ops::Range;

use faer::MatMut;
use faer::reborrow::ReborrowMut;
use smallvec::SmallVec;

use super::divide::{LEAF, divide};
use super::iteration::iterate;
use crate::error::Outcome;
use crate::matrix::set_diagonal;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The couplings are above the diagonal. It has singular values, and the bases `U` and `V`.
    Bidiagonal,
    /// They are on both sides. It has eigenvalues, and one basis.
    Tridiagonal,
}

/// The norm is near 1, or less. A bidiagonal band with as many couplings as rows has one more column.
pub(super) struct Band<'a> {
    pub kind: Kind,
    pub diagonal: &'a mut [f64],
    pub couplings: &'a mut [f64],
}

/// The column-major matrices whose columns are a band's vectors, or none if those are not wanted.
pub(super) type Bases<'a, 'b> = &'a mut [MatMut<'b, f64>];

impl Band<'_> {
    /// Replaces the diagonal by the singular values, largest first, or by the eigenvalues, least first.
    /// The bases arrive zeroed.
    pub(super) fn solve(mut self, bases: Bases<'_, '_>) -> Outcome {
        let n = self.diagonal.len();
        bases.iter_mut().for_each(|basis| set_diagonal(basis.rb_mut(), 1.0));
        // Iterating is the faster way for values alone, and it keeps more digits of small ones.
        if bases.is_empty() || n <= LEAF {
            iterate(self.part(0..n, false), bases)?;
        } else {
            let sizes = self.diagonal.iter().chain(&*self.couplings).map(|x| x.abs());
            let (limit, mut start) = (f64::EPSILON / 2.0 * sizes.fold(0.0, f64::max), 0);
            for end in 1..=n {
                if self.couplings.get(end - 1).is_none_or(|coupling| coupling.abs() <= limit) {
                    divide(self.part(start..end, false), &mut squares(bases, start..end, false))?;
                    start = end;
                }
            }
        }
        self.sort(bases);
        Ok(())
    }

    /// Some of the rows, with the column after them if `is_wide`.
    pub(super) fn part(&mut self, rows: Range<usize>, is_wide: bool) -> Band<'_> {
        let couplings = &mut self.couplings[rows.start..rows.end + usize::from(is_wide) - 1];
        Band { kind: self.kind, diagonal: &mut self.diagonal[rows], couplings }
    }

    pub(super) fn is_wide(&self) -> bool {
        self.couplings.len() == self.diagonal.len()
    }

    fn sort(self, bases: Bases<'_, '_>) {
        let (values, sign) =
            (self.diagonal, if self.kind == Kind::Bidiagonal { -1.0 } else { 1.0 });
        for place in 0..values.len() {
            let is_before = |i: usize, best: usize| sign * values[i] < sign * values[best];
            let next = (place..values.len())
                .fold(place, |best, i| if is_before(i, best) { i } else { best });
            values.swap(place, next);
            for basis in bases.iter_mut().filter(|_| next != place) {
                faer::perm::swap_cols_idx(basis.rb_mut(), place, next);
            }
        }
    }
}

/// The squares on the diagonals of `bases` that belong to a [`part`](Band::part).
pub(super) fn squares<'a>(
    bases: Bases<'a, '_>,
    rows: Range<usize>,
    is_wide: bool,
) -> SmallVec<[MatMut<'a, f64>; 2]> {
    let spans = [rows.clone(), rows.start..rows.end + usize::from(is_wide)];
    bases
        .iter_mut()
        .zip(spans)
        .map(|(basis, span)| basis.rb_mut().get_mut(span.clone(), span))
        .collect()
}
