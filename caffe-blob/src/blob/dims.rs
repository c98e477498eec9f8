//! Questions about a blob's shape.

use std::ops::RangeBounds;

use nd4j_cpu::{Backend, Error, ErrorKind, NDArrayFactory, NdArray, Result};

use super::Blob;
use crate::BlobElement;
use crate::error::operation;
use crate::shape::{checked_count, offset};

/// # Shape
///
/// ```
/// let blob = caffe_blob::FloatBlob::new([2, 3, 4])?;
/// assert_eq!((blob.count(), blob.count_range(1..)?, blob.shape_at(-1)?), (24, 12, 4));
/// assert_eq!((blob.num()?, blob.channels()?, blob.height()?, blob.width()?), (2, 3, 4, 1));
/// assert_eq!(blob.offset([1, 2])?, 20);
/// # Ok::<(), caffe_blob::Error>(())
/// ```
impl<T: BlobElement, B: Backend> Blob<T, B> {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The length of one axis. A negative one counts from the end.
    ///
    /// # Errors
    /// The axis does not exist.
    pub fn shape_at(&self, axis: isize) -> Result<usize> {
        operation("shape_at", || Ok(self.shape[self.canonical_axis_index(axis)?]))
    }

    /// The shape and the count, as Caffe logs them: `2 3 (6)`.
    pub fn shape_string(&self) -> String {
        let dims: String = self.shape.iter().map(|dim| format!("{dim} ")).collect();
        format!("{dims}({})", self.count)
    }

    /// The shape as a vector on the device, for kernels. It is uploaded once for each shape.
    ///
    /// # Errors
    /// The blob is a default one, or the device failed.
    pub fn gpu_shape(&self) -> Result<&NdArray<i32, B>> {
        if let Some(shape) = self.gpu_shape.get() {
            return Ok(shape);
        }
        operation("gpu_shape", || {
            let backend = self.memory(super::Part::Data)?.backend();
            let dims = self.shape.iter().map(|&dim| dim as i32).collect();
            let shape = backend.from_vec(self.num_axes(), dims)?;
            Ok(self.gpu_shape.get_or_init(|| shape))
        })
    }

    /// The number of axes.
    pub fn num_axes(&self) -> usize {
        self.shape.len()
    }

    /// The number of values: 1 for a scalar, and 0 for a default blob.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The product of the lengths of some axes, such as `1..`; 1 if there are none.
    ///
    /// # Errors
    /// The range is not within the axes, or the product exceeds [`MAX_COUNT`](crate::MAX_COUNT),
    /// as it can after an axis of length 0.
    pub fn count_range(&self, axes: impl RangeBounds<usize> + std::fmt::Debug) -> Result<usize> {
        operation("count_range", || {
            let bounds = (axes.start_bound().cloned(), axes.end_bound().cloned());
            match self.shape.get(bounds) {
                Some(dims) if dims.contains(&0) => Ok(0),
                Some(dims) => checked_count(dims),
                None => Err(Error::shape("", &self.shape, format!("has no axes {axes:?}"))),
            }
        })
    }

    /// The position of `axis` from the start, where a negative one counts from the end.
    ///
    /// # Errors
    /// The axis does not exist.
    #[doc(alias = "CanonicalAxisIndex")]
    pub fn canonical_axis_index(&self, axis: isize) -> Result<usize> {
        let rank = self.num_axes();
        let index = usize::try_from(axis).ok().or(rank.checked_add_signed(axis));
        let refuse = || Error::new("canonical_axis_index", ErrorKind::Axis { axis, rank });
        index.filter(|&index| index < rank).ok_or_else(refuse)
    }

    /// The length of one of four axes, -4 to 3, or 1 if the blob lacks it. So a 3 × 2 blob reads
    /// 3, 2, 1, 1 from 0 and 1, 1, 3, 2 from -4.
    ///
    /// # Errors
    /// The blob has more than four axes, or `axis` is not one of the four.
    #[doc(alias = "LegacyShape")]
    pub fn legacy_shape(&self, axis: isize) -> Result<usize> {
        const OP: &str = "legacy_shape";
        if self.num_axes() > 4 {
            return Err(Error::shape(OP, &self.shape, "has more than the four legacy axes"));
        } else if !(-4..4).contains(&axis) {
            return Err(Error::new(OP, ErrorKind::Axis { axis, rank: 4 }));
        }
        Ok(self.shape_at(axis).unwrap_or(1))
    }

    /// The position in memory of the value at `indices`. Trailing indices that are left out are 0.
    ///
    /// # Errors
    /// An index is out of range, or there are more of them than axes.
    pub fn offset(&self, indices: impl AsRef<[usize]>) -> Result<usize> {
        offset(&self.shape, indices.as_ref())
    }

    /// [`offset`](Self::offset) by [`num`](Self::num), [`channels`](Self::channels),
    /// [`height`](Self::height) and [`width`](Self::width).
    ///
    /// # Errors
    /// An index is out of range, or the blob has more than four axes.
    pub fn legacy_offset(&self, n: usize, c: usize, h: usize, w: usize) -> Result<usize> {
        operation("legacy_offset", || {
            offset(&[self.num()?, self.channels()?, self.height()?, self.width()?], &[n, c, h, w])
        })
    }
}

macro_rules! legacy_axes {
    ($(fn $name:ident = $axis:literal;)*) => {
        impl<T: BlobElement, B: Backend> Blob<T, B> {$(
            #[doc = concat!("The length of axis ", $axis, ", or 1 if the blob lacks it.")]
            ///
            /// # Errors
            /// The blob has more than four axes.
            pub fn $name(&self) -> Result<usize> {
                operation(stringify!($name), || self.legacy_shape($axis))
            }
        )*}
    };
}
legacy_axes! {
    fn num = 0;
    fn channels = 1;
    fn height = 2;
    fn width = 3;
}
