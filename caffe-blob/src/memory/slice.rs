//! The host's values as slices.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use nd4j_api::buffer::Buffer;
use nd4j_cpu::{ArrayView, ArrayViewMut, Cpu, Result};

use super::access::{HostLoan, Reader};
use crate::BlobElement;

/// A `&[T]` of values on the host. Nothing can write them until it is dropped.
pub struct SliceRef<'a, T, B = Cpu> {
    // Dropped before the reader, so that the next writer finds the memory unshared.
    buffer: Buffer<T>,
    count: usize,
    _reader: Reader<T, B>,
    borrow: PhantomData<&'a [T]>,
}

/// A `&mut [T]` of values on the host. Nothing else can reach them until it is dropped.
pub struct SliceMut<'a, T, B = Cpu> {
    loan: HostLoan<T, B>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T: BlobElement, B> SliceRef<'_, T, B> {
    pub(super) fn new(buffer: Buffer<T>, count: usize, reader: Reader<T, B>) -> Self {
        Self { buffer, count, _reader: reader, borrow: PhantomData }
    }

    pub(crate) fn as_vector(&self) -> Result<ArrayView<'_, T>> {
        ArrayView::from_slice(self.count, self)
    }
}

impl<T: BlobElement, B> SliceMut<'_, T, B> {
    pub(super) fn new(loan: HostLoan<T, B>) -> Self {
        Self { loan, borrow: PhantomData }
    }

    pub(crate) fn as_vector(&mut self) -> Result<ArrayViewMut<'_, T>> {
        let values = self.loan.values_mut();
        ArrayViewMut::from_slice(values.len(), values)
    }
}

impl<T: BlobElement, B> Deref for SliceRef<'_, T, B> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.buffer[..self.count]
    }
}

impl<T: BlobElement, B> Deref for SliceMut<'_, T, B> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.loan.values()
    }
}

impl<T: BlobElement, B> DerefMut for SliceMut<'_, T, B> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.loan.values_mut()
    }
}

impl<T: BlobElement, B> fmt::Debug for SliceRef<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: BlobElement, B> fmt::Debug for SliceMut<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
