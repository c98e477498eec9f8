//! Reaching a blob's values. Each accessor is declared once, for the data and the diff.

use nd4j_api::buffer::Buffer;
use nd4j_cpu::{Backend, Cpu, Error, INDArray, NdArray, NdGuard, NdView, Result};

use super::{Blob, Part};
use crate::error::{check_count, operation};
use crate::{BlobElement, SliceMut, SliceRef, SyncedMemory};

macro_rules! accessors {
    ($(
        $part:ident $what:literal:
        fn $array:ident, fn $array_mut:ident, fn $slice:ident, fn $slice_mut:ident,
        fn $device:ident, fn $device_mut:ident, fn $at:ident, fn $legacy_at:ident;
    )*) => {
        impl<T: BlobElement, B: Backend> Blob<T, B> {$(
            #[doc = concat!("The ", $what, " as an array of the blob's shape, on the host.")]
            /// Nothing can write it until the view, and all that are made from it, are dropped.
            ///
            /// # Errors
            /// The blob is a default one, the memory is being written, memory ran out, or the device
            /// failed.
            pub fn $array(&self) -> Result<NdView<'_, T, Cpu>> {
                operation(stringify!($array), || self.reader(Part::$part)?.into_host_view(&self.shape))
            }

            #[doc = concat!("The ", $what, " as an array of the blob's shape, on the host, for writing.")]
            /// Nothing else can reach it until the guard is dropped.
            ///
            /// # Errors
            /// The blob is a default one, the memory is being read or written, memory ran out, or the
            /// device failed.
            pub fn $array_mut(&self) -> Result<NdGuard<'_, T, Cpu>> {
                operation(stringify!($array_mut), || self.writer(Part::$part)?.into_host_view(&self.shape))
            }

            #[doc = concat!("The ", $what, " as a slice of [`count`](Self::count) values.")]
            ///
            /// # Errors
            /// As for [`data`](Self::data).
            pub fn $slice(&self) -> Result<SliceRef<'_, T, B>> {
                operation(stringify!($slice), || self.reader(Part::$part)?.into_slice())
            }

            #[doc = concat!("The ", $what, " as a slice of [`count`](Self::count) values, for writing.")]
            ///
            /// # Errors
            /// As for [`data_mut`](Self::data_mut).
            pub fn $slice_mut(&self) -> Result<SliceMut<'_, T, B>> {
                operation(stringify!($slice_mut), || self.writer(Part::$part)?.into_slice())
            }

            #[doc = concat!("The ", $what, " as an array of the blob's shape, on the device.")]
            ///
            /// # Errors
            /// As for [`data`](Self::data).
            pub fn $device(&self) -> Result<NdView<'_, T, B>> {
                operation(stringify!($device), || self.reader(Part::$part)?.into_device_view(&self.shape))
            }

            #[doc = concat!("The ", $what, " as an array of the blob's shape, on the device, for writing.")]
            ///
            /// # Errors
            /// As for [`data_mut`](Self::data_mut).
            pub fn $device_mut(&self) -> Result<NdGuard<'_, T, B>> {
                operation(stringify!($device_mut), || self.writer(Part::$part)?.into_device_view(&self.shape))
            }

            #[doc = concat!("The value of the ", $what, " at an [`offset`](Self::offset). In a loop, take a slice once instead.")]
            ///
            /// # Errors
            /// There is no such value, or as for [`data`](Self::data).
            pub fn $at(&self, indices: impl AsRef<[usize]>) -> Result<T> {
                operation(stringify!($at), || self.value(Part::$part, self.offset(indices)?))
            }

            #[doc = concat!("The value of the ", $what, " at a [`legacy_offset`](Self::legacy_offset).")]
            ///
            /// # Errors
            /// As for `legacy_offset` and for [`data`](Self::data).
            pub fn $legacy_at(&self, n: usize, c: usize, h: usize, w: usize) -> Result<T> {
                operation(stringify!($legacy_at), || self.value(Part::$part, self.legacy_offset(n, c, h, w)?))
            }
        )*}
    };
}

accessors! {
    Data "data":
    fn data, fn data_mut, fn cpu_data, fn mutable_cpu_data,
    fn gpu_data, fn mutable_gpu_data, fn data_at, fn legacy_data_at;

    Diff "diff":
    fn diff, fn diff_mut, fn cpu_diff, fn mutable_cpu_diff,
    fn gpu_diff, fn mutable_gpu_diff, fn diff_at, fn legacy_diff_at;
}

impl<T: BlobElement, B: Backend> Blob<T, B> {
    fn value(&self, part: Part, offset: usize) -> Result<T> {
        let reader = self.reader(part)?;
        if self.count == 0 {
            return Err(Error::shape("value", &self.shape, "holds no values"));
        }
        Ok(reader.into_slice()?[offset])
    }

    /// Takes a `Vec` or a [`Buffer`] of [`count`](Self::count) values as the data, without copying.
    ///
    /// If the data's memory is of that length, sharers see the new values. If it is longer, data and
    /// diff are both replaced first: sharing ends, and the diff is lost. A writable foreign or mapped
    /// buffer receives every later write.
    ///
    /// ```
    /// let (mut blob, values) = (caffe_blob::FloatBlob::new([2])?, vec![1.0, 2.0]);
    /// let address = values.as_ptr();
    /// blob.set_cpu_data(values)?;
    /// assert_eq!(blob.cpu_data()?.as_ptr(), address);
    /// # Ok::<(), caffe_blob::Error>(())
    /// ```
    ///
    /// # Errors
    /// The length is not the count, the blob is a default one, or the memory is in use.
    pub fn set_cpu_data(&mut self, values: impl Into<Buffer<T>>) -> Result<()> {
        let values = values.into();
        operation("set_cpu_data", || self.set_data(values.len(), |data| data.set_cpu_data(values)))
    }

    /// [`set_cpu_data`](Self::set_cpu_data), with an array of any shape on the device. It is copied
    /// only if it is not in row-major order without gaps.
    ///
    /// # Errors
    /// As for `set_cpu_data`, or the array is on another device.
    pub fn set_gpu_data(&mut self, values: NdArray<T, B>) -> Result<()> {
        operation("set_gpu_data", || self.set_data(values.len(), |data| data.set_gpu_data(values)))
    }

    fn set_data(
        &mut self,
        len: usize,
        set: impl FnOnce(&SyncedMemory<T, B>) -> Result<()>,
    ) -> Result<()> {
        let data = self.memory(Part::Data)?;
        check_count(Part::Data, &self.shape, self.count, len)?;
        if data.len() == len {
            return set(data);
        }
        let next = Self::untouched(self.backend(), &self.shape, len);
        set(&next.data)?;
        *self = next;
        Ok(())
    }
}
