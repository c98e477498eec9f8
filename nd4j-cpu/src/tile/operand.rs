//! Strided elements, as the tiles address them.

use nd4j_api::backend::{Input, Output};

/// The place and strides of an operand. Axes beyond its strides do not move it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand<'a> {
    /// Element `[0, 0, …]`.
    pub ptr: *mut u8,
    /// The bytes in an element.
    pub size: usize,
    pub strides: &'a [isize],
}

// SAFETY: an operand only names memory. Reaching it is unsafe, and those who do keep tasks apart.
unsafe impl Sync for Operand<'_> {}

impl<'a> Operand<'a> {
    #[inline]
    pub(crate) fn reading(input: &'a Input<'_>) -> Self {
        let (size, strides) = (input.dtype().size(), input.layout().strides());
        Self { ptr: input.as_ptr().cast_mut(), size, strides }
    }

    #[inline]
    pub(crate) fn writing(output: &'a Output<'_>) -> Self {
        let (size, strides) = (output.dtype().size(), output.layout().strides());
        Self { ptr: output.as_mut_ptr(), size, strides }
    }

    #[inline]
    pub(crate) fn stride(&self, axis: usize) -> isize {
        self.strides.get(axis).copied().unwrap_or(0)
    }

    /// How far a step along `axis` moves. One that does not move counts as the furthest.
    #[inline]
    pub(super) fn distance(&self, axis: usize) -> usize {
        self.stride(axis).unsigned_abs().wrapping_sub(1)
    }

    /// How many elements lie between the first and the one at `index`.
    #[inline]
    pub(crate) fn offset(&self, index: &[usize]) -> isize {
        index.iter().zip(self.strides).map(|(&steps, stride)| steps as isize * stride).sum()
    }

    /// The address of the element at `index`.
    #[inline]
    pub(crate) fn at(&self, index: &[usize]) -> *mut u8 {
        self.ptr.wrapping_offset(self.offset(index) * self.size as isize)
    }
}
