//! The one loop that moves elements from any type to any other.

use std::mem::MaybeUninit;
use std::slice;

use crate::pool::{self, Fill};
use crate::with_element;
use crate::{Block, BufferRead, DataBuffer, DataType, DataView, DataViewMut, Element, Result};

/// Every `stride`th element of a view, from its first on. The stride is not 0.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) span: DataView<'a>,
    pub(crate) stride: usize,
}

impl<'a> From<DataView<'a>> for Run<'a> {
    fn from(span: DataView<'a>) -> Self {
        Self { span, stride: 1 }
    }
}

impl Run<'_> {
    pub(crate) fn len(self) -> usize {
        self.span.len().div_ceil(self.stride)
    }

    /// Converts the run into every `stride`th element of `target`, which spans as many.
    pub(crate) fn copy_to(self, target: DataViewMut<'_>, stride: usize) {
        let (dtype, span) = (target.dtype(), target.len());
        // SAFETY: a view's bytes are `span` aligned elements, and only valid ones are written.
        unsafe { self.write(target.into_bytes().as_mut_ptr(), dtype, span, stride) }
    }

    pub(crate) fn to_vec<U: Element>(self) -> Result<Vec<U>> {
        let mut vec = pool::vec_with_capacity::<U>(self.len())?;
        // SAFETY: the vector has room for the run, and every element is written.
        unsafe {
            self.write(vec.as_mut_ptr().cast(), U::DTYPE, self.len(), 1);
            vec.set_len(self.len());
        }
        Ok(vec)
    }

    #[track_caller]
    pub(crate) fn to_buffer(self, dtype: DataType) -> Result<DataBuffer> {
        let block = Block::for_elements(dtype, self.len(), Fill::Uninit)?;
        // SAFETY: the new block is aligned and has room for the run, and every element is written.
        unsafe {
            self.write(block.as_ptr(), dtype, self.len(), 1);
            Ok(DataBuffer::from_block(block, dtype))
        }
    }

    /// Writes every `stride`th of the `span` elements at `target`.
    ///
    /// # Safety
    /// `target` is aligned for `dtype`, and starts room for `span` elements that nothing else uses.
    unsafe fn write(self, target: *mut u8, dtype: DataType, span: usize, stride: usize) {
        assert_eq!(span.div_ceil(stride), self.len());
        with_element!(dtype, U => {
            // SAFETY: the caller's promise.
            let target = unsafe { slice::from_raw_parts_mut(target.cast(), span) };
            with_element!(self.span.dtype(), T => {
                convert::<T, U>(self.span.elements(), self.stride, target, stride);
            });
        });
    }
}

// Kept apart so that the 225 loops are not optimised as one function.
#[inline(never)]
fn convert<T: Element, U: Element>(
    source: &[T],
    source_stride: usize,
    target: &mut [MaybeUninit<U>],
    stride: usize,
) {
    if source_stride == 1 && stride == 1 {
        for (to, from) in target.iter_mut().zip(source) {
            to.write(from.cast());
        }
    } else {
        for k in 0..source.len().div_ceil(source_stride) {
            target[k * stride].write(source[k * source_stride].cast());
        }
    }
}
