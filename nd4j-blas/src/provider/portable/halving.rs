//! The order in which an algorithm that halves a triangle again and again meets its parts. All but
//! the small squares on the diagonal are then rectangles, which are left to matrix products.

use std::ops::Range;

use crate::Triangle;

/// A square on the diagonal, and the rectangle that couples the half which it completes to the next.
pub(super) struct Step {
    pub square: Range<usize>,
    /// The next half, which is the rectangle's rows. It is empty after the last square.
    pub rest: Range<usize>,
    /// The completed half, which is the rectangle's columns.
    pub done: Range<usize>,
}

/// Covers a triangle of order `n`, from its corner row of one element, with squares of up to `side`.
pub(super) fn steps(
    triangle: Triangle,
    n: usize,
    side: usize,
) -> impl DoubleEndedIterator<Item = Step> {
    let span = move |start: usize, end: usize| {
        let (start, end) = (n.min(start * side), n.min(end * side));
        if triangle == Triangle::Lower { start..end } else { n - end..n - start }
    };
    (1..n.div_ceil(side) + 1).map(move |count| {
        let half = 1 << count.trailing_zeros();
        Step {
            square: span(count - 1, count),
            rest: span(count, count + half),
            done: span(count - half, count),
        }
    })
}
