//! Borrowed runs of elements whose type is known at run time.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use crate::error::{check_range, check_type};
use crate::{DataType, Element, Result};

/// Where a view lies, in elements.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// From the start of the parent.
    pub(crate) offset: usize,
    /// From the start of the root.
    pub(crate) original_offset: usize,
    pub(crate) underlying_length: usize,
}

impl Place {
    fn root(len: usize) -> Self {
        Self { offset: 0, original_offset: 0, underlying_length: len }
    }

    fn child(self, offset: usize) -> Self {
        Self { offset, original_offset: self.original_offset + offset, ..self }
    }
}

/// A read-only view of part of a buffer, or of a slice. [`BufferRead`](crate::BufferRead) has its
/// methods.
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let buffer = IntBuffer::from_fn(10, |i| i as i32)?;
/// let view = buffer.view(2, 6)?.view(1, 3)?;
/// assert_eq!(view, [3, 4, 5]);
/// assert_eq!((view.offset(), view.original_offset(), view.underlying_length()), (1, 3, 10));
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
///
/// A view cannot outlive its buffer:
///
/// ```compile_fail,E0505
/// use nd4j_buffer::prelude::*;
///
/// let buffer = IntBuffer::from_vec(vec![1, 2]);
/// let view = buffer.view(0, 1).unwrap();
/// drop(buffer);
/// assert_eq!(view, [1]);
/// ```
#[derive(Clone, Copy)]
pub struct DataView<'a> {
    /// Aligned, valid elements of `dtype`.
    bytes: &'a [u8],
    dtype: DataType,
    pub(crate) place: Place,
}

/// A view that writes through to part of a buffer, or to a slice.
/// [`BufferWrite`](crate::BufferWrite) has its methods.
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let mut buffer = FloatBuffer::zeros(4)?;
/// buffer.view_mut(1, 2)?.fill(7)?;
/// assert_eq!(buffer, [0.0, 7.0, 7.0, 0.0]);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
pub struct DataViewMut<'a> {
    /// Aligned, valid elements of `dtype`.
    bytes: &'a mut [u8],
    dtype: DataType,
    place: Place,
}

fn in_bytes(elements: &Range<usize>, dtype: DataType) -> Range<usize> {
    elements.start * dtype.size()..elements.end * dtype.size()
}

impl<'a> DataView<'a> {
    /// # Safety
    /// `bytes` are aligned, valid elements of `dtype`.
    pub(crate) unsafe fn from_raw(bytes: &'a [u8], dtype: DataType) -> Self {
        Self { bytes, dtype, place: Place::root(bytes.len() / dtype.size()) }
    }

    /// A view of `len` elements from `offset`, which may outlive this one.
    ///
    /// # Errors
    /// If the range does not lie within this view.
    pub fn view(self, offset: usize, len: usize) -> Result<DataView<'a>> {
        Ok(self.part(check_range("view", offset, len, self.count())?))
    }

    /// The elements as native-endian bytes, which may outlive this view.
    pub fn as_bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The elements as a slice, which may outlive this view.
    ///
    /// # Errors
    /// If they are not of type `T`.
    pub fn try_as_slice<T: Element>(self) -> Result<&'a [T]> {
        check_type("try_as_slice", T::DTYPE, self.dtype)?;
        Ok(self.elements())
    }

    pub(crate) fn element_type(self) -> DataType {
        self.dtype
    }

    pub(crate) fn count(self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub(crate) fn part(self, range: Range<usize>) -> Self {
        let place = self.place.child(range.start);
        Self { bytes: &self.bytes[in_bytes(&range, self.dtype)], place, ..self }
    }

    pub(crate) fn elements<T: Element>(self) -> &'a [T] {
        assert!(T::DTYPE == self.dtype);
        // SAFETY: the bytes are aligned, valid elements of `T`.
        unsafe {
            slice::from_raw_parts(self.bytes.as_ptr().cast(), self.bytes.len() / size_of::<T>())
        }
    }
}

impl<'a> DataViewMut<'a> {
    /// # Safety
    /// `bytes` are aligned, valid elements of `dtype`.
    pub(crate) unsafe fn from_raw(bytes: &'a mut [u8], dtype: DataType) -> Self {
        Self { place: Place::root(bytes.len() / dtype.size()), bytes, dtype }
    }

    /// Narrows this view to `len` elements from `offset`, keeping its lifetime.
    ///
    /// # Errors
    /// If the range does not lie within this view.
    pub fn into_view_mut(self, offset: usize, len: usize) -> Result<DataViewMut<'a>> {
        let range = check_range("view_mut", offset, len, self.as_data_view().count())?;
        Ok(self.part(range))
    }

    /// Two views, of the elements before `index` and of the rest, that can be written at once.
    ///
    /// # Errors
    /// If `index` is greater than the length.
    pub fn split_at(self, index: usize) -> Result<(DataViewMut<'a>, DataViewMut<'a>)> {
        check_range("split_at", 0, index, self.as_data_view().count())?;
        let Self { bytes, dtype, place } = self;
        let (front, back) = bytes.split_at_mut(index * dtype.size());
        let half = |bytes, offset| Self { bytes, dtype, place: place.child(offset) };
        Ok((half(front, 0), half(back, index)))
    }

    pub(crate) fn reborrow(&mut self) -> DataViewMut<'_> {
        DataViewMut { bytes: self.bytes, dtype: self.dtype, place: self.place }
    }

    pub(crate) fn part(self, range: Range<usize>) -> Self {
        let place = self.place.child(range.start);
        Self { bytes: &mut self.bytes[in_bytes(&range, self.dtype)], dtype: self.dtype, place }
    }

    /// # Safety
    /// The caller leaves valid elements in the bytes.
    pub(crate) unsafe fn into_bytes(self) -> &'a mut [u8] {
        self.bytes
    }

    pub(crate) fn into_elements<T: Element>(self) -> &'a mut [T] {
        assert!(T::DTYPE == self.dtype);
        let len = self.bytes.len() / size_of::<T>();
        // SAFETY: the bytes are aligned, valid elements of `T`, which has no padding.
        unsafe { slice::from_raw_parts_mut(self.bytes.as_mut_ptr().cast(), len) }
    }
}

impl<'a, T: Element> From<&'a [T]> for DataView<'a> {
    fn from(elements: &'a [T]) -> Self {
        // SAFETY: these are the bytes of a slice of that type.
        unsafe { Self::from_raw(bytemuck::cast_slice(elements), T::DTYPE) }
    }
}

impl<'a, T: Element> From<&'a mut [T]> for DataViewMut<'a> {
    fn from(elements: &'a mut [T]) -> Self {
        let bytes = size_of_val(elements);
        // SAFETY: these are the bytes of a slice of that type, and a view keeps them valid.
        unsafe {
            Self::from_raw(slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), bytes), T::DTYPE)
        }
    }
}

/// Whatever can be read as a run of elements: buffers, views, slices, arrays and vectors.
pub trait AsDataView {
    /// A view of all the elements.
    fn as_data_view(&self) -> DataView<'_>;
}

impl AsDataView for DataView<'_> {
    fn as_data_view(&self) -> DataView<'_> {
        *self
    }
}

impl AsDataView for DataViewMut<'_> {
    fn as_data_view(&self) -> DataView<'_> {
        DataView { bytes: self.bytes, dtype: self.dtype, place: self.place }
    }
}

impl<T: Element> AsDataView for [T] {
    fn as_data_view(&self) -> DataView<'_> {
        self.into()
    }
}

impl<T: Element, const N: usize> AsDataView for [T; N] {
    fn as_data_view(&self) -> DataView<'_> {
        self.as_slice().into()
    }
}

impl<T: Element> AsDataView for Vec<T> {
    fn as_data_view(&self) -> DataView<'_> {
        self.as_slice().into()
    }
}

macro_rules! through {
    ($($Pointer:ty),*) => {$(
        impl<V: AsDataView + ?Sized> AsDataView for $Pointer {
            fn as_data_view(&self) -> DataView<'_> {
                V::as_data_view(self)
            }
        }
    )*};
}

through!(&V, &mut V, Box<V>, Arc<V>);
