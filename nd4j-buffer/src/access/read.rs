//! Reading buffers and views.

use std::io::Write;

use super::{compare, sealed};
use crate::bytes::PIECE;
use crate::convert::Run;
use crate::error::{check_index, check_strided};
use crate::with_element;
use crate::{AsDataView, DataBuffer, DataType, DataView, Element, Endian, Error, Result, Scalar};

/// Reading, for [`Buffer`](crate::Buffer), [`DataBuffer`] and both views. The trait is sealed.
///
/// Elements can be read as any type, by the rules of [`Element::cast`].
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let buffer = DataBuffer::from(vec![0.5, 1.5, 2.5, 3.5, 4.5]);
/// assert_eq!(buffer.get_as::<i32>(3)?, 3);
/// assert_eq!(buffer.get_strided::<f32>(0, 2, 3)?, [0.5, 2.5, 4.5]);
/// assert_eq!(buffer.view(3, 2)?.to_string(), "[3.5,4.5]");
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
///
/// # Comparing and printing
/// `==` compares lengths and exact values, whatever the two element types: 1 equals 1.0 and `true`,
/// 2⁶³ + 1 equals no float, and NaN equals nothing. `Hash` agrees with it. `Display` prints the first
/// thousand elements, passing its precision on.
#[doc(alias("equals", "hashCode", "toString"))]
pub trait BufferRead: AsDataView + sealed::Read {
    /// The type of the elements.
    #[doc(alias = "dataType")]
    fn dtype(&self) -> DataType {
        self.as_data_view().element_type()
    }

    /// The number of elements.
    #[doc(alias = "length")]
    fn len(&self) -> usize {
        self.as_data_view().count()
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    /// A view of `len` elements from `offset`, which counts from the start of `self`.
    ///
    /// # Errors
    /// If the range does not lie within `self`.
    fn view(&self, offset: usize, len: usize) -> Result<DataView<'_>> {
        self.as_data_view().view(offset, len)
    }

    /// Where a view starts in its parent, in elements. It is 0 for a buffer.
    fn offset(&self) -> usize {
        self.as_data_view().place.offset
    }

    /// Where a view starts in its root, the buffer or slice that is not itself a view.
    #[doc(alias = "originalOffset")]
    fn original_offset(&self) -> usize {
        self.as_data_view().place.original_offset
    }

    /// The number of elements in the root.
    #[doc(alias("underlyingLength", "capacity"))]
    fn underlying_length(&self) -> usize {
        self.as_data_view().place.underlying_length
    }

    /// Whether both have the same memory as their root. An empty root shares with nothing.
    #[doc(alias = "sameUnderlyingData")]
    fn same_underlying_data(&self, other: impl AsDataView) -> bool {
        let root = |view: DataView<'_>| {
            let size = view.dtype().size();
            let start = view.as_bytes().as_ptr().addr() - view.original_offset() * size;
            start..start + view.underlying_length() * size
        };
        let ours = root(self.as_data_view());
        !ours.is_empty() && ours == root(other.as_data_view())
    }

    /// Element `index`, exactly.
    ///
    /// # Errors
    /// If `index` is out of bounds.
    #[doc(alias = "getNumber")]
    fn get_number(&self, index: usize) -> Result<Scalar> {
        element("get_number", self.as_data_view(), index)
    }

    /// Element `index`, converted.
    ///
    /// # Errors
    /// If `index` is out of bounds.
    #[doc(alias("getDouble", "getFloat", "getInt", "getLong", "getShort"))]
    fn get_as<U: Element>(&self, index: usize) -> Result<U> {
        let view = self.as_data_view();
        check_index("get_as", index, view.len())?;
        Ok(with_element!(view.dtype(), T => view.elements::<T>()[index].cast()))
    }

    /// Copies and converts the elements `offset + k * stride`, for `k` below `count`.
    ///
    /// # Errors
    /// If `stride` is 0, an element is out of bounds, or the memory cannot be had.
    #[doc(alias("getDoublesAt", "getFloatsAt", "getIntsAt", "getLongsAt"))]
    fn get_strided<U: Element>(
        &self,
        offset: usize,
        stride: usize,
        count: usize,
    ) -> Result<Vec<U>> {
        let span = check_strided("get_strided", offset, stride, count, self.len())?;
        Run { span: self.as_data_view().part(span), stride }.to_vec()
    }

    /// Copies and converts every element.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[doc(alias("asDouble", "asFloat", "asInt", "asLong"))]
    fn to_vec_as<U: Element>(&self) -> Result<Vec<U>> {
        Run::from(self.as_data_view()).to_vec()
    }

    /// The elements themselves.
    ///
    /// # Errors
    /// If they are not of type `T`.
    #[doc(alias("asNioDouble", "asNioFloat", "asNioInt", "asNioLong"))]
    fn try_as_slice<T: Element>(&self) -> Result<&[T]> {
        self.as_data_view().try_as_slice()
    }

    /// The elements' own bytes, in native order.
    #[doc(alias("asNio", "address", "addressPointer", "platformAddress", "pointer"))]
    fn as_bytes(&self) -> &[u8] {
        self.as_data_view().as_bytes()
    }

    /// Copies the elements' bytes in the given order. ND4J's `asBytes` is [`Endian::Big`].
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[doc(alias = "asBytes")]
    fn to_bytes(&self, endian: Endian) -> Result<Vec<u8>> {
        let mut bytes = DataView::from(self.as_bytes()).to_vec_as()?;
        endian.reorder(self.dtype(), &mut bytes);
        Ok(bytes)
    }

    /// Writes the elements' bytes in the given order, with no header, for
    /// [`DataBuffer::read_from`] to read.
    ///
    /// # Errors
    /// If the writer fails.
    fn write_to(&self, mut writer: impl Write, endian: Endian) -> Result<()> {
        let written = if endian == Endian::NATIVE {
            writer.write_all(self.as_bytes())
        } else {
            let mut staged = Vec::new();
            self.as_bytes().chunks(PIECE).try_for_each(|piece| {
                piece.clone_into(&mut staged);
                endian.reorder(self.dtype(), &mut staged);
                writer.write_all(&staged)
            })
        };
        written.map_err(|source| Error::Io { op: "write_to", source })
    }

    /// Copies the elements into a new, writable buffer, in the current workspace if one is open.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[doc(alias = "migrate")]
    #[track_caller]
    fn dup(&self) -> Result<DataBuffer> {
        self.dup_as(self.dtype())
    }

    /// As [`dup`](Self::dup), converting the elements to `dtype`.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    fn dup_as(&self, dtype: DataType) -> Result<DataBuffer> {
        Run::from(self.as_data_view()).to_buffer(dtype)
    }

    /// Whether the lengths agree, and each pair of elements is equal or at most `eps` apart. NaN is
    /// near nothing.
    #[doc(alias = "equalsWithEps")]
    fn equals_with_eps(&self, other: impl AsDataView, eps: f64) -> bool {
        compare::near(self.as_data_view(), other.as_data_view(), eps)
    }
}

pub(super) fn element(op: &'static str, view: DataView<'_>, index: usize) -> Result<Scalar> {
    check_index(op, index, view.len())?;
    Ok(with_element!(view.dtype(), T => view.elements::<T>()[index].to_scalar()))
}
