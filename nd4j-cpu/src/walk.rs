//! Addressing strided elements, and visiting them in row-major order.

use std::ops::Range;

use nd4j_api::backend::{Input, Output};
use smallvec::SmallVec;

/// One value for each axis, off the heap at the usual ranks.
pub(crate) type PerAxis<T> = SmallVec<[T; 6]>;

/// Calls `visit` with each index of a `shape` that is not empty whose position is in `range`.
#[inline]
pub(crate) fn for_each_index(
    shape: &[usize],
    range: Range<usize>,
    mut visit: impl FnMut(&[usize]),
) {
    let (mut index, mut left) = (PerAxis::from_elem(0, shape.len()), range.start);
    let index = &mut index[..];
    for (steps, &len) in index.iter_mut().zip(shape).rev() {
        (*steps, left) = (left % len, left / len);
    }
    for _ in range {
        visit(index);
        for (steps, &len) in index.iter_mut().zip(shape).rev() {
            *steps += 1;
            if *steps < len {
                break;
            }
            *steps = 0;
        }
    }
}

/// Evenly spaced elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lane<T> {
    pub first: *mut T,
    /// Counts elements.
    pub step: isize,
}

// SAFETY: a lane only names memory. Reaching it is unsafe, and those who do keep tasks apart.
unsafe impl<T> Sync for Lane<T> {}

impl<T: Copy> Lane<T> {
    /// The elements of `operand` along `axis`, from `index` on.
    #[inline]
    pub(crate) fn of(operand: &Operand<'_>, index: &[usize], axis: usize) -> Self {
        Self { first: operand.at(index).cast(), step: operand.stride(axis) }
    }

    #[inline(always)]
    pub(crate) fn at(self, i: usize) -> *mut T {
        self.first.wrapping_offset((i as isize).wrapping_mul(self.step))
    }

    /// The same start and step, for elements of another type.
    #[inline(always)]
    pub(crate) fn cast<U>(self) -> Lane<U> {
        Lane { first: self.first.cast(), step: self.step }
    }

    /// The lane without its first `count` elements.
    #[inline(always)]
    pub(crate) fn skip(self, count: usize) -> Self {
        Self { first: self.at(count), ..self }
    }

    /// Calls `each` for `0..len` with the address of that element of both lanes. Dense lanes get a
    /// loop of their own, which can vectorise.
    #[inline(always)]
    pub(crate) fn zip<U: Copy>(
        self,
        other: Lane<U>,
        len: usize,
        mut each: impl FnMut(usize, *mut T, *mut U),
    ) {
        if self.step == 1 && other.step == 1 {
            for i in 0..len {
                each(i, self.first.wrapping_add(i), other.first.wrapping_add(i));
            }
        } else {
            for i in 0..len {
                each(i, self.at(i), other.at(i));
            }
        }
    }
}

impl<T> From<*mut T> for Lane<T> {
    #[inline(always)]
    fn from(first: *mut T) -> Self {
        Self { first, step: 1 }
    }
}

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

    #[inline(always)]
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
    pub(crate) fn distance(&self, axis: usize) -> usize {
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
