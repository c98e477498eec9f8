//! The numbers by which BLAS knows a view.

use std::borrow::Cow;

use nd4j_api::{Error, INDArray, INDArrayMut, Layout, Order, Result};
use nd4j_buffer::{AsDataView, BufferRead, Element};
use nd4j_cpu::{Array, ArrayView, CpuArray, CpuArrayMut};

use crate::strided::vector_axis;

/// The distance between the columns of a matrix, if BLAS can take it as column-major.
pub(crate) fn leading_dimension(
    [rows, cols]: [usize; 2],
    [down, across]: [isize; 2],
) -> Option<usize> {
    match (rows, cols) {
        (0, _) | (_, 0) => Some(rows.max(1)),
        (2.., _) if down != 1 => None,
        (_, 1) => Some(rows),
        _ => usize::try_from(across).ok().filter(|&ld| ld >= rows),
    }
}

/// A matrix as a column-major BLAS finds it in memory.
struct Stored {
    is_transposed: bool,
    sides: [usize; 2],
    ld: usize,
}

impl Stored {
    fn of(layout: &Layout) -> Option<Self> {
        let ([rows, cols], [down, across]) = match (layout.shape(), layout.strides()) {
            (&[len], &[stride]) => ([len, 1], [stride, 1]),
            (&[rows, cols], &[down, across]) => ([rows, cols], [down, across]),
            _ => return None,
        };
        let stored = |is_transposed, sides, strides| {
            Some(Self { is_transposed, sides, ld: leading_dimension(sides, strides)? })
        };
        stored(false, [rows, cols], [down, across])
            .or_else(|| stored(true, [cols, rows], [across, down]))
    }

    /// The order in which [`BlasData::to_vec`] lists the elements.
    fn order(layout: &Layout) -> Order {
        let is_column_major = Self::of(layout).is_some_and(|stored| !stored.is_transposed);
        if is_column_major { Order::ColumnMajor } else { Order::RowMajor }
    }
}

/// The offset, increment, transpose flag, dimensions and leading dimension by which a column-major
/// BLAS knows a view. This crate's own routines need none of this from you.
///
/// All count elements, a complex number as one. An answer of `None` means that BLAS cannot address
/// the view in that way. [`get_data`](Self::get_data) packs such a view, and every question should
/// then be put to the [`BlasData`] that it returns. As a matrix, an array of rank 1 is a column.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let a = Array::<f64>::zeros([4, 5])?;
/// let block = a.slice(s![1..3, 2..])?;
/// let data = BlasBufferUtil::get_data(&block)?;
/// assert_eq!(data.as_ptr(), a.as_ptr());
/// assert_eq!(BlasBufferUtil::get_blas_offset(&data.view()), 7);
/// assert_eq!(BlasBufferUtil::get_char_for_transpose(&data.view()), Some('T'));
/// assert_eq!(BlasBufferUtil::get_dimension(&data.view(), true), Some(3));
/// assert_eq!(BlasBufferUtil::get_ld(&data.view()), Some(5));
///
/// assert!(BlasBufferUtil::get_data(&block.flip(0)?)?.is_packed());
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlasBufferUtil;

impl BlasBufferUtil {
    /// How far the pointer that BLAS takes is from [`BlasData::as_ptr`]. That is the first element,
    /// or for a negative increment the last.
    #[doc(alias = "getBlasOffset")]
    pub fn get_blas_offset(array: &impl INDArray) -> usize {
        array.layout().span().start
    }

    /// The one increment that visits every element, in row-major or in column-major order.
    #[doc(alias = "getBlasStride")]
    pub fn get_blas_stride(array: &impl INDArray) -> Option<isize> {
        fn common(mut fastest_first: impl Iterator<Item = (usize, isize)>) -> Option<isize> {
            let (len, stride) = fastest_first.next().unwrap_or((1, 1));
            let follows = |covered: usize, (len, next): (usize, isize)| {
                (stride.checked_mul(covered as isize) == Some(next)).then_some(covered * len)
            };
            fastest_first.try_fold(len, follows).and((stride != 0).then_some(stride))
        }
        let axes = array.shape().iter().copied().zip(array.strides().iter().copied());
        let axes = axes.filter(|&(len, _)| len != 1);
        if array.is_empty() { Some(1) } else { common(axes.clone().rev()).or_else(|| common(axes)) }
    }

    /// `incX` for a vector, a row or a column: the stride of its one axis that is longer than 1.
    #[doc(alias = "getStrideForOrdering")]
    pub fn get_stride_for_ordering(array: &impl INDArray) -> Option<isize> {
        vector_axis(array.shape(), array.strides())
            .map(|(_, stride)| stride)
            .filter(|&stride| stride != 0)
    }

    /// `'N'` if the matrix's columns are contiguous, or else `'T'` if its rows are.
    #[doc(alias = "getCharForTranspose")]
    pub fn get_char_for_transpose(array: &impl INDArray) -> Option<char> {
        Stored::of(array.layout()).map(|stored| if stored.is_transposed { 'T' } else { 'N' })
    }

    /// The rows (or, given `false`, the columns) of the matrix as it is stored: `M` and `N` for
    /// `gemv`. They are the array's own under `'N'`, and swapped under `'T'`.
    #[doc(alias = "getDimension")]
    pub fn get_dimension(array: &impl INDArray, default_rows: bool) -> Option<usize> {
        Stored::of(array.layout()).map(|stored| stored.sides[usize::from(!default_rows)])
    }

    /// The leading dimension: the distance between the columns of the matrix as it is stored.
    #[doc(alias = "getLd")]
    pub fn get_ld(array: &impl INDArray) -> Option<usize> {
        Stored::of(array.layout()).map(|stored| stored.ld)
    }

    /// The array's own memory if BLAS can address it, and otherwise a row-major copy.
    ///
    /// Every vector that comes back has an increment, and every other matrix a leading dimension. An
    /// array of higher rank has a [`get_blas_stride`](Self::get_blas_stride).
    ///
    /// # Errors
    /// There is not the memory for a copy.
    #[doc(alias("getFloatData", "getDoubleData"))]
    pub fn get_data<T: Element>(array: &impl CpuArray<T>) -> Result<BlasData<'_, T>> {
        let is_matrix = array.rank() == 2 && vector_axis(array.shape(), array.strides()).is_none();
        let step = match is_matrix {
            true => Self::get_ld(array),
            false => Self::get_blas_stride(array).map(isize::unsigned_abs),
        };
        let pack = || {
            let mut packed = Array::zeros(array.shape())?;
            packed.assign(array.view()).map(|()| packed)
        };
        let is_addressable = step.is_some_and(|step| i32::try_from(step).is_ok());
        let packed =
            (!is_addressable).then(pack).transpose().map_err(|error| error.within("get_data"))?;
        Ok(BlasData { source: array.view(), packed })
    }

    /// A buffer's elements: borrowed if they are `T`, and otherwise converted.
    ///
    /// # Errors
    /// There is not the memory for a copy.
    #[doc(alias("getFloatData", "getDoubleData"))]
    pub fn get_buffer_data<T: Element>(buffer: &impl AsDataView) -> Result<Cow<'_, [T]>> {
        let view = buffer.as_data_view();
        let converted = |_| BufferRead::to_vec_as(&view).map(Cow::Owned);
        view.try_as_slice()
            .map(Cow::Borrowed)
            .or_else(converted)
            .map_err(|cause| Error::new("get_buffer_data", cause))
    }

    /// Writes back elements in the order of [`BlasData::to_vec`]. Only the view's own are touched.
    ///
    /// # Errors
    /// `data` does not have the array's length.
    #[doc(alias = "setData")]
    pub fn set_data<T: Element>(data: &[T], array: &mut impl CpuArrayMut<T>) -> Result<()> {
        if data.len() != array.len() {
            return Err(Error::mismatch(
                "set_data",
                &[data.len()],
                array.shape(),
                "the lengths differ",
            ));
        }
        let layout = Layout::dense(array.shape(), Stored::order(array.layout()))?;
        array
            .assign(ArrayView::from_layout(layout, data)?)
            .map_err(|error| error.within("set_data"))
    }
}

/// An array's elements where BLAS can address them: [`BlasBufferUtil::get_data`] makes it.
///
/// It gives a pointer and not a slice, since what lies between a view's elements may be another's.
#[derive(Clone, Debug)]
pub struct BlasData<'a, T: Element> {
    source: ArrayView<'a, T>,
    packed: Option<Array<T>>,
}

impl<T: Element> BlasData<'_, T> {
    /// Whether this is a copy.
    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    /// The elements, to ask [`BlasBufferUtil`] about.
    pub fn view(&self) -> ArrayView<'_, T> {
        self.packed.as_ref().map_or_else(|| self.source.view(), INDArray::view)
    }

    /// The start of the memory, from which [`BlasBufferUtil::get_blas_offset`] counts.
    pub fn as_ptr(&self) -> *const T {
        let view = self.view();
        view.as_ptr().wrapping_sub(view.layout().offset())
    }

    /// A copy without gaps, for BLAS to write to: column-major under `'N'`, and otherwise row-major.
    pub fn to_vec(&self) -> Vec<T> {
        match Stored::order(self.source.layout()) {
            Order::ColumnMajor => self.source.t().to_vec(),
            Order::RowMajor => self.source.to_vec(),
        }
    }
}
