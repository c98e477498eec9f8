//! Writing buffers and views.

use super::sealed::{self, Token};
use crate::convert::Run;
use crate::error::{
    check_count, check_index, check_range, check_strided, check_type, check_values,
};
use crate::with_element;
use crate::{AsDataView, BufferRead, DataView, DataViewMut, Element, Endian, Result, Scalar};

/// Writing, for [`Buffer`](crate::Buffer), [`DataBuffer`](crate::DataBuffer) and [`DataViewMut`].
/// The trait is sealed.
///
/// Values of any type are converted by the rules of [`Element::cast`]. A buffer that shares its
/// memory first takes a copy of its own.
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let mut buffer = LongBuffer::zeros(5)?;
/// buffer.assign_concat(&[&[1_u8, 2], &[3.9, 4.9, 5.9]])?;
/// buffer.put(0, -1)?;
/// buffer.assign_at(&[4, 2], [50, 30])?;
/// assert_eq!(buffer, [-1, 2, 30, 4, 50]);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
///
/// # Errors
/// Each method checks everything before it writes anything. Each fails if the buffer *cannot be
/// written*: it is constant, it shares memory that [writes through](crate::Source::writes_through),
/// or the memory for its copy cannot be had.
pub trait BufferWrite: BufferRead + sealed::Write {
    /// A view of `len` elements from `offset` that writes through to `self`.
    ///
    /// # Errors
    /// If the range does not lie within `self`, or the buffer cannot be written.
    #[track_caller]
    fn view_mut(&mut self, offset: usize, len: usize) -> Result<DataViewMut<'_>> {
        let range = check_range("view_mut", offset, len, self.len())?;
        Ok(self.writable("view_mut", Token)?.part(range))
    }

    /// The elements themselves.
    ///
    /// # Errors
    /// If they are not of type `T`, or the buffer cannot be written.
    #[track_caller]
    fn try_as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        const OP: &str = "try_as_mut_slice";
        check_type(OP, T::DTYPE, self.dtype())?;
        Ok(self.writable(OP, Token)?.into_elements())
    }

    /// Sets element `index`.
    ///
    /// # Errors
    /// If `index` is out of bounds, or the buffer cannot be written.
    #[doc(alias = "putByDestinationType")]
    #[track_caller]
    fn put(&mut self, index: usize, value: impl Into<Scalar>) -> Result<()> {
        check_index("put", index, self.len())?;
        fill(self.writable("put", Token)?.part(index..index + 1), value.into());
        Ok(())
    }

    /// Sets every element to `value`. To set some, fill a [view](Self::view_mut).
    ///
    /// # Errors
    /// If the buffer cannot be written.
    #[doc(alias("assign", "fillPointerWithZero"))]
    #[track_caller]
    fn fill(&mut self, value: impl Into<Scalar>) -> Result<()> {
        fill(self.writable("fill", Token)?, value.into());
        Ok(())
    }

    /// Overwrites every element with that of `source`.
    ///
    /// # Errors
    /// If the lengths differ, or the buffer cannot be written.
    #[track_caller]
    fn assign(&mut self, source: impl AsDataView) -> Result<()> {
        pack(self, "assign", &[source.as_data_view().into()])
    }

    /// Overwrites the first elements with all those of `source`.
    ///
    /// # Errors
    /// If `source` is longer than `self`, or the buffer cannot be written.
    #[doc(alias = "setData")]
    #[track_caller]
    fn set_data(&mut self, source: impl AsDataView) -> Result<()> {
        let source = source.as_data_view();
        let prefix = check_range("set_data", 0, source.len(), self.len())?;
        Run::from(source).copy_to(self.writable("set_data", Token)?.part(prefix), 1);
        Ok(())
    }

    /// Overwrites every element with those of `sources`, one after another.
    ///
    /// # Errors
    /// If their lengths do not add up to that of `self`, or the buffer cannot be written.
    #[doc(alias = "assign")]
    #[track_caller]
    fn assign_concat(&mut self, sources: &[&dyn AsDataView]) -> Result<()> {
        let runs: Vec<_> = sources.iter().map(|source| source.as_data_view().into()).collect();
        pack(self, "assign_concat", &runs)
    }

    /// Overwrites every element with a run from each source in turn: every `strides[i]`th element of
    /// `sources[i]`, from `offsets[i]` to its end.
    ///
    /// ```
    /// use nd4j_buffer::prelude::*;
    ///
    /// let mut buffer = IntBuffer::zeros(4)?;
    /// buffer.assign_strided(&[1, 0], &[2, 2], &[&[0, 1, 2, 3], &[10, 11, 12]])?;
    /// assert_eq!(buffer, [1, 3, 10, 12]);
    /// # Ok::<(), nd4j_buffer::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the three lists differ in length, a stride is 0, an offset is past its source's end, the
    /// runs do not add up to the length of `self`, or the buffer cannot be written.
    #[doc(alias = "assign")]
    #[track_caller]
    fn assign_strided(
        &mut self,
        offsets: &[usize],
        strides: &[usize],
        sources: &[&dyn AsDataView],
    ) -> Result<()> {
        const OP: &str = "assign_strided";
        check_count(OP, "offsets", sources.len(), offsets.len())?;
        check_count(OP, "strides", sources.len(), strides.len())?;
        let runs = sources.iter().zip(offsets).zip(strides).map(|((source, &offset), &stride)| {
            let source = source.as_data_view();
            check_strided(OP, offset, stride, 0, source.len())?;
            Ok(Run { span: source.part(offset..source.len()), stride })
        });
        pack(self, OP, &runs.collect::<Result<Vec<_>>>()?)
    }

    /// Sets element `indices[k]` to `values[k]`. Of repeated indices, the last wins.
    ///
    /// # Errors
    /// If the lists differ in length, an index is out of bounds, or the buffer cannot be written.
    #[doc(alias = "assign")]
    #[track_caller]
    fn assign_at(&mut self, indices: &[usize], values: impl AsDataView) -> Result<()> {
        const OP: &str = "assign_at";
        let (values, len) = (values.as_data_view(), self.len());
        check_count(OP, "values", indices.len(), values.len())?;
        indices.iter().try_for_each(|&index| check_index(OP, index, len))?;
        scatter(self.writable(OP, Token)?, indices, values)
    }

    /// Sets element `offset + k * stride` to element `source_offset + k * source_stride` of
    /// `source`, for `k` below `count`.
    ///
    /// # Errors
    /// If a stride is 0, an element is out of bounds, or the buffer cannot be written.
    #[doc(alias = "copyAtStride")]
    #[track_caller]
    fn copy_at_stride(
        &mut self,
        source: impl AsDataView,
        count: usize,
        stride: usize,
        source_stride: usize,
        offset: usize,
        source_offset: usize,
    ) -> Result<()> {
        const OP: &str = "copy_at_stride";
        let source = source.as_data_view();
        let to = check_strided(OP, offset, stride, count, self.len())?;
        let from = check_strided(OP, source_offset, source_stride, count, source.len())?;
        let run = Run { span: source.part(from), stride: source_stride };
        run.copy_to(self.writable(OP, Token)?.part(to), stride);
        Ok(())
    }

    /// Overwrites every element from raw bytes.
    ///
    /// # Errors
    /// If the byte lengths differ, a `bool` is neither 0 nor 1, or the buffer cannot be written.
    #[track_caller]
    fn copy_from_bytes(&mut self, bytes: &[u8], endian: Endian) -> Result<()> {
        const OP: &str = "copy_from_bytes";
        let dtype = self.dtype();
        check_count(OP, "bytes", self.as_bytes().len(), bytes.len())?;
        check_values(OP, dtype, bytes)?;
        // SAFETY: the values were checked, and reordering changes no `bool`.
        let target = unsafe { self.writable(OP, Token)?.into_bytes() };
        target.copy_from_slice(bytes);
        endian.reorder(dtype, target);
        Ok(())
    }
}

fn fill(target: DataViewMut<'_>, value: Scalar) {
    with_element!(target.dtype(), T => target.into_elements().fill(T::from_scalar(value)));
}

/// Overwrites all of `target` with `runs`, end to end.
#[track_caller]
fn pack(
    target: &mut (impl BufferWrite + ?Sized),
    op: &'static str,
    runs: &[Run<'_>],
) -> Result<()> {
    let total = runs.iter().fold(0, |total: usize, run| total.saturating_add(run.len()));
    check_count(op, "elements", target.len(), total)?;
    let mut rest = target.writable(op, Token)?;
    for run in runs {
        let (front, back) = rest.split_at(run.len())?;
        run.copy_to(front, 1);
        rest = back;
    }
    Ok(())
}

fn scatter(target: DataViewMut<'_>, indices: &[usize], values: DataView<'_>) -> Result<()> {
    with_element!(target.dtype(), T => {
        let values = values.to_vec_as::<T>()?;
        let target = target.into_elements::<T>();
        indices.iter().zip(values).for_each(|(&index, value)| target[index] = value);
    });
    Ok(())
}
