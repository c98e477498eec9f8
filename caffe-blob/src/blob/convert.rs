//! Blobs from and to arrays, messages and other blobs.

use std::path::Path;

use nd4j_api::buffer::Buffer;
use nd4j_cpu::{Backend, Cpu, Error, INDArray, NdArray, Result};

use super::{Blob, Part, Reshape};
use crate::error::operation;
use crate::memory::is_host;
use crate::{BlobElement, BlobProto, Head};

/// # Arrays and copies
///
/// ```
/// use caffe_blob::prelude::*;
///
/// let blob = DoubleBlob::from_array(array![[1.0, 2.0], [3.0, 4.0]])?;
/// let (array, copy) = (blob.to_array()?, blob.dup()?);
/// blob.data_mut()?.fill(0.0);
/// assert_eq!((array.sum(), copy.asum_data()?), (10.0, 10.0));
/// # Ok::<(), caffe_blob::Error>(())
/// ```
impl<T: BlobElement, B: Backend> Blob<T, B> {
    /// A blob with `array` as its data, on the array's device. It is copied only if it does not fill
    /// its memory in row-major order.
    ///
    /// # Errors
    /// The shape exceeds [`MAX_COUNT`](crate::MAX_COUNT).
    pub fn from_array(array: NdArray<T, B>) -> Result<Self> {
        operation("from_array", || {
            let mut blob = Self::on(array.backend(), array.shape())?;
            match is_host::<B>() {
                true => blob.set_cpu_data(array.into_buffer())?,
                false => blob.set_gpu_data(array)?,
            }
            Ok(blob)
        })
    }

    /// The data as an array of its own, on the blob's device. Like a clone of an array, it is
    /// normally copied only when one of the two is written.
    ///
    /// # Errors
    /// As for [`data`](Self::data).
    pub fn to_array(&self) -> Result<NdArray<T, B>> {
        operation("to_array", || self.reader(Part::Data)?.snapshot(&self.shape))
    }

    /// A blob with the same data and diff, that is a sharer of neither.
    ///
    /// # Errors
    /// A memory is being written, or memory ran out.
    #[doc(alias("clone", "try_clone"))]
    pub fn dup(&self) -> Result<Self> {
        operation("dup", || {
            let copy = Self::untouched(self.backend(), &self.shape, self.count);
            for part in self.touched_parts() {
                copy.writer(part)?.copy_from(&self.reader(part)?)?;
            }
            Ok(copy)
        })
    }

    /// [`dup`](Self::dup), with another device. The values are uploaded when it first needs them.
    ///
    /// # Errors
    /// As for `dup`, or this blob's device failed.
    pub fn to_backend<C: Backend>(&self, backend: &C) -> Result<Blob<T, C>> {
        operation("to_backend", || {
            let copy = Blob::untouched(backend, &self.shape, self.count);
            for part in self.touched_parts() {
                copy.writer(part)?.store_host(self.snapshot(part)?)?;
            }
            Ok(copy)
        })
    }

    pub(super) fn touched_parts(&self) -> impl Iterator<Item = Part> {
        let touched = |part| self.memory(part).is_ok_and(|it| it.head() != Head::Uninitialized);
        [Part::Data, Part::Diff].into_iter().filter(move |&part| touched(part))
    }

    pub(super) fn snapshot(&self, part: Part) -> Result<Buffer<T>> {
        self.reader(part)?.host_snapshot()
    }
}

/// As [`Blob::from_array`].
impl<T: BlobElement, B: Backend> TryFrom<NdArray<T, B>> for Blob<T, B> {
    type Error = Error;

    fn try_from(array: NdArray<T, B>) -> Result<Self> {
        Self::from_array(array)
    }
}

/// As [`Blob::to_array`].
impl<T: BlobElement, B: Backend> TryFrom<Blob<T, B>> for NdArray<T, B> {
    type Error = Error;

    fn try_from(blob: Blob<T, B>) -> Result<Self> {
        blob.to_array()
    }
}

/// # Messages and files
///
/// ```
/// use caffe_blob::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("mean.binaryproto");
/// FloatBlob::from_array(array![[0.5, 1.5]])?.write_binaryproto(&path)?;
/// assert_eq!(DoubleBlob::read_binaryproto(&path)?.data()?, array![[0.5, 1.5]]);
/// # Ok::<(), caffe_blob::Error>(())
/// ```
impl<T: BlobElement> Blob<T, Cpu> {
    /// A blob with the shape and the values of `proto`, rounded if they are of the other precision.
    /// Legacy dimensions give four axes.
    ///
    /// # Errors
    /// As for [`BlobProto::validate`].
    #[doc(alias = "FromProto")]
    pub fn from_proto(proto: &BlobProto) -> Result<Self> {
        let mut blob = Self::default();
        operation("from_proto", || blob.copy_from_proto(proto, Reshape::Yes))?;
        Ok(blob)
    }

    /// Reads a `.binaryproto` file, such as a mean image.
    ///
    /// # Errors
    /// As for [`BlobProto::read`] and [`from_proto`](Self::from_proto).
    #[doc(alias = "ReadProtoFromBinaryFile")]
    pub fn read_binaryproto(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        operation("read_binaryproto", || {
            Self::from_proto(&BlobProto::read(path)?).map_err(|error| error.at(path.display()))
        })
    }
}

impl<T: BlobElement, B: Backend> Blob<T, B> {
    /// Overwrites the data, and the diff if `proto` has one. Sharers see the new values, unless the
    /// blob had to grow.
    ///
    /// # Errors
    /// As for [`BlobProto::validate`], or a memory is in use, or under [`Reshape::No`] the shapes are
    /// not [equal](Self::shape_equals).
    #[doc(alias = "FromProto")]
    pub fn copy_from_proto(&mut self, proto: &BlobProto, reshape: Reshape) -> Result<()> {
        operation("copy_from_proto", || {
            let shape = proto.validate()?;
            if reshape == Reshape::No {
                self.memory(Part::Data)?;
                self.check_same_shape(self.shape_equals(proto), &shape)?;
            }
            let next = self.reshaped(if reshape == Reshape::Yes { &shape } else { &self.shape })?;
            let mut writes = Vec::new();
            for part in [Part::Data, Part::Diff] {
                let values = proto.values::<T>(part)?;
                if part == Part::Data || !values.is_empty() {
                    writes.push((next.writer(part)?, values));
                }
            }
            writes.into_iter().try_for_each(|(writer, values)| writer.store_host(values))?;
            *self = next;
            Ok(())
        })
    }

    /// Whether `proto` has this shape. Legacy dimensions are compared with it padded with ones on
    /// the left, so a stored 1 × 1 × M × N matrix fits an M × N blob.
    #[doc(alias = "ShapeEquals")]
    pub fn shape_equals(&self, proto: &BlobProto) -> bool {
        let padding =
            if proto.has_legacy_shape() { 4_usize.saturating_sub(self.num_axes()) } else { 0 };
        let ours = std::iter::repeat_n(&1, padding).chain(&self.shape);
        proto.dims().is_ok_and(|dims| dims.iter().eq(ours))
    }

    /// The message that Caffe makes of the shape and the data. It normally shares the values, until
    /// either is written.
    ///
    /// # Errors
    /// As for [`data`](Self::data).
    #[doc(alias = "ToProto")]
    pub fn to_proto(&self) -> Result<BlobProto> {
        operation("to_proto", || {
            BlobProto::of(&self.shape, self.snapshot(Part::Data)?, Buffer::default())
        })
    }

    /// [`to_proto`](Self::to_proto), with the diff too.
    ///
    /// # Errors
    /// As for [`data`](Self::data).
    #[doc(alias = "write_diff")]
    pub fn to_proto_with_diff(&self) -> Result<BlobProto> {
        operation("to_proto_with_diff", || {
            let (data, diff) = (self.reader(Part::Data)?, self.reader(Part::Diff)?);
            BlobProto::of(&self.shape, data.host_snapshot()?, diff.host_snapshot()?)
        })
    }

    /// Writes the shape and the data to a `.binaryproto` file.
    ///
    /// # Errors
    /// As for [`to_proto`](Self::to_proto) and [`BlobProto::write`].
    #[doc(alias = "WriteProtoToBinaryFile")]
    pub fn write_binaryproto(&self, path: impl AsRef<Path>) -> Result<()> {
        operation("write_binaryproto", || self.to_proto()?.write(path))
    }
}
