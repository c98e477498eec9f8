//! Arrays seen as vectors, matrices and stacks of matrices, and matrices seen as arrays.

use std::marker::PhantomData;

use faer::reborrow::Reborrow;
use faer::{ColMut, ColRef, MatMut, MatRef};
use nd4j_api::{Error, Layout, Result};
use nd4j_buffer::Element;
use nd4j_cpu::{ArrayView, ArrayViewMut, CpuArray, CpuArrayMut};

/// A borrowed array of any rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<'a, T> {
    /// Element `[0, 0, …]`.
    first: *const T,
    pub shape: &'a [usize],
    strides: &'a [isize],
    borrow: PhantomData<&'a T>,
}

// SAFETY: it is a shared borrow of elements.
unsafe impl<T: Sync> Send for Strided<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Strided<'_, T> {}

/// An axis: its length and stride.
type Axis = (usize, isize);

/// A stride that is never stepped along may be anything, so it is replaced by one that is harmless.
#[inline]
fn tidied((len, stride): Axis) -> Axis {
    (len, if len > 1 { stride } else { 1 })
}

/// The one axis of a vector. As in ND4J, a row or column of any rank is a vector.
pub(crate) fn vector_axis(shape: &[usize], strides: &[isize]) -> Option<Axis> {
    let mut axes = shape.iter().copied().zip(strides.iter().copied()).filter(|&(len, _)| len != 1);
    let axis = axes.next().map_or((1, 1), tidied);
    axes.next().is_none().then_some(axis)
}

impl<'a, T: Element> Strided<'a, T> {
    pub(crate) fn of(array: &'a impl CpuArray<T>) -> Self {
        let (shape, strides) = (array.shape(), array.strides());
        Self { first: array.as_ptr(), shape, strides, borrow: PhantomData }
    }

    pub(crate) fn vector(self, op: &'static str) -> Result<ColRef<'a, T>> {
        let (len, stride) = vector_axis(self.shape, self.strides)
            .ok_or_else(|| Error::shape(op, self.shape, "expected a vector"))?;
        // SAFETY: these are the borrowed array's elements.
        Ok(unsafe { ColRef::from_raw_parts(self.first, len, stride) })
    }

    pub(crate) fn matrix(self, op: &'static str) -> Result<MatRef<'a, T>> {
        match self.shape.len() {
            2 => Ok(self.stack(op)?.get(0)),
            _ => Err(Error::shape(op, self.shape, "expected a matrix")),
        }
    }

    pub(crate) fn stack(self, op: &'static str) -> Result<Stack<'a, T>> {
        match self.shape.len() {
            0 | 1 => Err(Error::shape(op, self.shape, "expected a matrix, or a batch of them")),
            _ => self.stack_or_column(op),
        }
    }

    pub(crate) fn squares(self, op: &'static str) -> Result<Stack<'a, T>> {
        let stack = self.stack(op)?;
        match stack.rows() == stack.cols() {
            true => Ok(stack),
            false => Err(Error::shape(op, self.shape, "the matrix is not square")),
        }
    }

    /// A stack, with an array of rank 1 taken as one column.
    #[inline]
    pub(crate) fn stack_or_column(self, op: &'static str) -> Result<Stack<'a, T>> {
        let axis = |axis: usize| tidied((self.shape[axis], self.strides[axis]));
        let (leading, axes) = match self.shape.len() {
            0 => return Err(Error::shape(op, self.shape, "expected a vector or a matrix")),
            1 => (0, [axis(0), (1, 1)]),
            rank => (rank - 2, [axis(rank - 2), axis(rank - 1)]),
        };
        Ok(Stack { whole: self, batch: &self.shape[..leading], axes })
    }
}

/// An exclusively borrowed array of any rank.
pub(crate) struct StridedMut<'a, T>(Strided<'a, T>, PhantomData<&'a mut T>);

impl<'a, T: Element> StridedMut<'a, T> {
    /// An array that shares its elements is copied first, for which there may not be the memory.
    pub(crate) fn of(op: &'static str, array: &'a mut impl CpuArrayMut<T>) -> Result<Self> {
        array.make_writable().map_err(|error| error.within(op))?;
        let first = array.as_mut_ptr().cast_const();
        let (shape, strides) = (array.shape(), array.strides());
        Ok(Self(Strided { first, shape, strides, borrow: PhantomData }, PhantomData))
    }

    pub(crate) fn vector(self, op: &'static str) -> Result<ColMut<'a, T>> {
        // SAFETY: the elements are borrowed exclusively, and a writable layout names each once.
        Ok(unsafe { self.0.vector(op)?.const_cast() })
    }

    pub(crate) fn matrix(self, op: &'static str) -> Result<MatMut<'a, T>> {
        // SAFETY: as above.
        Ok(unsafe { self.0.matrix(op)?.const_cast() })
    }
}

/// Matrices of one shape, indexed by leading axes.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'a, T> {
    pub whole: Strided<'a, T>,
    pub batch: &'a [usize],
    axes: [Axis; 2],
}

impl<'a, T: Element> Stack<'a, T> {
    /// A factor that this crate made, and so knows to have two axes.
    #[inline]
    pub(crate) fn of(array: &'a impl CpuArray<T>) -> Self {
        Strided::of(array).stack("").expect("a factor is a matrix or a batch")
    }

    pub(crate) fn rows(&self) -> usize {
        self.axes[0].0
    }

    pub(crate) fn cols(&self) -> usize {
        self.axes[1].0
    }

    pub(crate) fn sides(&self) -> [usize; 2] {
        [self.rows(), self.cols()]
    }

    pub(crate) fn transposed(self) -> Self {
        Self { axes: [self.axes[1], self.axes[0]], ..self }
    }

    /// The matrix at a row-major position in the batch.
    pub(crate) fn get(&self, mut position: usize) -> MatRef<'a, T> {
        let mut first = self.whole.first;
        for (&len, &stride) in self.batch.iter().zip(self.whole.strides).rev() {
            first = first.wrapping_offset(((position % len) as isize).wrapping_mul(stride));
            position /= len;
        }
        let [(rows, row_stride), (cols, col_stride)] = self.axes;
        // SAFETY: every index was reduced to its axis, so these are elements of the borrowed array.
        // An empty matrix has none, and its pointer is the array's own.
        unsafe {
            match rows.min(cols) {
                0 => MatRef::from_raw_parts(self.whole.first, rows, cols, 0, 0),
                _ => MatRef::from_raw_parts(first, rows, cols, row_stride, col_stride),
            }
        }
    }
}

/// A matrix's layout, and the lowest of its elements, from which that counts.
fn placement<T>(mat: MatRef<'_, T>) -> (Layout, *const T) {
    let (shape, strides) = ([mat.nrows(), mat.ncols()], [mat.row_stride(), mat.col_stride()]);
    let below = |axis: usize| shape[axis].saturating_sub(1) * strides[axis].min(0).unsigned_abs();
    let offset = if shape.contains(&0) { 0 } else { below(0) + below(1) };
    let layout = Layout::new(shape, &strides, offset).expect("the matrix is part of an array");
    (layout, mat.as_ptr().wrapping_sub(offset))
}

pub(crate) fn view<T: Element>(mat: MatRef<'_, T>) -> ArrayView<'_, T> {
    let (layout, base) = placement(mat);
    // SAFETY: these are the borrowed matrix's elements.
    unsafe { ArrayView::from_raw_parts(layout, base) }
}

pub(crate) fn view_mut<T: Element>(mat: MatMut<'_, T>) -> ArrayViewMut<'_, T> {
    let (layout, base) = placement(mat.rb());
    // SAFETY: these are the exclusively borrowed matrix's elements, which are distinct.
    unsafe { ArrayViewMut::from_raw_parts(layout, base.cast_mut()) }
}
