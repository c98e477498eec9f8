//! Matrix products, on any strides.
//!
//! [`plan`] picks a method from the shapes and strides alone, and [`schedule`] cuts the work into
//! tasks. Neither threads nor caches change the order in which an element's terms are added, and so
//! its bits. The arithmetic is in [`block`], [`dots`], [`sweep`] and [`tiny`], each written once over a
//! [`vector`] trait.

mod block;
mod dots;
mod element;
mod entry;
mod pack;
mod plan;
mod schedule;
mod sweep;
#[cfg(test)]
mod tests;
mod tile;
mod tiny;
pub(crate) mod vector;

use std::ops::Range;

use element::GemmElement;
pub(crate) use entry::{direct, dot, run, update};

/// Where a matrix's elements are. Strides count elements, and may be negative, or zero in an input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matrix<P> {
    pub ptr: P,
    pub row_stride: isize,
    pub col_stride: isize,
}

/// `batch` products, each of an `m` × `k` matrix by a `k` × `n` one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product<T> {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub a: Matrix<*const T>,
    pub b: Matrix<*const T>,
    pub out: Matrix<*mut T>,
    pub batch: usize,
    /// The steps from one product to the next in `a`, `b` and `out`.
    pub batch_strides: [isize; 3],
    pub update: Update<T>,
}

/// What becomes of `a · b` on its way into `out`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Update<T> {
    /// A factor to multiply it by.
    pub scale: Option<T>,
    /// Whether to add it to `out` rather than replace that.
    pub accumulate: bool,
}

impl<T> Update<T> {
    /// `out = a · b`
    pub(crate) const REPLACE: Self = Self { scale: None, accumulate: false };

    #[inline(always)]
    fn replaces(&self) -> bool {
        self.scale.is_none() && !self.accumulate
    }
}

// SAFETY: a product only names memory. Reaching it is unsafe, and those who do keep tasks apart.
unsafe impl<T: Sync> Sync for Product<T> {}

/// The distance covered by `count` strides. Blocks may begin past an operand's end if they are empty.
#[inline(always)]
fn span(count: usize, stride: isize) -> isize {
    (count as isize).wrapping_mul(stride)
}

impl<P> Matrix<P> {
    #[inline(always)]
    pub(crate) fn new(ptr: P, strides: &[isize]) -> Self {
        Self { ptr, row_stride: strides[0], col_stride: strides[1] }
    }

    fn row_major(ptr: P, row_stride: usize) -> Self {
        Self { ptr, row_stride: row_stride as isize, col_stride: 1 }
    }

    pub(crate) fn with_ptr<Q>(&self, ptr: Q) -> Matrix<Q> {
        Matrix { ptr, row_stride: self.row_stride, col_stride: self.col_stride }
    }

    fn transposed(self) -> Self {
        Self { ptr: self.ptr, row_stride: self.col_stride, col_stride: self.row_stride }
    }

    #[inline(always)]
    fn offset(&self, row: usize, col: usize) -> isize {
        span(row, self.row_stride).wrapping_add(span(col, self.col_stride))
    }
}

impl<T> Matrix<*const T> {
    #[inline(always)]
    fn at(&self, row: usize, col: usize) -> *const T {
        self.ptr.wrapping_offset(self.offset(row, col))
    }
}

impl<T> Matrix<*mut T> {
    #[inline(always)]
    fn at(&self, row: usize, col: usize) -> *mut T {
        self.ptr.wrapping_offset(self.offset(row, col))
    }
}

impl<T: Copy> Product<T> {
    /// The same work, written as `outᵀ = bᵀ · aᵀ`.
    fn transposed(&self) -> Self {
        let [a_step, b_step, out_step] = self.batch_strides;
        Self {
            m: self.n,
            n: self.m,
            a: self.b.transposed(),
            b: self.a.transposed(),
            out: self.out.transposed(),
            batch_strides: [b_step, a_step, out_step],
            ..*self
        }
    }

    /// One product of the batch.
    #[inline(always)]
    fn item(&self, index: usize) -> Self {
        let [a_step, b_step, out_step] = self.batch_strides;
        let mut item = Self { batch: 1, ..*self };
        item.a.ptr = self.a.ptr.wrapping_offset(span(index, a_step));
        item.b.ptr = self.b.ptr.wrapping_offset(span(index, b_step));
        item.out.ptr = self.out.ptr.wrapping_offset(span(index, out_step));
        item
    }

    /// Some terms of the sums in some rows and columns of `out`.
    #[inline(always)]
    fn part(&self, rows: Range<usize>, cols: Range<usize>, terms: Range<usize>) -> Self {
        let mut part = Self { m: rows.len(), n: cols.len(), k: terms.len(), ..*self };
        part.a.ptr = self.a.at(rows.start, terms.start);
        part.b.ptr = self.b.at(terms.start, cols.start);
        part.out.ptr = self.out.at(rows.start, cols.start);
        part
    }

    /// The same work, with its results written to row-major scratch memory in place of `out`.
    #[inline(always)]
    fn staged(&self, scratch: *mut T) -> Self {
        let update = Update { accumulate: false, ..self.update };
        Self { out: Matrix::row_major(scratch, self.n), update, ..*self }
    }
}
