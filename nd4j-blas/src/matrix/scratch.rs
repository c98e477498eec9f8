//! Working copies of matrices.

use faer::{MatMut, MatRef};
use nd4j_buffer::Buffer;

use super::Input;
use crate::BlasElement;
use crate::copy::map_into;
use crate::element::conj_if;
use crate::error::Outcome;

/// A column-major matrix in pooled memory.
pub(crate) struct Scratch<T> {
    buffer: Buffer<T>,
    rows: usize,
    cols: usize,
}

impl<T: BlasElement> Scratch<T> {
    pub(crate) fn zeros(rows: usize, cols: usize) -> Outcome<Self> {
        Ok(Self { buffer: Buffer::zeros(rows.saturating_mul(cols))?, rows, cols })
    }

    pub(crate) fn map<U: Copy>(from: MatRef<'_, U>, f: impl Fn(U) -> T) -> Outcome<Self> {
        let mut scratch = Self::zeros(from.nrows(), from.ncols())?;
        map_into(scratch.as_mut(), from, f);
        Ok(scratch)
    }

    pub(crate) fn copy_of(from: Input<'_, T>) -> Outcome<Self> {
        Self::map(from.mat, |x| conj_if(from.conj, x))
    }

    pub(crate) fn as_ref(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.buffer, self.rows, self.cols)
    }

    pub(crate) fn as_mut(&mut self) -> MatMut<'_, T> {
        let (rows, cols) = (self.rows, self.cols);
        MatMut::from_column_major_slice_mut(self.elements(), rows, cols)
    }

    pub(crate) fn elements(&mut self) -> &mut [T] {
        writable(&mut self.buffer)
    }
}

/// The elements of a buffer that this crate has just made.
pub(crate) fn writable<T: nd4j_buffer::Element>(buffer: &mut Buffer<T>) -> &mut [T] {
    buffer.as_mut_slice().expect("a new buffer is neither constant nor shared")
}
