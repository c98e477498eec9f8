//! Walking a layout in logical order.

use std::iter::FusedIterator;

use super::{Layout, advance};
use crate::args::PerAxis;

/// The position of each element of a [`Layout`], in row-major order of their indices.
#[derive(Clone, Debug)]
pub struct Offsets {
    /// Slowest first, with neighbours that continue each other merged.
    outer: PerAxis<Counter>,
    inner: Counter,
    position: usize,
    left: usize,
}

#[derive(Clone, Copy, Debug)]
struct Counter {
    index: usize,
    len: usize,
    stride: isize,
}

impl Counter {
    /// Moves one step, or back to the start; says whether there was a step to take.
    #[inline]
    fn step(&mut self, position: &mut usize) -> bool {
        self.index += 1;
        *position = advance(*position, 1, self.stride);
        if self.index < self.len {
            return true;
        }
        self.index = 0;
        *position = advance(*position, self.len, self.stride.wrapping_neg());
        false
    }
}

impl Layout {
    /// The position of each element, in row-major order of their indices.
    pub fn offsets(&self) -> Offsets {
        let mut outer = PerAxis::<Counter>::new();
        for (len, stride) in self.axes().filter(|&(len, _)| len != 1) {
            match outer.last_mut() {
                Some(last) if Some(last.stride) == stride.checked_mul(len as isize) => {
                    (last.len, last.stride) = (last.len * len, stride);
                }
                _ => outer.push(Counter { index: 0, len, stride }),
            }
        }
        let inner = outer.pop().unwrap_or(Counter { index: 0, len: 1, stride: 1 });
        Offsets { outer, inner, position: self.offset(), left: self.len() }
    }

    /// The same positions as runs of neighbours: where each starts, and their common length.
    pub(crate) fn runs(&self) -> (Offsets, usize) {
        let mut starts = self.offsets();
        if starts.inner.stride != 1 || self.is_empty() {
            return (starts, 1);
        }
        let len = std::mem::replace(&mut starts.inner.len, 1);
        starts.left /= len;
        (starts, len)
    }
}

impl Offsets {
    fn carry(&mut self) {
        self.outer.iter_mut().rev().any(|counter| counter.step(&mut self.position));
    }
}

impl Iterator for Offsets {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.left = self.left.checked_sub(1)?;
        let position = self.position;
        if !self.inner.step(&mut self.position) {
            self.carry();
        }
        Some(position)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }

    /// Runs the innermost axis as a plain loop, which the compiler can vectorise.
    #[inline]
    fn fold<A, F: FnMut(A, usize) -> A>(mut self, mut state: A, mut f: F) -> A {
        while self.left > 0 {
            let Counter { index, len, stride } = self.inner;
            let start = self.position;
            state = match stride {
                1 => (start..start + (len - index)).fold(state, &mut f),
                _ => (0..len - index).fold(state, |state, k| f(state, advance(start, k, stride))),
            };
            self.left -= len - index;
            self.inner.index = 0;
            self.position = advance(start, index, stride.wrapping_neg());
            self.carry();
        }
        state
    }
}

impl ExactSizeIterator for Offsets {}
impl FusedIterator for Offsets {}
